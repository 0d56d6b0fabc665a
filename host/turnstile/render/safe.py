"""Outside text stays text: nothing in it may steer the terminal or hide from the reader."""

import unicodedata

from turnstile.privacy.hidden_characters import JOINERS, UNUSUAL, is_hidden


def visible(text: str) -> str:
    """For reading: hidden characters become symbols. Line ends, tabs and joiners stay."""
    return UNUSUAL.sub(lambda match: match[0] if match[0] in JOINERS else _shown(match[0]), text.replace("\r\n", "\n"))


def exact(text: str) -> str:
    """For approving: every character that could go unseen becomes a symbol, but for the line feed."""
    return UNUSUAL.sub(lambda match: _shown(match[0], spaces=True), text).replace("\t", "␉")


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def _shown(character: str, *, spaces: bool = False) -> str:
    code = ord(character)
    if code < 0x20:
        return chr(0x2400 + code)
    if is_hidden(character) or (spaces and unicodedata.category(character) == "Zs"):
        return f"‹U+{code:04X}›"
    return character
