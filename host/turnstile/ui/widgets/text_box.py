"""The one widget for typed text. It grows with its text and never draws a hidden character."""

from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from turnstile.render import safe
from turnstile.ui.widgets.symbols import restore, reveal

EDITS = {
    binding.key: binding.action
    for binding in Binding.make_bindings(TextArea.BINDINGS)
    if binding.action.startswith(("delete_", "cursor_left", "cursor_right", "cursor_line", "cursor_word"))
}


class TextBox(TextArea):
    """An editor whose `value` is what its symbols stand for."""

    DEFAULT_CSS = """
    TextBox {
        height: auto;
        max-height: 8;
        padding: 0 1;
        background: $foreground 7%;
        scrollbar-size-vertical: 1;
        &:focus { background: $primary 20%; }
        & .text-area--placeholder { color: $foreground 50%; text-style: italic; }
    }
    """

    @dataclass
    class Submitted(Message):
        box: TextBox

    def __init__(self, value: str = "", placeholder: str = "", *, lines: bool = False) -> None:
        """With `lines`, Enter adds a line instead of submitting."""
        hint = Content(safe.one_line(placeholder))
        super().__init__(reveal(value), placeholder=hint, compact=True, highlight_cursor_line=False)
        self.lines = lines
        self.cursor_blink = False

    @property
    def value(self) -> str:
        return restore(self.text)

    @value.setter
    def value(self, value: str) -> None:
        self.text = reveal(value)
        self.move_cursor(self.document.end)

    def on_mount(self) -> None:
        if not self.lines:
            self.move_cursor(self.document.end)

    async def on_key(self, event: events.Key) -> None:
        # Not bindings, which would be overtaken by the text typed after them.
        if event.key == "enter" and not self.lines:
            self.post_message(self.Submitted(self))
        elif event.key in ("ctrl+j", "shift+enter"):
            self.insert("\n")
        elif action := EDITS.get(event.key):
            await self.run_action(action)
        elif event.is_printable and event.character and (shown := safe.exact(event.character)) != event.character:
            self.insert(shown)
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.text = reveal(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def action_cursor_up(self, select: bool = False) -> None:
        if not select and self.navigator.is_first_wrapped_line(self.cursor_location):
            self.screen.focus_previous()
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.navigator.is_last_wrapped_line(self.cursor_location):
            self.screen.focus_next()
        else:
            super().action_cursor_down(select)
