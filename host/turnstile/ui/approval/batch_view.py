"""A batch on the card: a window on its rows, under the headings of their tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from textual import events
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget

from turnstile.ui.approval.table import ADDED_KINDS, GAP, Table
from turnstile.ui.approval.waiting import Batch, State, WaitingCall
from turnstile.ui.widgets.sheet import wrap
from turnstile.ui.widgets.symbols import reveal_line

MUTED = "$foreground 65%"
DANGER = "bold $text-error"
MARKS = {State.ALLOWED: ("✓", "$text-success"), State.DENIED: ("✗", "$text-error")}
MOST_SHARED_LINES = 3


class BatchView(Widget):
    """Draws as many rows as fit, always the current one, and notes which have been seen."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "BatchView { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    class Moved(Message):
        """The mouse chose another call."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self._batch = batch
        self._tables: dict[WaitingCall, Table] = {}
        self._numbers: dict[WaitingCall, str] = {}
        self._laid_out: object = None
        self._width = 0
        self._indent = ""
        self._top = 0
        self._lines: list[Content] = []
        self.in_view: list[WaitingCall] = []

    def draw(self, width: int, height: int) -> None:
        rows = self._batch.rows
        self._lay_out(width)
        place = rows.index(self._batch.current) if self._batch.current else 0
        self._top = max(min(self._top, place), place - height)
        self._fill(height - 1)
        while rows[place] not in self.in_view:
            self._top += 1
            self._fill(height - 1)
        self._use_spare_lines(height - 1)
        self._lines += self._footer(rows[place])
        self.refresh(layout=True)

    def hides_any(self) -> bool:
        return any(self._hides(call) for call in self.in_view)

    def note_seen(self) -> None:
        for call in self.in_view:
            call.seen = call.seen or not self._hides(call)

    @property
    def height(self) -> int:
        return len(self._lines)

    def render(self) -> Content:
        return Content("\n").join(self._lines)

    def on_click(self, event: events.Click) -> None:
        if (place := event.style.meta.get("row")) is not None and self._batch.rows[place] in self._batch.open:
            self._batch.current = self._batch.rows[place]
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.note_seen()
        self._batch.move(1)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.note_seen()
        self._batch.move(-1)
        self.post_message(self.Moved())

    def _lay_out(self, width: int) -> None:
        batch = self._batch
        if (layout := (width, [(call, call.edits) for call in batch.rows])) == self._laid_out:
            return
        self._laid_out = layout
        self._width = width
        digits = len(str(len(batch.calls)))
        self._numbers = {call: f"{number:>{digits}}" for number, call in enumerate(batch.calls, 1)}
        self._indent = " " * (digits + 5)
        self._tables = {}
        for _, calls in groupby(batch.rows, key=lambda call: call.name):
            table = Table(list(calls), width - len(self._indent))
            self._tables |= dict.fromkeys(table.calls, table)

    def _fill(self, height: int) -> None:
        """From the top row on. That one is drawn even where it does not fit."""
        self._lines = []
        self.in_view = []
        table = None
        for place in range(self._top, len(self._batch.rows)):
            call = self._batch.rows[place]
            heading = [] if self._tables[call] is table else list(self._heading(self._tables[call]))
            lines = [*heading, *self._row(call, place)]
            if self.in_view and len(self._lines) + len(lines) > height:
                return
            table = self._tables[call]
            self._lines += lines
            self.in_view.append(call)

    def _use_spare_lines(self, height: int) -> None:
        """Below the last row there may be room that rows from above can take."""
        last = self._batch.rows[-1]
        while self._top and last in self.in_view:
            self._top -= 1
            self._fill(height)
            if last not in self.in_view:
                self._top += 1
                self._fill(height)
                return

    def _hides(self, call: WaitingCall) -> bool:
        table = self._tables[call]
        return table.hides(call) or len(self._shared(table)) > MOST_SHARED_LINES

    def _shared(self, table: Table) -> list[str]:
        return wrap("Same in all: " + " · ".join(table.shared), self._width) if table.shared else []

    def _heading(self, table: Table) -> Iterator[Content]:
        if len(table.calls) < len(self._batch.rows):
            yield Content.assemble((table.calls[0].name, "bold"), (common_reason(table.calls), MUTED))
        shared = self._shared(table)
        if len(shared) > MOST_SHARED_LINES:
            shared[MOST_SHARED_LINES - 1 :] = ["… and more"]
        yield from map(Content, shared)
        if table.columns:
            headings = (" " * GAP).join(column.fitted(column.heading) for column in table.columns)
            yield Content.styled(self._indent + headings, f"bold {MUTED}")

    def _row(self, call: WaitingCall, place: int) -> Iterator[Content]:
        current = call is self._batch.current
        cells = (
            Content.styled(
                column.fitted(column.cells.get(call, "")),
                MUTED if column.kind in ADDED_KINDS or call.state is not State.OPEN else "",
            )
            for column in self._tables[call].columns
        )
        line = Content.assemble(
            MARKS.get(call.state, ("›" if current else " ", "bold $text-warning")),
            (f" {self._numbers[call]}", MUTED),
            (" ! ", DANGER) if call.warns else (" ✎ ", MUTED) if call.edited else "   ",
            Content(" " * GAP).join(cells),
        ).truncate(self._width, pad=True)
        line = line.stylize(Style.from_meta({"row": place}))
        yield line.stylize_before("bold on $primary 20%") if current else line
        if call.warns and call.state is State.OPEN:
            yield Content.styled(self._indent + _warning(call), "$text-error")

    def _footer(self, current: WaitingCall) -> list[Content]:
        rows = self._batch.rows
        table = self._tables[current]
        below = len(rows) - self._top - len(self.in_view)
        warned = sum(call.warns for call in self._batch.open)
        notes = [
            (self._top, f"▲ {self._top:,} more", "$text-warning"),
            (below, f"▼ {below:,} more", "$text-warning"),
            (warned, f"! {warned:,} with a warning", DANGER),
            (table.left_out, f"{table.left_out} more columns", "$text-warning"),
        ]
        left = Content("   ").join(Content.styled(text, look) for count, text, look in notes if count)
        totals = Content.styled("   ".join(table.totals()), "bold")
        gap = self._width - left.cell_length - totals.cell_length
        if gap >= GAP:
            return [left + " " * gap + totals] if left or totals else []
        return [left, *map(Content, wrap(totals.plain, self._width))]  # A total is never cut.


def common_reason(calls: Sequence[WaitingCall]) -> str:
    """Why they ask, ready to follow the tool's name, if it is the same for all."""
    reasons = {call.why for call in calls}
    return f" · {reasons.pop()}" if len(reasons) == 1 else ""


def _warning(call: WaitingCall) -> str:
    warnings = [source for source in call.evidence.sources if source.warning]
    if not warnings:
        return call.cautions[0]
    more = f" (and {len(warnings) - 1} more)" if len(warnings) > 1 else ""
    return reveal_line(f"{warnings[0].argument}: {replace(warnings[0], warning=False, record='')}{more}")
