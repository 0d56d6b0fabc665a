"""Text with its hidden characters as symbols, in a form that can be edited and read back without loss."""

import json
import re

from turnstile.render import safe

LINE_END = "↵"
SYMBOL = re.compile(r"‹U\+((?:10|[0-9A-F])?[0-9A-F]{4})›|[␀-␟]")


def reveal(text: str) -> str:
    """As `safe.exact`, but text that merely looks like a symbol is spelled out too, so that no two look alike."""
    symbols = {ord(character): shown for character in set(text) if (shown := _symbol(character)) != character}
    text = text.replace("‹U+", "‹U+2039›U+")
    return text.translate(symbols) if symbols else text


def restore(shown: str) -> str:
    return SYMBOL.sub(lambda match: chr(int(match[1], 16) if match[1] else ord(match[0]) - ord("␀")), shown)


def reveal_line(text: str) -> str:
    return reveal(text).replace("\n", "␊")


def as_json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _symbol(character: str) -> str:
    imitates = character == LINE_END or SYMBOL.match(character)
    return f"‹U+{ord(character):04X}›" if imitates else safe.exact(character)
