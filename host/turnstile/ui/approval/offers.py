"""Conditions in CEL that hold for the values at hand."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath

from turnstile.base.wire import Json, well_formed
from turnstile.ui.widgets.symbols import as_json, reveal

MOST_OFFERS = 24
LONGEST_TEXT = 200
INTEGERS = range(-(2**63) + 1, 2**63)
NOT_FIELD_NAMES = {"in", "true", "false", "null"}


def offers(arguments: Json) -> list[str]:
    return list(islice(_offers("args", arguments), MOST_OFFERS))


def combine(conditions: Sequence[str]) -> str:
    parts = [condition.strip() for condition in conditions if condition.strip()]
    # These bind less tightly than &&, and would undo the other conditions.
    return " && ".join(f"({part})" if len(parts) > 1 and re.search(r"\|\||\?", part) else part for part in parts)


def _offers(name: str, value: object) -> Iterator[str]:
    match value:
        case bool():
            yield f"{name} == {as_json(value)}"
        case int() | float() if value in INTEGERS if isinstance(value, int) else math.isfinite(value):
            yield from (f"{name} {sign} {as_json(value)}" for sign in ("<=", "=="))
        case str() if _quotable(value):
            yield f"{name} == {_quoted(value)}"
            yield from (f"under({name}, {_quoted(folder)})" for folder in _folders([value]))
        case list() if value and all(isinstance(item, str) and _quotable(item) for item in value):
            yield from (f"{name}.all(path, under(path, {_quoted(folder)}))" for folder in _folders(value))
        case dict():
            for key, item in value.items():
                if key.isascii() and key.isidentifier() and key not in NOT_FIELD_NAMES:
                    yield from _offers(f"{name}.{key}", item)
                elif _quotable(key):
                    yield from _offers(f"{name}[{_quoted(key)}]", item)


def _folders(paths: list[str]) -> list[str]:
    """Where absolute paths meet, unless that looks like a file, and the folder above; never the root."""
    if not all(PurePath(path).is_absolute() and "\0" not in path for path in paths):
        return []
    if len({PurePath(path).anchor for path in paths}) > 1:
        return []
    common = PurePath(os.path.commonpath([os.path.normpath(path) for path in paths]))
    return [str(folder) for folder in ([common.parent] if common.suffix else [common, common.parent]) if folder.name]


def _quotable(text: str) -> bool:
    return len(text) <= LONGEST_TEXT and well_formed(text) == text


def _quoted(text: str) -> str:
    return "".join(
        character if reveal(character) == character else f"\\U{ord(character):08x}" for character in as_json(text)
    )
