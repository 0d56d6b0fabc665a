"""The line in which the transcript is searched."""

from typing import ClassVar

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


class FindBar(Horizontal):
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
        self._transcript, self._input, self._note = transcript, line_input("in this conversation"), Static(KEYS)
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
        found = self._transcript.search(self._input.value, backwards)
        missing = Content.styled("no match   ", "bold $text-warning")
        self._note.update(KEYS if found or not self._input.value.strip() else missing + KEYS)

    def action_close(self) -> None:
        self._transcript.search("", True)
        self.screen.set_focus(self._came_from)
        self.display = False
