"""The transcript: one widget for the whole conversation, however long."""

import re
from collections.abc import Iterable
from typing import ClassVar, Literal

from rich.cells import cell_len
from rich.console import RenderableType
from textual import events, work
from textual.binding import Binding, BindingType
from textual.geometry import Offset
from textual.selection import Selection

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.core.events import CallProgressed, Event, TextStreamed
from turnstile.render.figures import count
from turnstile.render.images import Picture
from turnstile.render.lines import text_in
from turnstile.render.safe import visible
from turnstile.ui.transcript.blocks import Block, View
from turnstile.ui.transcript.calls import FullResult
from turnstile.ui.transcript.canvas import GUTTER, SCROLLBAR, Canvas, place_number
from turnstile.ui.transcript.model import TranscriptModel
from turnstile.ui.transcript.search import Search
from turnstile.ui.transcript.viewer import Viewer
from turnstile.ui.transcript.viewport import Place, Shown, Viewport

WHEEL_LINES = 3
RIGHT_BUTTON = 3
MOST_COPIED = 1_000_000


class Transcript(Canvas, can_focus=True):
    """Shows a conversation's events, and lets the reader move through them by key and mouse."""

    DEFAULT_CSS = "Transcript { height: 1fr; width: 1fr; }"
    FOCUS_ON_CLICK = False  # What is typed after a click still goes to the prompt.
    BINDING_GROUP_TITLE = "Transcript"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "Previous block"),
        Binding("down", "move(1)", "Next block"),
        Binding("enter,space", "fold", "Unfold or fold"),
        Binding("c", "copy", "Copy the block or the selection"),
        Binding("o", "open", "Open the image"),
        Binding("s", "table('save')", "Save the table as CSV"),
        Binding("p", "table('plot')", "Plot the table"),
        Binding("n", "again(False)", "Next match"),
        Binding("N", "again(True)", "Previous match"),
        Binding("shift+up", "lines(-1)", "Scroll up a line", show=False),
        Binding("shift+down", "lines(1)", "Scroll down a line", show=False),
        Binding("pageup", "page_up", "Scroll up a page", show=False),
        Binding("pagedown", "page_down", "Scroll down a page", show=False),
        Binding("home", "first", "Go to the start", show=False),
        Binding("end", "last", "Go to the end and follow it", show=False),
    ]

    def __init__(self, full_result: FullResult, *, id: str | None = None) -> None:
        super().__init__(TranscriptModel(full_result), id)
        self._full_result = full_result
        self._grip: int | None = None
        """While the scrollbar is dragged: the row of the thumb that is held."""

    def show(self, event: Event) -> None:
        self.view.model.apply(event)
        if self.cursor and not self.view.model.holds(self.cursor):
            self.cursor = None
        comes_in_floods = event.parent or isinstance(event, TextStreamed | CallProgressed)
        self.paint_soon(urgent=not comes_in_floods)

    def load(self, events: Iterable[Event], *, paused: bool = False) -> None:
        """With `paused`, more events followed these, so a call that is open was still running."""
        model = TranscriptModel(self._full_result)
        for event in events:
            model.apply(event)
        model.settle(paused=paused)
        self._end_search()
        self.view = Viewport(model)
        self.cursor = None
        if self.is_mounted:
            if self.text_selection:
                self.screen.clear_selection()
            self.paint()

    def add(self, view: RenderableType) -> None:
        self.view.model.add(View(view, self.app.console))
        self.follow()

    async def search(self, text: str, backwards: bool = False) -> bool:
        """The same text again moves on; a changed one stays on the current match if that still fits."""
        last = self._end_search()
        self.view.update()
        if text.strip():
            self.finder = finder = Search(text, self.view, last)
            await finder.advance(backwards=backwards, stay=not last or last.text != text)
            if self.finder is not finder:  # A later search has ended this one.
                return False
        return self._show_hit()

    def jump_to(self, text: str, *, call_id: str | None = None, prompt: int | None = None) -> bool:
        """Shows a call's result or a prompt, with the text marked. False if there is no such place."""
        model = self.view.model
        block: Block | None = model.calls.get(call_id or "")
        if prompt is not None and prompt < len(model.prompts):
            block = model.prompts[prompt]
        if not block:
            return False
        self._end_search()
        block.unfolded = block.foldable
        model.touch(block)
        self.finder = Search.within(block, text, self.view)
        if self.finder and self.finder.hit:
            self.view.go(self.finder.hit.place, self.view.height // 3)
            self._show_hit()
        else:
            self._point_at(block)
        return True

    def last_answer(self) -> str:
        return visible(self.view.model.last_answer)

    def page_up(self) -> None:
        self.action_lines(-max(1, self.view.height - 2))

    def page_down(self) -> None:
        self.action_lines(max(1, self.view.height - 2))

    def follow(self) -> None:
        self.view.follow()
        self.paint()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key with nothing to act on is left for the app."""
        if action == "open":
            return bool(self.cursor and self.cursor.pictures)
        return self.finder is not None if action == "again" else True

    def action_lines(self, lines: int) -> None:
        self.view.scroll(lines)
        self.paint()

    def action_page_up(self) -> None:
        self.page_up()

    def action_page_down(self) -> None:
        self.page_down()

    def action_first(self) -> None:
        if blocks := self.view.model.blocks:
            self._point_at(blocks[0])

    def action_last(self) -> None:
        model = self.view.model
        self.cursor = model.in_sight(model.blocks[-1]) if model.blocks else None
        self.follow()

    def action_move(self, step: int) -> None:
        self.view.update()
        model = self.view.model
        if self.cursor and self._cursor_in_view():
            if beside := model.beside(self.cursor, step):
                self._point_at(beside)
            elif step > 0:
                self.page_down()
            else:
                self._point_at(self.cursor)
        elif self.view.rows:
            self.cursor = model.blocks[self.view.rows[0 if step > 0 else -1].place.block]
            self.paint()

    def action_fold(self) -> None:
        if self.cursor and self.cursor.foldable:
            self._toggle(self.cursor)

    def action_copy(self) -> None:
        self._copy(self.cursor)

    def action_open(self) -> None:
        if self.cursor:
            self.app.push_screen(Viewer(self.cursor.pictures))

    @work
    async def action_table(self, use: Literal["save", "plot"]) -> None:
        """Takes the table at the cursor, or else the last one in view."""
        from turnstile.ui.transcript.tables import plot_table, save_table

        self.view.update()
        blocks = [self.view.model.blocks[row.place.block] for row in reversed(self.view.rows)]
        if self.cursor in blocks:
            blocks.insert(0, self.cursor)
        try:
            await (save_table if use == "save" else plot_table)(self.app, list(dict.fromkeys(blocks)))
        except TurnstileError as error:
            self.notify(str(error), severity="warning", markup=False)

    def action_again(self, backwards: bool) -> None:
        if self.finder:
            self.run_worker(self.search(self.finder.text, backwards))

    def on_focus(self) -> None:
        self.paint()
        if self.view.rows and not self._cursor_in_view():
            self.action_move(-1)

    def on_blur(self) -> None:
        self.paint_soon(urgent=True)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_lines(-WHEEL_LINES)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_lines(WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        x, y = event.get_content_offset_capture(self)
        self.view.update()
        if x >= self.size.width - SCROLLBAR and (thumb := self.view.thumb()):
            self.screen.clear_selection()
            self.capture_mouse()
            self._grip = y - thumb.start if y in thumb else len(thumb) // 2
            if y not in thumb:
                self._drag(y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        y = event.get_content_offset_capture(self).y
        if self._grip is not None:
            self._drag(y)
        elif event.button and self.text_selection and y in (0, self.size.height - 1):
            self.action_lines(1 if y else -1)

    def on_mouse_up(self) -> None:
        if self._grip is not None:
            self._grip = None
            self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # Textual would select the whole widget on a double click.
        at = event.get_content_offset(self)
        self.paint()
        if at is None or at.y >= len(self.view.rows) or at.x >= self.size.width - SCROLLBAR:
            return
        row = self.view.rows[at.y]
        if row.place.line < 0 or (self.text_selection and event.chain == 1):
            return
        self.cursor = block = self.view.model.blocks[row.place.block]
        if event.button == RIGHT_BUTTON:
            self._copy(block)
        elif isinstance(part := block.parts[row.place.part], Picture):
            self.app.push_screen(Viewer(block.pictures, block.pictures.index(part)))
        elif block.handles_click(row.place.part):
            self._toggle(block)
        elif event.chain > 1:
            self._select_around(row, at.x, r"\S+" if event.chain == 2 else r".+")
        self.paint()

    def _end_search(self) -> Search | None:
        last = self.finder
        self.finder = None
        if last:
            last.stop()
        return last

    def _show_hit(self) -> bool:
        if hit := self.finder and self.finder.hit:
            self.cursor = self.view.model.blocks[hit.place.block]
            if self.view.following:
                self.view.hold()
            self.view.update()
            if not self.view.rows[0].place <= hit.place <= self.view.rows[-1].place:
                self.view.go(hit.place, self.view.height // 3)
        self.paint()
        return bool(hit)

    def _cursor_in_view(self) -> bool:
        return self.cursor is not None and any(row.place.block == self.cursor.index for row in self.view.rows)

    def _point_at(self, block: Block) -> None:
        self.cursor = self.view.model.in_sight(block)
        self.view.reveal(self.cursor)
        self.paint()

    def _toggle(self, block: Block) -> None:
        self.view.hold()
        block.unfolded = not block.unfolded
        self.view.model.touch(block)
        if self.view.rows and self.view.rows[0].place.block == block.index:
            self.view.go(Place(block.index))
        self._point_at(block)

    def _drag(self, y: int) -> None:
        self.view.update()
        self.view.drag((y - (self._grip or 0)) / max(1, self.view.height - len(self.view.thumb())))
        self.paint()

    def _select_around(self, row: Shown, x: int, pattern: str) -> None:
        text, y = " " * GUTTER + text_in(row.margin + row.line), place_number(row.place)
        for match in re.finditer(pattern, text):
            if cell_len(text[: match.start()]) <= x < cell_len(text[: match.end()]):
                self.screen.selections = {self: Selection(Offset(match.start(), y), Offset(match.end(), y))}

    def _copy(self, block: Block | None) -> None:
        text = self.screen.get_selected_text() or (block.source if block else "")
        if len(text) > MOST_COPIED:
            message = f"{count(len(text))} characters are too many for a terminal's clipboard. Select a part."
            self.notify(message, severity="warning")
        elif text:
            self.app.copy_to_clipboard(visible(text))
            self.notify(f"Copied {len(text):,} characters.", timeout=2)


async def warm_up() -> None:
    """Loads what drawing an answer takes, which would otherwise hold up the first one."""
    await background.load("turnstile.render.markdown", "pygments.lexers.python")
    from turnstile.render.code import highlighted

    await background.in_thread(lambda: highlighted("", "python"))
