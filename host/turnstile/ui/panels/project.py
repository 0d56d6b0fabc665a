"""Consent to the servers of a `.mcp.json` in the working directory."""

from enum import Enum, auto

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Button, Static

from turnstile.config.project import ProjectServers
from turnstile.ui.widgets.dialog import Buttons, UnaskedDialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal, reveal_line

SANDBOXED = "[x] In a sandbox: commands get this folder, none of your other files, and only domains named above."
UNCONFINED = "[ ] In a sandbox. Without one, commands can do whatever you can."


class Consent(Enum):
    SANDBOXED = auto()
    UNCONFINED = auto()


class ProjectConsentScreen(UnaskedDialog[Consent]):
    """Shows what a project's file would run, and offers the sandbox for it."""

    DEFAULT_CSS = """
    ProjectConsentScreen Sheet { max-height: 45vh; margin-top: 1; }
    ProjectConsentScreen #sandbox { margin-top: 1; }
    """

    def __init__(self, project: ProjectServers, sandbox_obstacle: str) -> None:
        self._offers_sandbox = project.has_commands and not sandbox_obstacle
        switch = [("s", "sandbox on/off")] if self._offers_sandbox else []
        super().__init__(
            "Start this folder's servers?", ("y", "start them"), ("n", "not now"), *switch, ("↑↓", "scroll")
        )
        self._sandboxed = self._offers_sandbox
        self._sandbox_obstacle = sandbox_obstacle
        self._project = project
        commands = project.commands.items()
        self._sheet = Sheet([Passage(reveal(text), reveal_line(name) or '""', "strong") for name, text in commands])

    def contents(self) -> ComposeResult:
        yield prose(
            f"{reveal_line(str(self._project.path))} lists these servers. Starting them runs code on this computer, "
            "and sends the variables named below to the addresses shown. "
            "Agree only if you trust whoever wrote it. If the file changes, you are asked again."
        )
        yield self._sheet
        if self._offers_sandbox:
            yield prose(SANDBOXED, id="sandbox")
        elif self._project.has_commands:
            yield prose(
                f"There is no sandbox here, so commands run with your rights. {self._sandbox_obstacle}",
                "warning",
                id="sandbox",
            )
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
            self._answer(start=event.key == "y")
        elif event.key == "s" and self._offers_sandbox:
            self._sandboxed = not self._sandboxed
            line = self.query_one("#sandbox", Static)
            line.update(Content(SANDBOXED if self._sandboxed else UNCONFINED))
            line.set_class(not self._sandboxed, "warning")
            self.pause.restart(self.PAUSE)  # It may be the first letter of a sentence.
        elif event.is_printable:  # A sentence has begun, and a later "y" in it is no answer.
            self.pause.restart(self.PAUSE)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.armed:
            self._answer(start=event.button.id == "yes")

    def _answer(self, *, start: bool) -> None:
        consent = Consent.SANDBOXED if self._sandboxed else Consent.UNCONFINED
        self.close(consent if start else None)
