"""The line in which the transcript is searched."""

from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from turnstile.ui.transcript.widget import Transcript
from turnstile.ui.widgets.dialog import key_hints
from turnstile.ui.widgets.dialogs import line_input

KEYS = key_hints(("↑", "older"), ("↓", "newer"), ("Esc", "close"))
NO_MATCH = Content.styled("no match   ", "bold $text-warning")


class FindBar(Horizontal):
    """Searches as the person types. Each key ends the search that the last one began."""

    DEFAULT_CSS = """
    FindBar {
        display: none;
        height: 1;
        padding: 0 1;
        background: $primary 20%;
        Static { width: auto; }
        Input, Input:focus { width: 1fr; padding: 0 1; background: transparent; background-tint: transparent; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "search(True)"),
        Binding("down,shift+enter", "search(False)"),
        Binding("escape", "close"),
    ]

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript = transcript
        self._input = line_input("in this conversation")
        self._note = Static(KEYS)
        self._came_from: Widget | None = None

    def compose(self) -> ComposeResult:
        yield from (Static(Content.styled("Find", "bold")), self._input, self._note)

    def open(self) -> None:
        if self.screen.focused is not self._input:
            self._came_from = self.screen.focused
        self.display = True
        self.screen.set_focus(self._input)

    def on_input_changed(self) -> None:
        self.action_search(backwards=True)

    def on_input_submitted(self) -> None:
        self.action_search(backwards=True)

    def action_search(self, backwards: bool) -> None:
        self._search(self._input.value, backwards)

    def action_close(self) -> None:
        self._search("", backwards=True)
        self.screen.set_focus(self._came_from)
        self.display = False

    @work(exclusive=True)
    async def _search(self, text: str, backwards: bool) -> None:
        found = await self._transcript.search(text, backwards)
        self._note.update(KEYS if found or not text.strip() else NO_MATCH + KEYS)
