"""The JSON-RPC messages to and from a server, live."""

import time
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from turnstile.base.wire import parse_object
from turnstile.mcp_client.records import Message
from turnstile.ui.panels.panel import MUTED, REFRESH_SECONDS, Panel, Rows
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import as_json, reveal, reveal_line

NOTHING = "Nothing has been sent or received yet."


class TrafficScreen(Panel):
    """Lists the latest messages, and spells out the one under the cursor."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("c", "copy", "Copy", show=False)]
    DEFAULT_CSS = "TrafficScreen Sheet { height: 60%; }"

    def __init__(self, server: str, traffic: Callable[[], Sequence[Message]]) -> None:
        super().__init__(f"Traffic of {server} · secrets are masked")
        self._traffic = traffic
        self._rows = Rows[Message]("messages")
        self._details = Sheet([Passage(NOTHING, look="muted")]).add_class("details")
        self._listed: Sequence[Message] = []
        self._spelled_out: Message | None = None
        self.show_keys(("↑↓", "move"), ("End", "follow"), ("Tab", "details"), ("c", "copy"), ("Esc", "back"))

    def contents(self) -> ComposeResult:
        yield from (self._rows, self._details, self.outcome)

    def on_mount(self) -> None:
        self.call_after_refresh(self._read)
        self.set_interval(REFRESH_SECONDS, self._read)

    def _read(self) -> None:
        messages = self._traffic()
        if not messages or messages == self._listed:
            return
        following = not self._listed or self._rows.current is self._listed[-1]
        self._listed = messages
        self._rows.show([(message, _line(message)) for message in messages])
        if following and self.focused is not self._details:
            self._rows.go_to(messages[-1])

    def on_option_list_option_highlighted(self) -> None:
        message = self._rows.current
        if message and message is not self._spelled_out:
            self._spelled_out = message
            self._details.show([Passage(reveal(_indented(message.text)), look="literal")])
            self._details.scroll_to(y=0, animate=False)

    def action_copy(self) -> None:
        if message := self._rows.current:
            self.app.copy_to_clipboard(message.text)
            self.tell(f"Copied {message.summary}.")


def _line(message: Message) -> Content:
    clock = time.strftime("%H:%M:%S", time.localtime(message.at))
    return Content.assemble(
        (f"{clock}.{int(message.at % 1 * 1000):03}  ", MUTED),
        ("→ sent      ", "$text-primary") if message.sent else ("← received  ", "$text-success"),
        reveal_line(message.summary),
    )


def _indented(text: str) -> str:
    try:
        return as_json(parse_object(text), indent=2)
    except ValueError:
        return text
