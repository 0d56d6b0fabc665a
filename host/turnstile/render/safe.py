"""Outside text stays text: nothing in it may steer the terminal or hide from the reader."""

import re
import unicodedata

# Letters and marks that draw as nothing, beside the control and format characters.
BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
# Emoji and several scripts need these to look right.
JOINERS = {"\u200c", "\u200d", "\ufe0e", "\ufe0f"}
UNUSUAL = re.compile(r"[^\x20-\x7e\n\t]")


def visible(text: str) -> str:
    """For reading: hidden characters become symbols. Line ends, tabs and joiners stay."""
    return UNUSUAL.sub(lambda match: match[0] if match[0] in JOINERS else _shown(match[0]), text.replace("\r\n", "\n"))


def exact(text: str) -> str:
    """For approving: every character that could go unseen becomes a symbol, but for the line feed."""
    return UNUSUAL.sub(lambda match: _shown(match[0], spaces=True), text).replace("\t", "␉")


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def _shown(character: str, *, spaces: bool = False) -> str:
    code, category = ord(character), unicodedata.category(character)
    if code < 0x20:
        return chr(0x2400 + code)
    if category in HIDDEN_CATEGORIES or BLANK.match(character) or (spaces and category == "Zs"):
        return f"‹U+{code:04X}›"
    return character
