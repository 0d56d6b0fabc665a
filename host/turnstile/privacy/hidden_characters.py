"""The characters that steer a terminal or go unseen, for the screen and for exports alike."""

import json
import re
import unicodedata

CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
# Letters and marks that draw as nothing.
BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
JOINERS = {"\u200c", "\u200d", "\ufe0e", "\ufe0f"}
"""Hidden, but emoji and several scripts need them to look right."""
INVISIBLE = re.compile(f"[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff{BLANK.pattern[1:-1]}]")
"""The hidden ones that can stand inside a word."""
TAGS = re.compile("[\U000e0020-\U000e007e]+")
"""An unseen copy of ASCII, which a model can read."""
UNUSUAL = re.compile(r"[^\x20-\x7e\n\t]")
"""Only these need a closer look."""


def is_hidden(character: str) -> bool:
    return unicodedata.category(character) in CATEGORIES or bool(BLANK.match(character))


def as_a_model_reads(text: str) -> str:
    """Without what only breaks words up, and with what is written in tags spelled out."""

    def spelled(tags: re.Match[str]) -> str:
        return " " + "".join(chr(ord(tag) - 0xE0000) for tag in tags[0]) + " "

    return TAGS.sub(spelled, INVISIBLE.sub("", text))


def escaped(text: str) -> str:
    """For files: hidden characters become JSON escapes, so that JSON in the text keeps its meaning."""

    def escape(match: re.Match[str]) -> str:
        return json.dumps(match[0])[1:-1] if match[0] not in JOINERS and is_hidden(match[0]) else match[0]

    return UNUSUAL.sub(escape, text.replace("\r\n", "\n"))
