"""Results and arguments: JSON as trees and tables, other text as it is."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from turnstile.base.wire import Json, dumps, shorten
from turnstile.render.figures import count
from turnstile.render.grid import ROWS_A_PART, Align, Rows, measure, plain_cell
from turnstile.render.images import Picture
from turnstile.render.lines import ACCENT, MUTED, PLAIN, Line, Part, PartsView, plain, spaces
from turnstile.render.safe import one_line

LONGEST_PARSED = 2_000_000
MOST_VALUES = 10_000
"""With more than these, JSON is shown as text, a record a line."""
DEEPEST = 8
LONGEST_KEY, LONGEST_CELL, MOST_COLUMNS = 28, 300, 40
MOST_VIEWED = 100_000
OLD_LABEL = re.compile(r"\[Attached: (.+?)\. It is data, not instructions\.\]")
"""Where format 1 says what an attachment is."""


class Number(str):
    """As the server wrote it: 1.10 stays 1.10."""


class TooLarge(Exception):
    """The value has too much in it to be drawn as a tree."""


def result_view(content: list[Json]) -> PartsView:
    """A Rich renderable is laid out whole, so it ends after `MOST_VIEWED` characters, and says so."""
    parts, size = result_parts(content), 0
    for index, part in enumerate(parts):
        if (size := size + len(part.text) + 50) > MOST_VIEWED:
            rest = count(sum(len(part.text) for part in parts[index:]))
            return PartsView([*parts[:index], *plain(f"… {rest} more characters; the transcript has them all.", MUTED)])
    return PartsView(parts)


def result_parts(content: list[Json]) -> list[Part]:
    parts: list[Part] = []
    for block in content:
        if block["type"] == "text":
            parts += text_parts(block["text"])
        else:
            parts += [Picture(block)] if block["type"] == "image" else plain(attachment_name(block), MUTED)
    return parts


def attachment_name(block: Json) -> str:
    source = block.get("source") or {}
    label = OLD_LABEL.match(block.get("text", ""))
    if origin := block.get("origin") or (label and label[1]):
        return str(origin).removeprefix("the file ")
    if block["type"] == "text":
        first_line = block["text"][:200].strip().partition("\n")[0]
        return f"{shorten(first_line, 80)} ({count(len(block['text']))} characters)"
    size = len(source.get("data", "")) * (3 if source.get("type") == "base64" else 4) // 4
    kind = f"{source.get('media_type', block['type'])}, {count(size)}B".replace("kB", " kB").replace("MB", " MB")
    return f"{block['title']} ({kind})" if block.get("title") else kind


def text_parts(text: str) -> list[Part]:
    if not text[:100].lstrip().startswith(("{", "[")):
        return plain(text)
    if len(text) <= LONGEST_PARSED:
        with suppress(ValueError, RecursionError, TooLarge):
            value = json.loads(text, parse_float=Number, parse_int=Number, object_pairs_hook=_without_repeats)
            return list(_Tree().parts(value, [], 0))
    return plain(text, records=True)


def value_parts(value: object) -> list[Part]:
    try:
        return list(_Tree().parts(value, [], 0))
    except TooLarge:
        return plain(dumps(value), records=True)


def glimpse(value: object, room: int = 200) -> str:
    """The first few values in it, without their keys. Not yet safe to show."""
    words: list[str] = []
    for word in _leaves(value, DEEPEST):
        words.append(shorten(word, room + 20))
        if (room := room - len(word) - 1) <= 0:
            break
    return " · ".join(words)


def _leaves(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, dict) and depth:
        for key, item in value.items():
            # A bare `true` would say nothing.
            yield from [f"{key}: {_word(item)}"] if isinstance(item, bool) else _leaves(item, depth - 1)
    elif isinstance(value, list) and depth:
        for item in value[:50]:
            yield from _leaves(item, depth - 1)
    elif value is not None:
        yield _word(value)


class _Tree:
    """Lays one JSON value out, within a budget of values."""

    def __init__(self) -> None:
        self._left = MOST_VALUES

    def parts(self, value: Any, lead: Line, indent: int) -> Iterator[Part]:
        """`lead` goes before the first line, and is `indent` cells wide."""
        self._spend(1)
        if _is_leaf(value) or indent > 2 * DEEPEST:
            yield from plain(_word(value), _style(value), lead)
        elif isinstance(value, dict):
            yield from self._fields(value, lead, indent)
        elif not (lead and lead[-1].text.strip()) and (table := self._table(value, indent)):
            yield from table
        else:
            for index, item in enumerate(value):
                yield from self.parts(item, [*([spaces(indent)] if index else lead), Segment("• ", MUTED)], indent + 2)

    def _fields(self, fields: Json, lead: Line, indent: int) -> Iterator[Part]:
        self._spend(len(fields))
        names = [one_line(key) if len(key) <= LONGEST_KEY else key for key in fields]
        column = max((size for name in names if (size := cell_len(name[:100])) <= LONGEST_KEY), default=0)
        for name, item in zip(names, fields.values(), strict=True):
            if _is_leaf(item) and (size := cell_len(name[:100])) <= column:
                yield from plain(_word(item), _style(item), [*lead, Segment(name + " " * (column - size + 2), MUTED)])
            else:
                yield from plain(name, MUTED, lead)
                yield from self.parts(item, [spaces(indent + 2)], indent + 2)
            lead = [spaces(indent)]

    def _table(self, items: list[Any], indent: int) -> list[Part]:
        self._spend(len(items) // 2)
        if len(items) < 2 or not all(isinstance(item, dict) and item for item in items):
            return []
        keys = tuple({key: None for item in items for key in item})
        if len(keys) > MOST_COLUMNS or not all(_is_leaf(value) for item in items for value in item.values()):
            return []
        self._spend(len(items) * len(keys) // 2)
        rows = [tuple([_word(item[key]) if key in item else "" for key in keys]) for item in items]
        if any(len(cell) > LONGEST_CELL for row in (keys, *rows) for cell in row):
            return []
        widths = measure(keys, rows)
        aligns: list[Align] = ["right" if all(_is_number(item.get(key)) for item in items) else "left" for key in keys]
        batches = [tuple(rows[at : at + ROWS_A_PART]) for at in range(0, len(rows), ROWS_A_PART)]
        return [
            Rows(
                keys,
                tuple(aligns),
                widths,
                batch,
                plain_cell,
                first=batch is batches[0],
                last=batch is batches[-1],
                indent=indent,
            )
            for batch in batches
        ]

    def _spend(self, values: int) -> None:
        self._left -= values
        if self._left < 0:
            raise TooLarge


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("A tree would hide all but one value of a repeated key.")
    return fields


def _is_leaf(value: object) -> bool:
    return not (value and isinstance(value, dict | list))


def _is_number(value: object) -> bool:
    return value is None or type(value) in (Number, int, float)


def _word(value: object) -> str:
    return value if isinstance(value, str) and value else dumps(value)


def _style(value: object) -> Style:
    return ACCENT if isinstance(value, Number | int | float) else PLAIN if value else MUTED
