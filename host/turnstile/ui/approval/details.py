"""What the card says about one call."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from rich.segment import Segment

from turnstile.base.wire import Json, shorten
from turnstile.core.gate.evidence import Source
from turnstile.core.tools.run_program import RUN_PROGRAM
from turnstile.render.lines import text_in
from turnstile.ui.approval.comparisons import comparison, definition_changes, old_keys, patch_marks
from turnstile.ui.approval.waiting import WaitingCall
from turnstile.ui.widgets.sheet import Look, Mark, Passage
from turnstile.ui.widgets.symbols import LINE_END, as_json, reveal, reveal_line

UNFOLDED_LENGTHS = range(60, 100_000)
"""An object or list of this size gets a line for each of its parts. A larger one would get too many."""
UNFOLDED_DEPTH = 5
LINE = 70
BULKY = 5 * LINE
MOST_NOTES = 3
MOST_MARKED = 50
OUTSIDE_TEXT = "! This call draws on text that someone else wrote. Did you ask for it?"


@dataclass(frozen=True)
class Details:
    """A call as the card shows it."""

    passages: list[Passage]
    has_diff: bool


def details(call: WaitingCall, *, diffs: bool) -> Details:
    passages = [Passage(call.job, look="muted")] if call.job else []
    if any(source.warning and source.origin != "hidden" for source in call.evidence.sources):
        passages.append(Passage(OUTSIDE_TEXT, look="danger"))
    passages += [Passage(f"! {caution}", look="warning") for caution in call.cautions]
    writer = _ArgumentWriter(call, diffs)
    passages += writer.all()
    if call.request.lapsed is not None:
        passages += definition_changes(call.request.lapsed, call.request.tool.definition)
    return Details(passages, writer.has_diff)


def label_for(key: str) -> str:
    return key if re.fullmatch(r"[\w$@-]+", key, re.ASCII) else reveal(as_json(key))


class _ArgumentWriter:
    """Turns arguments into passages: as they are, or with `diffs` as changes wherever there is an older text."""

    def __init__(self, call: WaitingCall, diffs: bool) -> None:
        self._call = call
        self._diffs = diffs
        self.has_diff = False

    def all(self) -> Iterator[Passage]:
        arguments = self._call.arguments
        sources = defaultdict(list)
        for source in self._call.evidence.sources:
            sources[source.argument].append(source)
        for key, old_key in self._keys(arguments):
            own = sources[key]
            if old_key is not None:
                own += [source for source in sources[old_key] if source.warning]
            edits = [passage for each in (key, old_key) if each is not None for passage in self._edit(each)]
            label = label_for(key) + (" (edited)" if edits else "")
            yield from _annotated(self._argument(label, key, old_key), own)
            yield from edits
        for key in self._call.request.arguments:
            if key not in arguments:
                yield Passage("removed by you", label_for(key), "muted")
        if not arguments:
            yield Passage("No arguments.", look="muted")

    def _keys(self, values: Json) -> list[tuple[str, str | None]]:
        """Each key that gets a passage, with that of its old text. No file's content pushes its path out of sight."""

        def bulk(key: str) -> int:
            text = as_json(values[key])
            return max(BULKY + (key in pairs), len(text) + LINE * text.count("\\n"))

        pairs = old_keys(values) if self._diffs else {}
        return [(key, pairs.get(key)) for key in sorted(values, key=bulk) if key not in pairs.values()]

    def _argument(self, label: str, key: str, old_key: str | None) -> list[Passage]:
        arguments = self._call.arguments
        earlier = self._call.evidence.earlier.get(key)
        if self._diffs and earlier and old_key is None and isinstance(arguments[key], str):
            self.has_diff = True
            return comparison(label, earlier.text, arguments[key], against=reveal_line(earlier.note), numbered=True)
        if self._call.request.tool == RUN_PROGRAM.tool and isinstance(arguments[key], str):
            return [Passage("a program in Python", label, "muted"), *_code(arguments[key])]
        return list(self._member(label, arguments, key, old_key, depth=0))

    def _edit(self, key: str) -> list[Passage]:
        """What the argument was before the person changed it."""
        proposed = self._call.request.arguments
        value = self._call.arguments[key]
        if key not in proposed:
            return [Passage("not set", "  was", "muted")]
        if (was := as_json(proposed[key])) == as_json(value):
            return []
        if len(was) > LINE and isinstance(value, str) and isinstance(proposed[key], str):
            return comparison("  your edit", proposed[key], value, against=f"the proposed {label_for(key)}")
        return [Passage(reveal(shorten(was, LINE)), "  was", "muted")]

    def _member(self, label: str, values: Json, key: str, old_key: str | None, depth: int) -> Iterator[Passage]:
        if old_key is None:
            yield from self._value(label, values[key], depth)
        else:
            self.has_diff = True
            yield from comparison(label, values[old_key], values[key], against=label_for(old_key))

    def _value(self, label: str, value: object, depth: int) -> Iterator[Passage]:
        if isinstance(value, str):
            quoted = f'"{_lined(value)}"'
            yield Passage(quoted, label, marks=patch_marks(quoted))
            return
        text = as_json(value)
        unfold = depth < UNFOLDED_DEPTH and (len(text) in UNFOLDED_LENGTHS or _holds_pair(value))
        if unfold and isinstance(value, dict):
            for key, old_key in self._keys(value):
                yield from self._member(f"{label}.{label_for(key)}", value, key, old_key, depth + 1)
        elif unfold and isinstance(value, list) and any(isinstance(item, str | dict | list) for item in value):
            for place, item in enumerate(value):
                yield from self._value(f"{label}[{place}]", item, depth + 1)
        else:
            yield Passage(reveal(text), label, "literal")


def _code(text: str) -> Iterator[Passage]:
    from turnstile.render.code import highlighted

    lines = list(Segment.split_lines(highlighted(reveal(text), "python")))
    for number, spans in enumerate(lines, 1):
        edges = pairwise([0, *accumulate(len(span.text) for span in spans)])
        marks = [Mark(range(*edge), span.style) for span, edge in zip(spans, edges, strict=True) if span.style]
        yield Passage(text_in(spans), marks=marks, margin=f" {number:>{len(str(len(lines)))}}   ")


def _holds_pair(value: object) -> bool:
    return any(isinstance(item, dict) and old_keys(item) for item in (value if isinstance(value, list) else [value]))


def _lined(text: str) -> str:
    return reveal(text).replace("\n", LINE_END + "\n")


def _annotated(passages: list[Passage], sources: Sequence[Source]) -> list[Passage]:
    """Each source goes beside the part of the argument that it is about, or else beside the first."""
    places = {passage.text.strip('"'): place for place, passage in enumerate(passages) if passage.label}
    by_place = defaultdict(list)
    for source in sources:
        if source.value and (place := places.get(_lined(source.value))) is not None:
            by_place[place].append(replace(source, value=""))
        else:
            # An address or an id within the argument is worth repeating; a sentence is not.
            named = source.origin != "claude" and not re.search(r"\s", source.value)
            by_place[0].append(replace(source, value=shorten(source.value, LINE) if named else ""))
    for place, own in by_place.items():
        passages[place] = replace(passages[place], notes=_notes(own))
    suspect = [_lined(source.copied or source.value) for source in sources if source.copied or source.warning]
    return [_with_copied(passage, suspect[:MOST_MARKED]) for passage in passages] if suspect else passages


def _notes(sources: Sequence[Source]) -> list[tuple[str, Look]]:
    """Beside a warning, the ordinary is left out."""
    warnings = [source for source in sources if source.warning]
    look: Look = "danger" if warnings else "muted"
    telling = list({str(source): source for source in warnings or sources}.values())
    notes: list[tuple[str, Look]] = []
    for source in telling[:MOST_NOTES]:
        if source.record:
            notes.append((reveal_line(source.record), "plain"))
        notes.append((reveal_line(str(replace(source, record=""))), look))
    if len(telling) > MOST_NOTES:
        notes.append((f"and {len(telling) - MOST_NOTES:,} more", look))
    return notes


def _with_copied(passage: Passage, wordings: list[str]) -> Passage:
    if passage.margin:  # A diff or code has colours of its own.
        return passage
    found = [(passage.text.find(wording), len(wording)) for wording in wordings if wording]
    marks = [Mark(range(start, start + length), "copied") for start, length in found if start >= 0]
    return replace(passage, marks=[*passage.marks, *marks]) if marks else passage
