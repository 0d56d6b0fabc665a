"""The conversation as Claude got it, with placeholders where the transcript has real values."""

from collections.abc import Iterator

from textual.app import ComposeResult

from turnstile.base.wire import MEDIA, Json, dumps
from turnstile.ui.panels.inventory import readable
from turnstile.ui.panels.panel import Panel
from turnstile.ui.widgets.sheet import Look, Passage, Sheet

SPEAKERS = {"user": "You", "assistant": "Claude"}


class AsSentScreen(Panel):
    """Shows the messages of the requests themselves, so nothing in it can differ from what was sent."""

    DEFAULT_CSS = "AsSentScreen Sheet { height: 1fr; }"

    def __init__(self, system: list[str], messages: list[Json]) -> None:
        super().__init__("As Claude got it")
        self._passages = [_passage("System", part, "muted") for part in system]
        for message in messages:
            self._passages += [Passage(""), *_blocks(message["content"], SPEAKERS[message["role"]], "plain")]
        self._sheet = Sheet()
        self.show_keys(("↑↓ PgUp PgDn", "scroll"), ("Esc", "back"))

    def contents(self) -> ComposeResult:
        yield self._sheet

    def on_mount(self) -> None:
        self._sheet.show(self._passages)
        self.call_after_refresh(self._sheet.scroll_end, animate=False)


def _blocks(blocks: list[Json], label: str, look: Look) -> Iterator[Passage]:
    for block in blocks:
        match block["type"]:
            case "text":
                yield _passage(label, block["text"], look)
            case "thinking":
                yield _passage("Thinking", block["thinking"], "muted")
            case "tool_use" | "server_tool_use":
                yield _passage("Call", f"{block['name']} {dumps(block['input'])}", "literal")
            case "tool_result":
                yield from _blocks(block["content"], "Result", "muted")
            case kind:
                yield _passage(label, f"({kind})", "warning" if kind in MEDIA else "muted")


def _passage(label: str, text: str, look: Look) -> Passage:
    return Passage(readable(text), label, look)
