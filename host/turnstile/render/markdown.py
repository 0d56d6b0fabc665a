"""Cuts Markdown into parts that are parsed one at a time, so that neither a long answer nor its next word costs more
than a screenful. The cuts depend on the text alone, never on how it arrived."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from turnstile.render.code import Code
from turnstile.render.grid import ROWS_A_PART, Align, Cells, Rows, Width, measure, widest_of
from turnstile.render.lines import EXCERPT, Drawn, Part, plain
from turnstile.render.prose import Prose, cell_spans, cell_text

ITEM = r"(?:[-*+]|\d{1,9}[.)])"
LIST_ITEM = re.compile(rf"{ITEM}(?:\s|$)")
OPENING = re.compile(rf"([ \t]*(?:{ITEM} +){{0,4}})(`{{3,}}(?=[^`]*$)|~{{3,}})\s*(\S*)")
DELIMITERS = re.compile(r":?-+:?")
PIPE = re.compile(r"(?<!\\)\|")
BLOCK_START = re.compile(rf"\s*(?:$|>|#{{1,6}}\s|```|~~~|{ITEM}\s|---+\s*$)")
GAP = Drawn("", lambda _: [[]])
LONG_LIST = 1500
LONGEST_PARSED = 3 * EXCERPT
"""A part that one very long line makes longer is shown as plain text."""
CODE_LINES, MOST_CODE_LINES = 20, 150


class Fence(NamedTuple):
    """How a code block was opened."""

    marker: str
    indent: int
    language: str

    def closed_by(self, line: str) -> bool:
        bare = line.strip()
        return bare.startswith(self.marker) and not bare.strip(self.marker[0]) and _indent(line) < self.indent + 4


class Columns(NamedTuple):
    """The head of a table."""

    header: Cells
    aligns: tuple[Align, ...]


@dataclass(frozen=True)
class Place:
    """Where a cut fell, and all that is needed to go on from there."""

    line: int = 0
    inside: Fence | Columns | None = None
    gap: bool = False


class Markdown:
    """The parts of a text that may go on growing."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._text = ""
        self._lines = [""]
        self._cuts: list[tuple[Place, int]] = []
        """Each with the number of parts before it."""

    def update(self, text: str) -> None:
        if not text.startswith(self._text):
            self.parts = []
            self._text = ""
            self._lines = [""]
            self._cuts = []
        unfinished = len(self._lines) - 1
        self._lines[-1:] = (self._lines[-1] + text[len(self._text) :]).split("\n")
        self._text = text
        # A cut looks two lines ahead, for a table's delimiter row.
        while self._cuts and self._cuts[-1][0].line >= unfinished - 2:
            self._cuts.pop()
        start, kept = self._cuts.pop() if self._cuts else (Place(), 0)
        del self.parts[kept:]
        for place, parts in _Cutter(self._lines).cut(start):
            self._cuts.append((place, len(self.parts)))
            self.parts += [GAP, *parts] if place.gap and self.parts and parts else parts
        self._align_tables(kept)

    def _align_tables(self, changed: int) -> None:
        """Gives all parts of a table the same column widths."""
        parts, table = self.parts, dict[int, Rows]()
        while changed < len(parts) and isinstance(rows := parts[changed], Rows) and not rows.first:
            changed -= 1
        for index, part in enumerate(parts[changed:], changed):
            if isinstance(part, Rows):
                table[index] = part
                if part.last:
                    widths = widest_of(map(_measured, table.values()))
                    for at, rows in table.items():
                        parts[at] = rows if rows.widths == widths else replace(rows, widths=widths)
                    table = {}


def code_parts(code: str, language: str) -> list[Part]:
    """Highlighted code of any length."""
    fence = Fence("`" * (code.count("`") + 3), 0, language)
    cuts = _Cutter([*code.rstrip().split("\n"), ""]).cut(Place(inside=fence))
    return [part for _, parts in cuts for part in parts]


@dataclass(frozen=True)
class _MeasuredRows(Rows):
    """Rows that remember their own widths, so that a growing table is not measured again."""

    own_widths: tuple[Width, ...] = ()


def _measured(rows: Rows) -> tuple[Width, ...]:
    return rows.own_widths if isinstance(rows, _MeasuredRows) else rows.widths


class _Cutter:
    """Finds the next part, from any place at which a cut fell."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._end = len(lines) - (not lines[-1].strip())

    def cut(self, place: Place) -> Iterator[tuple[Place, list[Part]]]:
        while place.line < self._end:
            parts, after = self._next(place)
            yield place, parts
            place = after

    def _next(self, place: Place) -> tuple[list[Part], Place]:
        at = place.line
        if isinstance(place.inside, Fence):
            return self._code(at, place.inside, first=False)
        if place.inside:
            return self._rows(at, place.inside, first=False)
        while not self._lines[at].strip():
            if (at := at + 1) == self._end:
                return [], Place(at)
        if (opening := OPENING.match(self._lines[at])) and not opening[1].strip() and len(opening[1]) < 4:
            return self._code(at + 1, _fence(opening), first=True)
        if columns := self._columns(at):
            return self._rows(at + 2, columns, first=True)
        return self._prose(at)

    def _prose(self, start: int) -> tuple[list[Part], Place]:
        lines = self._lines
        size = 0
        fence = None
        listing = False
        after = Place(self._end)
        for at in range(start, self._end):
            line, blank_before = lines[at], at > start and not lines[at - 1].strip()
            flush, item = bool(line[:1].strip()), bool(LIST_ITEM.match(line))
            opening = None if fence else OPENING.match(line)
            if fence and not fence.closed_by(line) and (size > EXCERPT or flush):
                after = Place(at, fence)
                break
            if at > start and not fence:
                new_block = blank_before and not (item and listing)
                if flush and (new_block or (opening and not opening[1]) or self._columns(at)):
                    after = Place(at, gap=True)
                    break
                if line.strip() and size > (LONG_LIST if item else EXCERPT):
                    after = Place(at, gap=blank_before and not item)
                    break
            if opening:
                fence = _fence(opening) if listing or item or len(opening[1]) < 4 or opening[1].strip() else None
            elif fence and fence.closed_by(line):
                fence = None
            size, listing = size + len(line) + 1, listing or item
        text = "\n".join(lines[start : after.line])
        return [Prose(text)] if len(text) <= LONGEST_PARSED else plain(text), after

    def _code(self, start: int, fence: Fence, *, first: bool) -> tuple[list[Part], Place]:
        lines, size = list[str](), 0
        after = Place(self._end)
        for at in range(start, self._end):
            line = self._lines[at].removesuffix("\r")
            if fence.closed_by(line):
                after = Place(at + 1, gap=True)
                break
            if at == len(self._lines) - 1 and fence.marker.startswith(line.strip()):
                break  # The closing fence, half arrived.
            if size > EXCERPT or (len(lines) >= CODE_LINES and _can_cut_code(lines, line)):
                after = Place(at, fence)
                break
            lines.append(line[min(fence.indent, _indent(line)) :])
            size += len(line)
        text = "\n".join(lines)
        if len(text) > LONGEST_PARSED:
            return plain(text), after
        return [Code(text, fence.language, first, min(fence.indent, 8))] if lines or first else [], after

    def _rows(self, start: int, columns: Columns, *, first: bool) -> tuple[list[Part], Place]:
        at = start
        size = 0
        count = len(columns.header)
        while (more := at < self._end and _can_be_row(self._lines[at])) and size < EXCERPT:
            if at - start == ROWS_A_PART:
                break
            at, size = at + 1, size + len(self._lines[at])
        rows = tuple(_fitted(_cells(line), count) for line in self._lines[start:at])
        widths = measure(columns.header, rows, cell_text)
        part = _MeasuredRows(*columns, widths, rows, cell_spans, first, not more, own_widths=widths)
        return [part], Place(at, columns) if more else Place(at, gap=True)

    def _columns(self, at: int) -> Columns | None:
        if "|" not in self._lines[at] or at + 1 >= self._end or _indent(self._lines[at]) > 3:
            return None
        header, marks = _cells(self._lines[at]), _cells(self._lines[at + 1])
        if len(header) != len(marks) or not all(map(DELIMITERS.fullmatch, marks)) or not _can_be_row(self._lines[at]):
            return None
        return Columns(header, tuple("left" if m[-1] != ":" else "center" if m[0] == ":" else "right" for m in marks))


def _fence(opening: re.Match[str]) -> Fence:
    return Fence(opening[2], len(opening[1]), opening[3])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _can_be_row(line: str) -> bool:
    return len(line) <= LONGEST_PARSED and not BLOCK_START.match(line)


def _cells(line: str) -> Cells:
    cells = PIPE.split(line.strip().removeprefix("|"))
    if len(cells) > 1 and not cells[-1]:
        cells.pop()
    return tuple([cell.strip().replace("\\|", "|") for cell in cells])


def _fitted(cells: Cells, count: int) -> Cells:
    """Markdown would drop surplus cells; here they join the last one."""
    return (*cells[: count - 1], " | ".join(cells[count - 1 :]), *[""] * count)[:count]


def _can_cut_code(lines: list[str], following: str) -> bool:
    """A lexer starts afresh after a cut, so it should not fall in a string or a comment."""
    if len(lines) >= MOST_CODE_LINES:
        return True
    if len(lines) < 2 * CODE_LINES and lines[-1].strip() and not following[:1].strip():
        return False
    text = "\n".join(lines)
    in_comment = text.rfind("/*") > text.rfind("*/") or text.rfind("<!--") > text.rfind("-->")
    return not in_comment and not any(text.count(quote) % 2 for quote in ('"""', "'''", "`"))
