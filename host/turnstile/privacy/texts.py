"""Finding and replacing parts of a text, also where it is spelled as in JSON."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any

ESCAPE = re.compile(r'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|["\\/nrt])')


class Unescaped:
    """A text with its JSON escapes read, and the way back to places in the original."""

    def __init__(self, original: str) -> None:
        self._places: list[int] = []
        self._saved = [0]
        self.text = ESCAPE.sub(self._read, original)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return start + self._saved[bisect_left(self._places, start)], end + self._saved[bisect_left(self._places, end)]

    def _read(self, escape: re.Match[str]) -> str:
        self._places.append(escape.start() - self._saved[-1])
        self._saved.append(self._saved[-1] + len(escape[0]) - 1)
        return str(json.loads(f'"{escape[0]}"'))


def without_overlaps[Span: tuple[Any, ...]](spans: Iterable[Span]) -> list[Span]:
    """In order. Each begins with its start and its end. Of two that overlap, the earlier and then the longer stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change is a start, an end and the new text."""
    if not (changes := list(changes)):
        return text
    parts, done = [], 0
    for start, end, new in without_overlaps(changes):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def texts_in(value: object) -> list[str]:
    """Each text in a JSON value, its keys included."""
    if isinstance(value, dict):
        return [*value, *texts_in(list(value.values()))]
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with each text changed, its keys included."""
    if isinstance(value, dict):
        return {change(key): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
