"""The keys and commands, on one screen."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from turnstile.base.wire import shorten
from turnstile.render.safe import one_line
from turnstile.ui.commands.command import Command
from turnstile.ui.widgets.dialog import Dialog, prose

KEYS = {
    "Enter": "Send; during a run, queue for the next turn",
    "Shift+Enter, Ctrl+J": "Add a line",
    "Esc": "Interrupt Claude, or close what is open",
    "↑ ↓, Ctrl+R": "Earlier prompts, and a search of them",
    "@": "Attach a file or a server's resource",
    "/, Ctrl+P": "Commands",
    "Tab": "Complete; else move to the transcript or the card",
    "Shift+Tab": "Next permission mode",
    "PgUp PgDn, Ctrl+F": "Scroll the transcript, and search it",
    "F2, Ctrl+T": "Servers",
    "F3": "The conversation as Claude got it",
    "Ctrl+G": "Write the prompt in $EDITOR",
    "Ctrl+C": "Copy the selection; else interrupt, clear or quit",
    "Ctrl+Q": "Quit; a call that waits will wait for your return",
}
CARD_KEYS = {
    "y n r": "Allow, deny, or deny with a reason",
    "a e l": "Always allow, edit, or leave for later",
    "s v": "Show where a value came from, or a diff's whole values",
    "Enter, Ctrl+Y": "Open a row of a table, or allow all rows",
}
TRANSCRIPT_KEYS = {
    "↑ ↓, Home End": "Move between blocks",
    "Enter, Space, click": "Unfold or fold",
    "c, right click": "Copy the block or the selection",
    "s, p": "Save a table as CSV, or plot it",
    "o": "Open the image",
    "Shift+↑ Shift+↓": "Scroll by a line",
    "n N": "Next and previous match",
    "Esc": "Back to the prompt",
}


class HelpScreen(Dialog[None]):
    """Lists the keys, and the commands that there are right now."""

    DEFAULT_CSS = """
    HelpScreen > #frame { height: 100%; max-height: 70; }
    HelpScreen VerticalScroll { scrollbar-size-vertical: 1; }
    """

    def __init__(self, commands: Sequence[Command]) -> None:
        super().__init__("Help")
        self.show_keys(("↑↓ PgDn", "scroll"), ("Esc", "close"))
        self._commands = {command.usage: command.summary for command in commands}

    def contents(self) -> ComposeResult:
        with VerticalScroll():
            for heading, rows in {
                "Keys": KEYS,
                "On the card": CARD_KEYS,
                "In the transcript": TRANSCRIPT_KEYS,
                "Commands": self._commands,
            }.items():
                table = Table.grid(padding=(0, 2))
                table.add_column(width=21, style="bold", overflow="fold")
                for name, meaning in rows.items():
                    table.add_row(Text(one_line(name)), Text(one_line(shorten(meaning, 200))))
                yield from (prose(heading, "heading muted"), Static(table))
