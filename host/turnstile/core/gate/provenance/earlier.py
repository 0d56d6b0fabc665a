"""The text that a call would replace: what was last read from, or written to, the same target."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from turnstile.base.wire import Json
from turnstile.core.gate.evidence import EarlierText
from turnstile.core.gate.provenance.records import leading_json
from turnstile.core.gate.provenance.values import Value, name_words, values_of
from turnstile.core.gate.provenance.words import words
from turnstile.core.tools.tool import Tool

CALLS_KEPT = 8
"""For each target."""
MOST_COMPARED = 20_000
FEWEST_ALIKE = 8
CONTENT_WORDS = {"content", "contents"}
READING_WORDS = {"read", "cat", *CONTENT_WORDS}
PARTIAL_WORDS = {"head", "tail", "offset", "limit", "length", "start", "end", "lines", "range", "page"}
RESOURCE_LABEL = re.compile(r"\A(?:.*\n)?\[Resource .*\]\n")


@dataclass(frozen=True, kw_only=True)
class Visit:
    """A call that was done."""

    call_id: str
    server: str
    tool: str
    arguments: Json
    read_only: bool
    result: Callable[[], str]

    @cached_property
    def values(self) -> list[Value]:
        return values_of(self.arguments, {})


class Visits:
    """Remembers the latest calls to each target."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], deque[tuple[int, Visit]]] = defaultdict(lambda: deque(maxlen=CALLS_KEPT))
        self._count = 0

    def add(self, visit: Visit) -> None:
        self._count += 1
        for target in set(_targets(visit.values).values()):
            self._latest[visit.server, target].append((self._count, visit))

    def earlier(self, tool: Tool, arguments: Json) -> dict[str, EarlierText]:
        values = values_of(arguments, tool.schema)
        targets = _targets(values)
        numbered = {n: visit for target in targets.values() for n, visit in self._latest.get((tool.server, target), ())}
        visits = [numbered[number] for number in sorted(numbered, reverse=True)]
        visits = [visit for visit in visits if _agree(targets, _targets(visit.values))]
        found = {new.argument: _replaced(tool, new, visits) for new in values if new.role == "prose" and new.whole}
        return {argument: text for argument, text in found.items() if text}


def _targets(values: list[Value]) -> dict[str, str]:
    return {value.argument: value.text for value in values if value.role == "target" and value.whole}


def _agree(targets: dict[str, str], others: dict[str, str]) -> bool:
    return all(others.get(argument, target) == target for argument, target in targets.items())


def _replaced(tool: Tool, new: Value, visits: list[Visit]) -> EarlierText | None:
    ran_since = ""
    for visit in visits:
        for text, note, is_its_content in _versions(tool, new, visit):
            if text and ((is_its_content and tool.destructive) or _alike(text, new.text)):
                return EarlierText(text=text, note=note + ran_since, call_id=visit.call_id)
        if not visit.read_only:
            ran_since = f"; {visit.server}.{visit.tool} has run on it since"
    return None


def _versions(tool: Tool, new: Value, visit: Visit) -> Iterator[tuple[str, str, bool]]:
    """Each text that the visit may have left at the target, what it is, and whether that is certain."""
    name = f"{visit.server}.{visit.tool}"
    is_content = not CONTENT_WORDS.isdisjoint(name_words(new.key))
    if isinstance(written := visit.arguments.get(new.argument), str):
        if tool.destructive:
            yield written, f"what {name} wrote", is_content
        return
    partial = [key for key, given in visit.arguments.items() if given and PARTIAL_WORDS.intersection(name_words(key))]
    note = f"what {name} returned" + (f", perhaps only a part ({', '.join(partial)})" if partial else "")
    result = visit.result()
    records, _ = leading_json(result)
    for record in records[:1]:
        if isinstance(record, dict) and isinstance(text := record.get(new.key), str):
            # The key alone does not settle it: update_issue replaces what get_issue gave, and add_comment does not.
            kind = name_words(tool.name)[1:]
            yield text, note, is_content or (bool(kind) and kind == name_words(visit.tool)[1:])
    is_read = not READING_WORDS.isdisjoint(name_words(visit.tool))
    if not records or leading_json(new.text)[0] or (is_content and is_read):
        yield RESOURCE_LABEL.sub("", result), note, is_content and is_read


def _alike(old: str, new: str) -> bool:
    old_words, new_words = (set(words(text[:MOST_COMPARED])) for text in (old, new))
    return 2 * len(old_words & new_words) >= max(len(old_words), len(new_words), FEWEST_ALIKE)
