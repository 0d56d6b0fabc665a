"""Two texts compared line by line, with the changed words marked and what stayed the same folded away."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from turnstile.base.wire import shorten
from turnstile.render.matching import Stretch, stretches

CONTEXT_LINES = 2
CONTEXT_CHARACTERS = 40
LONGEST_UNCHANGED_LINE = 120
LEAST_LIKENESS = 0.4
"""Lines that share less were rewritten, and marks would only speckle them."""
TOKEN = re.compile(r"[^\W\u3000-\u9fff]+|.", re.DOTALL)
"""A word or any other character. Chinese and Japanese have no spaces between words."""


class Change(Enum):
    SAME = " "
    REMOVED = "-"
    ADDED = "+"
    FOLDED = "⋯"


@dataclass(frozen=True)
class DiffLine:
    """One line of a comparison."""

    change: Change
    text: str
    number: int = 0
    """Its place in the old text if it was removed, else in the new. A fold has none."""
    marks: tuple[range, ...] = ()
    """Where the changed words are."""


def compare(old: str, new: str) -> list[DiffLine]:
    """Empty if the texts are the same."""
    if old == new:
        return []
    old_lines = old.split("\n") if old else []
    new_lines = new.split("\n") if new else []
    if old.endswith("\n") and new.endswith("\n"):
        del old_lines[-1], new_lines[-1]
    found = stretches(old_lines, new_lines)
    lines: list[DiffLine] = []
    for stretch in found:
        if stretch.same:
            lines += _unchanged(new_lines, stretch.new, first=stretch is found[0], last=stretch is found[-1])
        else:
            lines += _changed(old_lines, new_lines, stretch)
    return lines


def _unchanged(lines: list[str], places: range, *, first: bool, last: bool) -> list[DiffLine]:
    def shown(places: range) -> list[DiffLine]:
        return [DiffLine(Change.SAME, shorten(lines[place], LONGEST_UNCHANGED_LINE), place + 1) for place in places]

    head = places[: 0 if first else CONTEXT_LINES]
    tail = places[:0] if last else places[-CONTEXT_LINES:]
    folded = len(places) - len(head) - len(tail)
    if folded <= 1:
        return shown(places)
    return [*shown(head), DiffLine(Change.FOLDED, f"{folded:,} unchanged lines"), *shown(tail)]


def _changed(old_lines: list[str], new_lines: list[str], stretch: Stretch) -> Iterator[DiffLine]:
    old = TOKEN.findall("\n".join(old_lines[place] for place in stretch.old))
    new = TOKEN.findall("\n".join(new_lines[place] for place in stretch.new))
    words = stretches(old, new)
    kept = sum(not old[place].isspace() for word in words if word.same for place in word.old)
    if 2 * kept < LEAST_LIKENESS * sum(not token.isspace() for token in (*old, *new)):
        yield from (DiffLine(Change.REMOVED, old_lines[place], place + 1) for place in stretch.old)
        yield from (DiffLine(Change.ADDED, new_lines[place], place + 1) for place in stretch.new)
        return
    changed = [word for word in words if not word.same]
    yield from _marked(Change.REMOVED, stretch.old, old, [word.old for word in changed])
    yield from _marked(Change.ADDED, stretch.new, new, [word.new for word in changed])


def _marked(change: Change, places: range, tokens: list[str], changed: Sequence[range]) -> Iterator[DiffLine]:
    """An empty range in `changed` is where the other text has something that this one lacks."""
    if not places:
        return
    starts = {span.start for span in changed}
    inside = {place for span in changed for place in span}
    number = places.start + 1
    pieces: list[str] = []
    length = 0
    marks: list[range] = []
    for place, token in enumerate([*tokens, "\n"]):
        if place in inside or place in starts:
            end = length + len(token) if place in inside and token != "\n" else length
            start = marks.pop().start if marks and marks[-1].stop == length else length
            marks.append(range(start, end))
        if token == "\n":
            yield _shortened(DiffLine(change, "".join(pieces), number, tuple(marks)))
            number += 1
            pieces = []
            length = 0
            marks = []
        else:
            pieces.append(token)
            length += len(token)


def _shortened(line: DiffLine) -> DiffLine:
    """Leaves out what is far from any change, so that a change deep in a paragraph is in sight."""
    if not line.marks:
        return line
    text = ""
    marks = []
    end = 0
    for mark in line.marks:
        text += _gap(line.text[end : mark.start], first=mark is line.marks[0], last=False)
        marks.append(range(len(text), len(text) + len(mark)))
        text += line.text[mark.start : mark.stop]
        end = mark.stop
    text += _gap(line.text[end:], first=False, last=True)
    return replace(line, text=text, marks=tuple(mark for mark in marks if mark))


def _gap(text: str, *, first: bool, last: bool) -> str:
    if len(text) <= 3 * CONTEXT_CHARACTERS:
        return text
    start, end = text[:CONTEXT_CHARACTERS], text[-CONTEXT_CHARACTERS:]
    head = "" if first else (start.rpartition(" ")[0] or start) + " "
    tail = "" if last else " " + (end.partition(" ")[2] or end)
    return head + Change.FOLDED.value + tail
