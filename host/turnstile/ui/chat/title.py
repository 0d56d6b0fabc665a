"""The title of the terminal's window, which Textual has no call for."""

import sys
from contextlib import suppress

from textual.app import App

SAVE, RESTORE = "\x1b[22;0t", "\x1b[23;0t"


class WindowTitle:
    """Sets the title, and puts the earlier one back at the end."""

    def __init__(self, app: App[None]) -> None:
        self._app = app
        self.text = ""

    def show(self, text: str) -> None:
        self._write(f"{'' if self.text else SAVE}\x1b]0;{text}\x07")
        self.text = text

    def restore(self) -> None:
        if self.text:
            self._write(f"\x1b]0;\x07{RESTORE}")  # A terminal that cannot restore it is left with none.

    def _write(self, sequence: str) -> None:
        if not self._app.is_headless:
            with suppress(OSError):
                print(sequence, end="", file=sys.__stderr__, flush=True)
