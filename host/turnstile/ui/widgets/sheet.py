"""Labelled text, uncut and scrollable, that stays quick at any size because only the visible lines are drawn."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import ClassVar, Literal, get_args

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from turnstile.ui.widgets.palette import Palette

Look = Literal[
    "plain",
    "strong",
    "muted",
    "literal",
    "warning",
    "danger",
    "copied",
    "added",
    "added-word",
    "removed",
    "removed-word",
    "symbol",
    "more",
]
MEASURED_LENGTH = 20_000
"""Longer text with wide characters is wrapped as if all were wide, which needs no measuring."""
STANDS_OUT = re.compile(r"‹U\+[0-9A-F]+›|[␀-␟]|↵")
GAP = "   "
RAIL = " │ "
"""Shows that a line goes on with the value above, whatever it pretends to be."""
MOST_LINES_ABOVE_NOTE = 3
NARROWEST_NOTE = 30


@dataclass(frozen=True)
class Mark:
    """A stretch of a passage with a look of its own. A style's colours are the terminal's named ones."""

    span: range
    look: Look | Style


@dataclass(frozen=True)
class Passage:
    """Text to be wrapped. All its strings must already be safe to draw."""

    text: str
    label: str = ""
    look: Look = "plain"
    marks: Sequence[Mark] = ()
    margin: str = ""
    """In place of a label, and outside their column: a line's number, say."""
    notes: Sequence[tuple[str, Look]] = ()
    """They stand beside the text if there is room."""


@dataclass(frozen=True)
class _Block:
    """A passage as wrapped, behind what starts its first line."""

    lead: str
    passage: Passage
    lines: list[str]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line starts in the text."""
        offsets = [0]
        for line in self.lines:
            end = offsets[-1] + len(line)
            offsets.append(end + self.passage.text.startswith("\n", end))
        return offsets

    def pieces(self, row: int) -> Iterator[tuple[str, Look | Style]]:
        if self.lead:
            yield " " * (cell_len(self.lead) - len(RAIL)) + RAIL if row else self.lead, "muted"
        line = self.lines[row]
        looks: list[Look | Style] = [self.passage.look] * len(line)
        for mark in self.passage.marks:
            start = self.offsets[row]
            for place in range(max(0, mark.span.start - start), min(len(line), mark.span.stop - start)):
                looks[place] = mark.look
        for match in STANDS_OUT.finditer(line):
            looks[match.start() : match.end()] = ["muted" if match[0] == "↵" else "symbol"] * len(match[0])
        edges = [place for place in range(len(line)) if place == 0 or looks[place] != looks[place - 1]]
        for start, end in pairwise([*edges, len(line)]):
            yield line[start:end], looks[start]


def wrap(text: str, width: int) -> list[str]:
    """Every character but the line feeds ends up in a line, spaces too."""
    if not text.isascii() and any(cell_len(character) > 1 or character == "\ufe0f" for character in set(text)):
        if len(text) <= MEASURED_LENGTH:
            return [part for line in text.split("\n") for part in chop_cells(line, width) or [""]]
        width = max(1, width // 2)
    lines = re.findall(rf".{{0,{width}}}\n|.{{{width // 2},{width}}}(?<= )|.{{{width}}}", text + "\n")
    return [line.removesuffix("\n") for line in lines]


def _blocks(passages: Sequence[Passage], width: int) -> Iterator[_Block]:
    """In three columns, as far as they fit: labels, texts and notes."""
    label_width = _column_width([passage.label for passage in passages], width // 3)
    blank = " " * label_width + GAP
    widest_text = min(width // 3, width - len(blank + GAP) - NARROWEST_NOTE)
    text_width = _column_width([passage.text for passage in passages if passage.notes], widest_text)
    for passage in passages:
        if not passage.label:
            lead = passage.margin
        elif (spare := label_width - cell_len(passage.label)) >= 0:
            lead = passage.label + " " * spare + GAP
        else:
            lead = blank
            yield _Block("", Passage(passage.label, look="muted"), wrap(passage.label, width))
        room = max(2, width - cell_len(lead))
        for place, part in enumerate(_with_notes(passage, text_width, room)):
            yield _Block(blank if place else lead, part, wrap(part.text, room))


def _column_width(texts: list[str], most: int) -> int:
    widths = (cell_len(text[: most + 1]) for text in texts)
    return max((width for width in widths if width <= most), default=0)


def _with_notes(passage: Passage, text_width: int, room: int) -> list[Passage]:
    if not passage.notes:
        return [passage]
    lines = wrap(passage.text[: room * (MOST_LINES_ABOVE_NOTE + 1)], room)
    indent = max(text_width, cell_len(lines[0])) + len(GAP)
    together = _in_a_line(passage.notes)
    if len(lines) == 1 and room - indent >= min(NARROWEST_NOTE, cell_len(together.text)):
        first, *rest = _note_lines(passage.notes, room - indent)
        return [_beside(passage, first, indent), *(_beside(Passage(""), line, indent) for line in rest)]
    notes = _note_lines(passage.notes, room)
    return [passage, *notes] if len(lines) <= MOST_LINES_ABOVE_NOTE else [*notes, passage]


def _note_lines(notes: Sequence[tuple[str, Look]], width: int) -> list[Passage]:
    if cell_len((together := _in_a_line(notes)).text) <= width:
        return [together]
    return [_in_a_line([(line, look)]) for text, look in notes for line in wrap(text, width)]


def _in_a_line(notes: Sequence[tuple[str, Look]]) -> Passage:
    line = ""
    marks = []
    for text, look in notes:
        start = len(line)
        line += f" · {text}" if line else text
        marks.append(Mark(range(start, len(line)), look))
    return Passage(line, marks=marks)


def _beside(left: Passage, right: Passage, indent: int) -> Passage:
    text = left.text + " " * (indent - cell_len(left.text))
    moved = [Mark(range(mark.span.start + len(text), mark.span.stop + len(text)), mark.look) for mark in right.marks]
    return replace(left, text=text + right.text, marks=[*left.marks, *moved])


class Sheet(ScrollView):
    """Shows passages, and says how many lines are out of sight below."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"sheet--{look}" for look in get_args(Look)}
    DEFAULT_CSS = """
    Sheet {
        height: auto;
        overflow-x: hidden;
        scrollbar-size: 0 1;
        scrollbar-gutter: stable;
        scrollbar-background: transparent;
        & > .sheet--strong { text-style: bold; }
        & > .sheet--muted { color: $foreground 65%; }
        & > .sheet--literal { color: $text-primary; }
        & > .sheet--warning { color: $text-warning; text-style: bold; }
        & > .sheet--danger { color: $text-error; text-style: bold; }
        & > .sheet--copied { color: $text-error; text-style: underline; }
        & > .sheet--added { color: $text-success; }
        & > .sheet--added-word { color: $text-success; background: $success 25%; text-style: bold underline; }
        & > .sheet--removed { color: $text-error; }
        & > .sheet--removed-word { color: $text-error; background: $error 25%; text-style: bold underline; }
        & > .sheet--symbol, & > .sheet--more { color: $text-warning; text-style: bold reverse; }
    }
    """

    def __init__(self, passages: Sequence[Passage] = ()) -> None:
        super().__init__()
        self._passages = passages
        self._blocks: list[_Block] = []
        self._starts = [0]
        """The first line of each block, and after them the number of lines."""
        self._width = 0

    def show(self, passages: Sequence[Passage]) -> None:
        if passages != self._passages:
            self._passages = passages
            self._lay_out()

    @property
    def in_view(self) -> range:
        top = self.scroll_offset.y
        return range(top, top + self.size.height - (top < self.max_scroll_y))

    def scroll_lines(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + lines, animate=False)

    def action_page_down(self) -> None:
        self.scroll_lines(len(self.in_view))

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._lay_out()

    def _lay_out(self) -> None:
        self._width = self.size.width
        room = max(12, (self._width or self.app.size.width) - 1)  # One column is the scrollbar's.
        self._blocks = list(_blocks(self._passages, room))
        self._starts = [0, *accumulate(len(block.lines) for block in self._blocks)]
        self.virtual_size = Size(room, self._starts[-1])
        self.refresh(layout=True)

    def render_line(self, y: int) -> Strip:
        line = self.scroll_offset.y + y
        if line >= self._starts[-1]:
            segments = []
        elif line in self.in_view:
            place = bisect_right(self._starts, line) - 1
            pieces = self._blocks[place].pieces(line - self._starts[place])
            segments = [Segment(text, self._style(look)) for text, look in pieces]
        else:
            segments = [Segment(f" ▼ {self._starts[-1] - line:,} more lines below ", self._style("more"))]
        return Strip(segments).apply_style(self.rich_style).adjust_cell_length(self.size.width, self.rich_style)

    def _style(self, look: Look | Style) -> Style:
        return Palette(self)[look] if isinstance(look, Style) else self.get_component_rich_style(f"sheet--{look}")
