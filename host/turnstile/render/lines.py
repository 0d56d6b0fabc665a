"""Styled lines, and the parts that produce them.

Colours are the terminal's named ones, each with one meaning, so that a theme can replace them.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from turnstile.base.cutting import start_of
from turnstile.render.safe import one_line, visible

PLAIN = Style.null()
BOLD = Style(bold=True)
ITALIC = Style(italic=True)
MUTED = Style(dim=True)
FAINT = Style(color="bright_black")
PRIMARY = Style(color="blue")
SECONDARY = Style(color="cyan")
ACCENT = Style(color="magenta")
SUCCESS = Style(color="green")
WARNING = Style(color="yellow")
ERROR = Style(color="red")
SHADED = Style(bgcolor="bright_black")
CODE_EDGE = Segment("▏", FAINT + SHADED)

EXCERPT = 4000
NEVER_FIRST = "、。」』\uff0c\uff01\uff1f\uff1a\uff1b\uff09"

Line = list[Segment]


class Part(Hashable, Protocol):
    """A stretch of a document that is quick to lay out alone. Equal parts give equal lines."""

    @property
    def text(self) -> str:
        """Roughly what it says, for a search to skip it by."""

    def lines(self, width: int) -> list[Line]: ...


@dataclass(frozen=True, eq=False)
class Drawn:
    """A part that a function lays out."""

    text: str
    draw: Callable[[int], list[Line]]

    def lines(self, width: int) -> list[Line]:
        return self.draw(width)


@dataclass(eq=False, slots=True)
class Excerpt:
    """The `index`th stretch of a text of any length."""

    whole: str
    index: int
    style: Style
    lead: Line
    records: bool

    @property
    def text(self) -> str:
        return self.whole[self._start(self.index) : self._start(self.index + 1)]

    def lines(self, width: int) -> list[Line]:
        text = self.text.replace("},{", "},\n{").replace("}, {", "},\n{") if self.records else self.text
        lead = self.lead if self.index == 0 else [spaces(length(self.lead))]
        return hang(lead, wrap([Segment(clean(text).removesuffix("\n"), self.style)], width - length(lead)))

    def _start(self, index: int) -> int:
        at = index * EXCERPT
        if 0 < at < len(self.whole):
            for mark in ("\n", "},", " "):
                if (found := self.whole.rfind(mark, at - EXCERPT // 2, at)) >= 0:
                    return found + len(mark)
        return at


def plain(text: str, style: Style = PLAIN, lead: Line | None = None, *, records: bool = False) -> list[Part]:
    """Outside text, hanging behind `lead`. With `records`, each object of a JSON list starts a line."""
    lead = lead or []
    return [Excerpt(text, index, style, lead, records) for index in range(max(1, -(-len(text) // EXCERPT)))]


@dataclass(frozen=True)
class PartsView:
    """A Rich renderable."""

    parts: Sequence[Part]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for part in self.parts:
            for line in part.lines(options.max_width):
                yield from line
                yield Segment.line()


def clean(text: str) -> str:
    return visible(text).expandtabs(4)


def spaces(count: int, style: Style | None = None) -> Segment:
    return Segment(" " * count, style)


def text_in(line: Iterable[Segment]) -> str:
    return "".join([segment.text for segment in line])


def length(line: Iterable[Segment]) -> int:
    return cell_len(text_in(line))


def clip(text: str, width: int) -> str:
    """The start of outside text, as one line of at most `width` cells."""
    line = one_line(start_of(text, 8 * max(width, 0)))
    if cell_len(line) <= width and len(text) <= 8 * width:
        return line
    if width <= 2:
        return ""
    kept = start_of(line + " ", _fitting(line, 0, width - 1)).rstrip()
    return f"{kept} …" if kept[-1:].isdigit() else f"{kept}…"


def hang(lead: Line, lines: list[Line]) -> list[Line]:
    """The lines, with `lead` before the first and as much space before the others."""
    if not lead:
        return lines
    under = [spaces(length(lead))]
    return [(under if index else lead) + line for index, line in enumerate(lines or [[]])]


def wrap(spans: Line, width: int, *, words: bool = True) -> list[Line]:
    """Breaks clean text at its line ends and at the width."""
    text = text_in(spans)
    if "\n" not in text and cell_len(text) <= width:
        return [spans]
    lines: list[Line] = []
    index = offset = 0
    for start, end in _breaks(text, max(width, 2), words):
        lines.append(line := [])
        while start < end:
            span = spans[index]
            if piece := span.text[start - offset : end - offset]:
                line.append(Segment(piece, span.style))
                start += len(piece)
            else:
                index, offset = index + 1, offset + len(span.text)
    return lines


def _breaks(text: str, width: int, words: bool) -> Iterator[tuple[int, int]]:
    offset = 0
    for row in text.split("\n"):
        start = 0
        while (end := _fitting(row, start, width)) < len(row):
            if row[end] in NEVER_FIRST and end - start > 1:
                end -= 1
            # Scripts with wide characters have no spaces to break at.
            elif words and cell_len(row[end]) < 2 and (space := row.rfind(" ", start, end + 1)) > start:
                end = space if row[start:space].strip() and cell_len(row[end - 1]) < 2 else end
            yield offset + start, offset + end
            start = end + (words and row[end] == " ")
        if start < len(row) or not row:
            yield offset + start, offset + len(row)
        offset += len(row) + 1


def _fitting(text: str, start: int, width: int) -> int:
    """Where the text from `start` has filled the width."""
    if text[start : start + width + 1].isascii():
        return min(len(text), start + width)
    return start + max(1, len(chop_cells(text[start : start + 2 * width + 16], width)[0]))
