"""What the card says about a call."""

import difflib
import json
import re
from collections.abc import Iterator
from itertools import islice

from turnstile.base.wire import Json, shorten
from turnstile.core.ports import ApprovalRequest
from turnstile.ui.widgets.sheet import Look, Passage
from turnstile.ui.widgets.symbols import LINE_END, as_json, reveal

UNFOLDED_LENGTHS = range(60, 100_000)
"""An object or list of this size gets a line for each of its parts. A larger one would get too many."""
UNFOLDED_DEPTH = 5
LINE = 70
BULKY = 5 * LINE
DEFINITION_PARTS = {"origin": "command or address", "description": "description", "hints": "hints", "schema": "schema"}
DIFF_LOOKS: dict[str, Look] = {"+": "added", "-": "removed"}


def passages(request: ApprovalRequest, arguments: Json) -> list[Passage]:
    """`arguments` are the proposed ones, or what the person made of them."""
    proposed, shown = request.arguments, []
    if request.lapsed is not None:
        shown.append(Passage("! Your grant has lapsed: this tool changed since you allowed it.", look="warning"))
    for key, value in _bulky_last(arguments):
        was = as_json(proposed[key]) if key in proposed else "not set"
        edited = was != as_json(value)
        shown += _argument(_key(key) + " (edited)" * edited, value)
        if edited:
            shown.append(Passage(reveal(shorten(was, LINE)), "  was", "muted"))
    shown += [Passage("removed by you", _key(key), "muted") for key in proposed if key not in arguments]
    if not arguments:
        shown.append(Passage("No arguments.", look="muted"))
    if request.lapsed is not None:
        shown += difference(request.lapsed, request.tool.definition)
    return shown


def difference(granted: Json, current: Json) -> Iterator[Passage]:
    for part, name in DEFINITION_PARTS.items():
        before, after = _lines(granted.get(part)), _lines(current.get(part))
        if before != after:
            yield Passage(f"Its {name} changed (- then, + now):", look="strong")
            for line in islice(difflib.unified_diff(before, after, n=1), 3, None):
                text = "  …" if line.startswith("@@") else f"{line[0]} {line[1:]}"
                yield Passage(text, look=DIFF_LOOKS.get(line[0], "muted"))


def _lines(part: object) -> list[str]:
    # Sorted, because a saved grant does not keep the order of keys.
    text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, indent=2, sort_keys=True)
    return reveal(text).split("\n")


def _bulky_last(values: Json) -> list[tuple[str, object]]:
    """So that a file's content cannot push its path out of sight."""

    def bulk(item: tuple[str, object]) -> int:
        text = as_json(item)
        return max(BULKY, len(text) + LINE * text.count("\\n"))

    return sorted(values.items(), key=bulk)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w$@-]+", key, re.ASCII) else reveal(as_json(key))


def _argument(label: str, value: object, depth: int = 0) -> Iterator[Passage]:
    if isinstance(value, str):
        yield Passage('"' + reveal(value).replace("\n", LINE_END + "\n") + '"', label)
        return
    text = as_json(value)
    unfold = len(text) in UNFOLDED_LENGTHS and depth < UNFOLDED_DEPTH
    if unfold and isinstance(value, dict):
        for key, item in _bulky_last(value):
            yield from _argument(f"{label}.{_key(key)}", item, depth + 1)
    elif unfold and isinstance(value, list) and any(isinstance(item, str | dict | list) for item in value):
        for place, item in enumerate(value):
            yield from _argument(f"{label}[{place}]", item, depth + 1)
    else:
        yield Passage(reveal(text), label, "literal")
