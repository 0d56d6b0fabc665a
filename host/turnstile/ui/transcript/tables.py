"""What one key does with a table: save it, or plot it."""

import os
from functools import partial
from itertools import count
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import of_type
from turnstile.privacy.spreadsheet import to_csv
from turnstile.render.plot import Plot, plots
from turnstile.render.safe import one_line
from turnstile.render.tables import Table, tables_drawn, tables_in_result
from turnstile.ui.transcript.blocks import Block
from turnstile.ui.transcript.calls import Call
from turnstile.ui.widgets.dialog import Dialog
from turnstile.ui.widgets.dialogs import Choice, Picker
from turnstile.ui.widgets.palette import Palette

MOST_OFFERED = 50


async def save_table(app: App[object], blocks: list[Block]) -> None:
    """Saves a table of the first block that has any."""
    tables = await _first_tables(blocks)
    choices = [Choice(table, _size(table, table.name), ", ".join(table.header)) for table in tables]
    table = tables[0] if len(tables) == 1 else await app.push_screen_wait(Picker("Save which table?", choices))
    if table:
        path = await background.in_thread(partial(_write, table))
        app.notify(f"Saved {_size(table)} as {path}", markup=False, timeout=10)


async def plot_table(app: App[object], blocks: list[Block]) -> None:
    """Plots the tables of the first block that has any."""
    tables = await _first_tables(blocks)
    if not (found := await background.in_thread(lambda: [plot for table in tables for plot in plots(table)])):
        raise TurnstileError("That table has no column of numbers.")
    await app.push_screen(PlotScreen(found))


class Bars(ScrollView):
    """Draws only the rows in view, so a plot may have any number."""

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.show(plot)

    def show(self, plot: Plot) -> None:
        self._plot = plot
        self.virtual_size = Size(0, len(plot.values))
        self.refresh(layout=True)

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        line = self._plot.line(row, width) if row < len(self._plot.values) else []
        palette = Palette(self)
        strip = Strip(Segment(text, palette[style]) for text, style, _ in line)
        return strip.adjust_cell_length(width, palette[None])


class PlotScreen(Dialog[None]):
    """Shows one numeric column at a time."""

    AUTO_FOCUS = "Bars"
    DEFAULT_CSS = "PlotScreen Bars { height: auto; max-height: 85vh; overflow-x: hidden; scrollbar-size-vertical: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,p", "turn(1)", priority=True),
        Binding("left", "turn(-1)", priority=True),
    ]

    def __init__(self, plots: list[Plot]) -> None:
        super().__init__("")
        self._plots = plots
        self._index = 0
        self._bars = Bars(plots[0])
        self.action_turn(0)

    def contents(self) -> ComposeResult:
        yield self._bars

    def action_turn(self, step: int) -> None:
        self._index = (self._index + step) % len(self._plots)
        plot = self._plots[self._index]
        self._bars.show(plot)
        self.frame.border_title = Content(one_line(plot.title))
        columns = [("←→", f"column {self._index + 1} of {len(self._plots)}")] if len(self._plots) > 1 else []
        self.show_keys(*columns, ("↑↓", "scroll"), ("Esc", "close"))


async def _first_tables(blocks: list[Block]) -> list[Table]:
    for block in blocks:
        # A result is read whole, since one that is folded or very large is not drawn as a table.
        if isinstance(block, Call):
            tables = await background.in_thread(partial(_tables_of, block))
        else:
            tables = tables_drawn(block.parts)
        if tables:
            return tables[:MOST_OFFERED]
    raise TurnstileError("There is no table in view. ↑ and ↓ move to an answer or a call that has one.")


def _tables_of(call: Call) -> list[Table]:
    return [table for block in of_type(call.result(), "text") for table in tables_in_result(block["text"])]


def _size(table: Table, name: str = "") -> str:
    return f"{len(table.rows):,} row{'s' * (len(table.rows) != 1)}{f' of {name}' if name else ''}"


def _write(table: Table) -> Path:
    """Takes the first free name in the working folder. With the byte order mark, Excel reads it as UTF-8."""
    names = (Path(f"table-{number}.csv").absolute() for number in count(1))
    path = next(path for path in names if not os.path.lexists(path))
    private = partial(os.open, mode=0o600)
    try:
        with open(path, "x", encoding="utf-8-sig", errors="replace", newline="", opener=private) as file:
            file.write(to_csv([table.header, *table.rows]))
    except OSError as error:
        raise TurnstileError(f"Cannot write {path}: {error.strerror}.") from error
    return path
