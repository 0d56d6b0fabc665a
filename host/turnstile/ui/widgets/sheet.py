"""Labelled text, uncut and scrollable, that stays quick at any size because only the visible lines are drawn."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar, Literal, get_args

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

Look = Literal["plain", "strong", "muted", "literal", "warning", "added", "removed"]
MEASURED_LENGTH = 20_000
"""Longer text with wide characters is wrapped as if all were wide, which needs no measuring."""
STANDS_OUT = re.compile(r"(‹U\+[0-9A-F]+›|[␀-␟]|↵)")


@dataclass(frozen=True)
class Passage:
    """Both texts must already be safe to draw."""

    text: str
    label: str = ""
    look: Look = "plain"


def wrap(text: str, width: int) -> list[str]:
    """Every character but the line feeds ends up in a line, spaces too."""
    if not text.isascii() and any(cell_len(character) > 1 or character == "\ufe0f" for character in set(text)):
        if len(text) <= MEASURED_LENGTH:
            return [part for line in text.split("\n") for part in chop_cells(line, width) or [""]]
        width = max(1, width // 2)
    lines = re.findall(rf".{{0,{width}}}\n|.{{{width // 2},{width}}}(?<= )|.{{{width}}}", text + "\n")
    return [line.removesuffix("\n") for line in lines]


class Sheet(ScrollView):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"sheet--{look}" for look in (*get_args(Look), "mark", "symbol", "more")}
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
        & > .sheet--warning, & > .sheet--mark { color: $text-warning; text-style: bold; }
        & > .sheet--added { color: $text-success; }
        & > .sheet--removed { color: $text-error; }
        & > .sheet--symbol, & > .sheet--more { color: $text-warning; text-style: bold reverse; }
    }
    """

    def __init__(self, passages: Sequence[Passage] = ()) -> None:
        super().__init__()
        self._passages = passages
        self._marked: range | None = None
        self._blocks: list[tuple[Passage, list[str]]] = []
        self._starts, self._passage_starts = [0], [0]
        self._width = self._label_width = 0

    def show(self, passages: Sequence[Passage], marked: range | None = None) -> None:
        """The passages whose places are in `marked` get a bar in the margin."""
        changed = passages != self._passages or (marked is None) != (self._marked is None)
        self._passages, self._marked = passages, marked
        if changed:
            self._lay_out()
        self.refresh()

    def lines_of(self, places: range) -> range:
        return range(self._passage_starts[places.start], self._passage_starts[places.stop])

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
        # One column is the scrollbar's.
        room = max(12, (self._width or self.app.size.width) - 1 - (0 if self._marked is None else 2))
        widths = [cell_len(passage.label[:room]) for passage in self._passages]
        self._label_width = max((width for width in widths if width <= room // 3), default=0)
        self._blocks, firsts = [], []
        for passage, width in zip(self._passages, widths, strict=True):
            firsts.append(len(self._blocks))
            if width > self._label_width:
                self._blocks.append((Passage("", look="muted"), wrap(passage.label, room)))
                passage = Passage(passage.text, " ", passage.look)
            self._blocks.append((passage, wrap(passage.text, room - (self._label_width + 3 if width else 0))))
        self._starts = [0, *accumulate(len(lines) for _, lines in self._blocks)]
        self._passage_starts = [self._starts[first] for first in (*firsts, len(self._blocks))]
        self.virtual_size = Size(room, self._starts[-1])
        self.refresh(layout=True)

    def render_line(self, y: int) -> Strip:
        line, base = self.scroll_offset.y + y, self.rich_style
        if line >= self._starts[-1]:
            segments = []
        elif line in self.in_view:
            segments = self._segments(line)
        else:
            segments = [Segment(f" ▼ {self._starts[-1] - line:,} more lines below ", self._style("more"))]
        return Strip(segments).apply_style(base).adjust_cell_length(self.size.width, base)

    def _segments(self, line: int) -> list[Segment]:
        block = bisect_right(self._starts, line) - 1
        (passage, lines), row = self._blocks[block], line - self._starts[block]
        segments = []
        if self._marked is not None:
            segments.append(Segment("▌ " if line in self.lines_of(self._marked) else "  ", self._style("mark")))
        if passage.label:
            # The rail shows that a line goes on with the value above, whatever it pretends to be.
            label, rail = ("", " │ ") if row else (passage.label, "   ")
            segments.append(Segment(label + " " * (self._label_width - cell_len(label)) + rail, self._style("muted")))
        for place, part in enumerate(STANDS_OUT.split(lines[row])):
            look = passage.look if place % 2 == 0 else "muted" if part == "↵" else "symbol"
            segments.append(Segment(part, self._style(look)))
        return segments

    def _style(self, look: str) -> Style:
        return self.get_component_rich_style(f"sheet--{look}")
