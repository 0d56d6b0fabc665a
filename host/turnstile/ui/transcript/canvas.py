"""Paints a viewport: the rows, what is marked in them, and the scrollbar."""

import time
from collections import defaultdict
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Offset, Region
from textual.selection import Selection
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from turnstile.render.lines import ACCENT, BOLD, CODE_EDGE, FAINT, MUTED, WARNING, Line, length, spaces, text_in
from turnstile.ui.transcript.blocks import SPIN_SECONDS, Block
from turnstile.ui.transcript.model import TranscriptModel
from turnstile.ui.transcript.search import Search
from turnstile.ui.transcript.viewport import NOTHING, Place, Shown, Viewport
from turnstile.ui.widgets.palette import Palette

GUTTER, SCROLLBAR = 1, 2
SHORTEST_PAUSE, REPAINT_PAUSE, FLOOD_PAUSE = 0.04, 0.04, 0.22
"""The pause after a frame grows with the share of its rows that changed, and again with the share that is new:
text that passes a screenful at a time cannot be read, however often it is drawn."""
MOST_BUSY = 0.03
"""The share of the time that painting should take. A fold of thousands of calls makes each frame slow."""
SELECTED = Style(reverse=True)
MATCH, CURRENT_MATCH = WARNING + BOLD + Style(underline=True), WARNING + BOLD + SELECTED
CURSOR, NO_CURSOR = Segment("┃", ACCENT), Segment(" ")
THUMB, TRACK, NO_BAR = Segment(" ┃", MUTED), Segment(" │", FAINT), Segment("  ")
MORE_BELOW = Segment(" ▼", ACCENT)
PLACE_BITS = 24
MOST_SELECTED_LINES = 20_000

Mark = tuple[int, int, Style]


class Painted(NamedTuple):
    """All that decides how a row looks."""

    gutter: Segment
    margin: Line
    line: Line
    marks: list[Mark]
    bar: Segment


class Canvas(Widget):
    """Draws the rows that changed, and no more often than they can be read."""

    def __init__(self, model: TranscriptModel, id: str | None = None) -> None:
        super().__init__(id=id)
        self.view = Viewport(model)
        self.cursor: Block | None = None
        self.finder: Search | None = None
        self._painted: list[Painted] = []
        self._strips: dict[int, Strip] = {}
        self._palette: Palette | None = None
        self._frame: Timer | None = None
        self._frame_due = self._next_frame = 0.0

    def paint_soon(self, *, urgent: bool = False) -> None:
        """Changes that come in a burst share one frame."""
        self._paint_at(0.0 if urgent else self._next_frame)

    def paint(self) -> None:
        if self._frame:
            self._frame.stop()
            self._frame = None
        width, height = self.size
        if not (width and height):
            return
        began = time.monotonic()
        view = self.view
        view.width = width - GUTTER - SCROLLBAR
        view.height = height
        view.model.spin()
        last = view.rows[-1].place if view.rows else Place(0)
        view.update()
        before = self._painted
        self._painted = self._rows()
        changed = [y for y, row in enumerate(self._painted) if y >= len(before) or row != before[y]]
        for y in changed:
            self._strips.pop(y, None)
        if changed:
            self.refresh(Region(0, changed[0], width, changed[-1] - changed[0] + 1))
        now, new = time.monotonic(), sum(row.place > last for row in view.rows)
        pause = SHORTEST_PAUSE + (REPAINT_PAUSE * len(changed) + FLOOD_PAUSE * new) / height
        self._next_frame = now + max(pause, min((now - began) / MOST_BUSY, SPIN_SECONDS))
        if view.model.live:
            self._paint_at(now + SPIN_SECONDS)

    def on_resize(self) -> None:
        if self.text_selection and self.size.width != self.view.width + GUTTER + SCROLLBAR:
            self.screen.clear_selection()
        self._painted = []
        self.paint()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None
        self._strips = {}

    def selection_updated(self, selection: Selection | None) -> None:
        self.paint()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.styles.gutter.totals != (0, 0):
            return super().render_lines(crop)
        # With no border or padding to add, Textual's own pass over each line would only double the cost of a frame.
        return [self._strip(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        """Textual reads from here which text is under the mouse."""
        rows = self.view.rows
        return self._strip(y).apply_offsets(0, place_number(rows[min(y, len(rows) - 1)].place) if rows else 0)

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        if not self.view.rows:
            return None
        start, end = self._bounds(selection)
        lines: list[str] = []
        for row in self.view.down(_place(start.y)):
            if place_number(row.place) > end.y or len(lines) == MOST_SELECTED_LINES:
                break
            lines.append(text_in(row.line)[slice(*_selected(start, end, row))])
        return "\n".join(lines), "\n"

    def _paint_at(self, due: float) -> None:
        if not self.is_mounted or (self._frame and self._frame_due <= due):
            return
        if self._frame:
            self._frame.stop()
        self._frame_due = due
        self._frame = self.set_timer(max(0.001, due - time.monotonic()), self.paint)

    def _rows(self) -> list[Painted]:
        view, marks = self.view, self._marks()
        thumb = view.thumb()
        cursor = self.cursor.index if self.cursor and self.has_focus else -1
        rows = []
        for y in range(view.height):
            place, margin, line = view.rows[y] if y < len(view.rows) else (Place(-2), NOTHING, NOTHING)
            gutter = CURSOR if place.block == cursor and place.line >= 0 else NO_CURSOR
            track = NO_BAR if view.following else TRACK if y < view.height - 1 else MORE_BELOW
            bar = THUMB if y in thumb else track
            rows.append(Painted(gutter, margin, line, marks.get(place, []), bar))
        return rows

    def _marks(self) -> dict[Place, list[Mark]]:
        marks = defaultdict(list)
        if self.finder:
            for hit, place, start, end in self.finder.marks(self.view.rows):
                marks[place].append((start, end, CURRENT_MATCH if hit == self.finder.hit else MATCH))
        if (selection := self.text_selection) and self.view.rows:
            first, last = self._bounds(selection)
            for row in self.view.rows:
                if first.y <= place_number(row.place) <= last.y:
                    marks[row.place].append((*_selected(first, last, row), SELECTED))
        return marks

    def _bounds(self, selection: Selection) -> tuple[Offset, Offset]:
        """A selection that leaves the widget takes what is in view."""
        rows = self.view.rows
        start = Offset(0, place_number(rows[0].place)) if selection.start is None else selection.start
        end = Offset(self.size.width, place_number(rows[-1].place)) if selection.end is None else selection.end
        return start, end

    def _strip(self, y: int) -> Strip:
        if (strip := self._strips.get(y)) is not None:
            return strip
        if self._palette is None:
            self._palette = Palette(self)
        palette, room = self._palette, self.view.width
        if y >= len(self._painted):
            return Strip.blank(self.size.width, palette[None])
        gutter, margin, line, marks, bar = self._painted[y]
        for mark in marks:
            line = _marked(line, *mark)
        line = margin + line
        spare = room - length(line)
        line = [*line, spaces(spare)] if spare >= 0 else Segment.adjust_line_length(line, room)
        segments = [Segment(text, palette[style]) for text, style, _ in (gutter, *line, bar) if text]
        self._strips[y] = strip = Strip(segments, room + GUTTER + SCROLLBAR)
        return strip


def place_number(place: Place) -> int:
    """Textual's selections count in lines; this keeps their order without the count."""
    return (((place.block << PLACE_BITS) + place.part) << PLACE_BITS) + place.line + 1


def _place(number: int) -> Place:
    rest, line = divmod(number, 1 << PLACE_BITS)
    return Place(*divmod(rest, 1 << PLACE_BITS), line - 1)


def _selected(start: Offset, end: Offset, row: Shown) -> tuple[int, int]:
    """The characters of a row that a selection takes. The padding of code would spoil its indentation."""
    y, left = place_number(row.place), GUTTER + len(text_in(row.margin))
    first, last = int(bool(row.line) and row.line[0] is CODE_EDGE), len(text_in(row.line).rstrip())
    if y == start.y:
        first = max(first, start.x - left)
    if y == end.y:
        last = min(last, max(0, end.x - left))
    return first, last


def _marked(line: Line, start: int, end: int, style: Style) -> Line:
    marked, offset = [], 0
    for text, own, _ in line:
        first, last = max(0, start - offset), max(0, start - offset, end - offset)
        inside = (own or Style.null()) + style + Style(dim=False)
        marked += [Segment(text[:first], own), Segment(text[first:last], inside), Segment(text[last:], own)]
        offset += len(text)
    return marked
