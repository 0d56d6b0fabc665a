"""Consent to the servers of a `.mcp.json` in the working directory."""

from textual import events
from textual.app import ComposeResult
from textual.widgets import Button

from turnstile.config.project import ProjectServers
from turnstile.ui.widgets.dialog import Buttons, UnaskedDialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal, reveal_line


class ProjectConsentScreen(UnaskedDialog[bool]):
    DEFAULT_CSS = "ProjectConsentScreen Sheet { max-height: 55vh; margin-top: 1; }"

    def __init__(self, project: ProjectServers) -> None:
        super().__init__("Start this folder's servers?", ("y", "start them"), ("n", "not now"), ("↑↓", "scroll"))
        self._project = project
        commands = project.commands.items()
        self._sheet = Sheet([Passage(reveal(text), reveal_line(name) or '""', "strong") for name, text in commands])

    def contents(self) -> ComposeResult:
        yield prose(
            f"{reveal_line(str(self._project.path))} lists these servers. Starting them runs code on this computer "
            "with your rights, and sends the variables named below to the addresses shown. "
            "Agree only if you trust whoever wrote it. If the file changes, you are asked again."
        )
        yield self._sheet
        yield Buttons(no="Not now", yes="Start them")

    def take_focus(self) -> None:
        self.set_focus(self.query_one("#no"))

    def on_key(self, event: events.Key) -> None:
        if not self.pause.admits(event):
            return
        page = len(self._sheet.in_view)
        if lines := {"up": -1, "down": 1, "pageup": -page, "pagedown": page}.get(event.key):
            event.stop()
            self._sheet.scroll_lines(lines)
        elif event.key in ("y", "n"):
            self.close(event.key == "y")
        elif event.is_printable:  # A sentence has begun, and a later "y" in it is no answer.
            self.pause.restart(self.PAUSE)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.armed:
            self.close(event.button.id == "yes")

    def action_close(self) -> None:
        self.close(False)
