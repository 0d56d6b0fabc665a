"""A server's log, live."""

from collections.abc import Callable

from textual.app import ComposeResult

from turnstile.ui.panels.inventory import readable
from turnstile.ui.panels.panel import REFRESH_SECONDS, Panel
from turnstile.ui.widgets.sheet import Passage, Sheet


class LogScreen(Panel):
    """Follows the end of the log, unless the person has scrolled up."""

    DEFAULT_CSS = "LogScreen Sheet { height: 1fr; }"

    def __init__(self, server: str, lines: Callable[[], list[str]]) -> None:
        super().__init__(f"Log of {server}")
        self._lines = lines
        self._sheet = Sheet()
        self.show_keys(("↑↓", "scroll"), ("End", "follow"), ("Esc", "back"))

    def contents(self) -> ComposeResult:
        yield self._sheet

    def on_mount(self) -> None:
        self.call_after_refresh(self._read)
        self.set_interval(REFRESH_SECONDS, self._read)

    def _read(self) -> None:
        following = self._sheet.scroll_y >= self._sheet.max_scroll_y
        self._sheet.show([Passage(readable("\n".join(self._lines())) or "Nothing has been logged.")])
        if following:
            self._sheet.scroll_end(animate=False)
