"""What is inside the card: one call in full, or a batch as a table."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content

from turnstile.ui.approval.batch_view import BatchView, common_reason
from turnstile.ui.approval.details import Details, details
from turnstile.ui.approval.waiting import Batch, WaitingCall
from turnstile.ui.widgets.sheet import Passage, Sheet

DIRECTIONS = {"up": -1, "pageup": -1, "home": -1, "down": 1, "pagedown": 1, "end": 1}
TITLE_MARGIN = 4
LEAST_PREVIEW = 5
"""Lines. With fewer to spare, no row is spelled out below the table."""
MOST_PREVIEW = 14


class CardBody(VerticalGroup):
    """Shows the batch, and moves through it."""

    DEFAULT_CSS = """
    CardBody > Sheet.-preview { border-top: solid $foreground 25%; }
    """

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self._batch = batch
        self._table = BatchView(batch)
        self._sheet = Sheet()
        self._sheet.can_focus = False
        self._shown: tuple[WaitingCall, int, bool] | None = None
        self._details = Details([], has_diff=False)
        self.opened = False
        """Whether the person has gone from the table into its calls."""
        self.diffs = True

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._sheet

    @property
    def tabular(self) -> bool:
        return len(self._batch.open) > 1 and not self.opened

    @property
    def has_diff(self) -> bool:
        """Whether a call is in sight that has one, even if its whole values are shown now."""
        return self._sheet.display and (self._details.has_diff or not self.diffs)

    def draw(self, call: WaitingCall, width: int, height: int) -> Content:
        """Returns the title."""
        self._table.display = self.tabular
        self._sheet.set_class(self.tabular, "-preview")
        if self.tabular:
            self._draw_table(call, width, height)
            return self._batch_title()
        count = len(self._batch.open)
        place = f" · {self._batch.open.index(call) + 1} of {count}" if count > 1 else ""
        title = _title("Approve?", call.name, f" · {call.why}{place}")
        heading = []
        if not _fits(title, width):  # A border cuts what is too long for it, so that goes inside.
            title = _title("Approve?", call.name, place)
            heading = [Passage(call.why if _fits(title, width) else f"{call.name} · {call.why}", look="strong")]
        self._show(call, heading)
        self._sheet.styles.height = "auto"
        self._sheet.styles.max_height = height
        return title

    def note_seen(self) -> None:
        """What is on screen when the person acts counts as seen."""
        if self.tabular:
            self._table.note_seen()
        is_cut_preview = self.tabular and self._sheet.max_scroll_y > 0
        if self._sheet.display and not is_cut_preview and self._batch.current:
            self._batch.current.seen = True

    def move(self, key: str) -> bool:
        """An opened call scrolls to its end before the next one comes. False if there is no use for the key."""
        if not (direction := DIRECTIONS.get(key)):
            return False
        sheet = self._sheet
        page = len(self._table.in_view) if self.tabular else len(sheet.in_view)
        hidden = sheet.max_scroll_y - sheet.scroll_offset.y if direction > 0 else sheet.scroll_offset.y
        by_page = key in ("pageup", "pagedown")
        to_end = key in ("home", "end")
        if hidden > 0 and not self.tabular:
            sheet.scroll_lines(direction * (hidden if to_end else page if by_page else 1))
            return True
        if by_page and not (self.tabular and page < len(self._batch.rows)):
            return False  # Those then scroll the transcript.
        self._batch.move(direction * (len(self._batch.open) if to_end else page if by_page else 1))
        return True

    def _draw_table(self, call: WaitingCall, width: int, height: int) -> None:
        self._table.draw(width - 1, height)
        spare = height - self._table.height
        self._sheet.display = False
        if spare >= LEAST_PREVIEW and self._table.hides_any():
            self._show(call, [])
            # The same for each row, so that the table stays in its place.
            self._sheet.styles.height = self._sheet.styles.max_height = min(spare, MOST_PREVIEW)

    def _show(self, call: WaitingCall, heading: list[Passage]) -> None:
        if self._shown != (shown := (call, call.edits, self.diffs)):
            self._shown = shown
            self._details = details(call, diffs=self.diffs)
            self._sheet.scroll_to(y=0, animate=False)
        self._sheet.display = True
        self._sheet.show([*heading, *self._details.passages])

    def _batch_title(self) -> Content:
        calls = self._batch.open
        question = f"Approve {len(calls):,} calls?"
        if len(names := {call.name for call in self._batch.rows}) > 1:
            return _title(question, f"{len(names)} tools", "")
        return _title(question, calls[0].name, common_reason(calls))


def _fits(title: Content, width: int) -> bool:
    return title.cell_length <= width - TITLE_MARGIN


def _title(question: str, name: str, rest: str) -> Content:
    return Content.assemble((f"{question}  ", "bold $text-warning"), (name, "bold"), rest)
