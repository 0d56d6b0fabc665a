"""Consent to the servers, instructions and skills of the working directory."""

from collections.abc import Iterator
from enum import Enum, auto

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Button, Static

from turnstile.config.consent import Unconsented
from turnstile.ui.widgets.dialog import Buttons, UnaskedDialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal, reveal_line

SANDBOXED = "[x] In a sandbox: commands get this folder, none of your other files, and only domains named above."
UNCONFINED = "[ ] In a sandbox. Without one, commands can do whatever you can."


class Consent(Enum):
    SANDBOXED = auto()
    UNCONFINED = auto()


class ProjectConsentScreen(UnaskedDialog[Consent]):
    """Shows what a project would run and tell Claude, and offers the sandbox for its commands."""

    DEFAULT_CSS = """
    ProjectConsentScreen Sheet { max-height: 45vh; margin-top: 1; }
    ProjectConsentScreen Sheet.alone { max-height: 70vh; }
    ProjectConsentScreen #sandbox { margin-top: 1; }
    """

    def __init__(self, project: Unconsented, sandbox_obstacle: str) -> None:
        self._has_commands = bool(project.servers and project.servers.has_commands)
        self._offers_sandbox = self._has_commands and not sandbox_obstacle
        self._yes = "Use them" if project.guidance else "Start them"
        title = f"Use this folder's {', '.join(project.names)}?" if project.guidance else "Start this folder's servers?"
        switch = [("s", "sandbox on/off")] if self._offers_sandbox else []
        super().__init__(title, ("y", self._yes.lower()), ("n", "not now"), *switch, ("↑↓", "scroll"))
        self._sandboxed = self._offers_sandbox
        self._sandbox_obstacle = sandbox_obstacle
        self._project = project
        self._sheet = Sheet(list(_passages(project)))
        self._sheet.set_class(not project.servers, "alone")

    def contents(self) -> ComposeResult:
        sentences = []
        if servers := self._project.servers:
            sentences.append(
                f"{reveal_line(str(servers.path))} lists these servers. Starting them runs code on this computer, "
                "and sends the variables named below to the addresses shown."
            )
        if self._project.guidance:
            sentences.append("Claude follows instructions and skills as if you wrote them; they grant no permission.")
        sentences.append("Agree only if you trust whoever wrote them. If a file changes, you are asked again.")
        yield prose(" ".join(sentences))
        yield self._sheet
        if self._offers_sandbox:
            yield prose(SANDBOXED, id="sandbox")
        elif self._has_commands:
            yield prose(
                f"There is no sandbox here, so commands run with your rights. {self._sandbox_obstacle}",
                "warning",
                id="sandbox",
            )
        yield Buttons(no="Not now", yes=self._yes)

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


def _passages(project: Unconsented) -> Iterator[Passage]:
    for name, text in project.servers.commands.items() if project.servers else ():
        yield Passage(reveal(text), reveal_line(name) or '""', "strong")
    if not project.guidance:
        return
    content = project.guidance.content
    for problem in content.problems:
        yield Passage(reveal(problem), "Left out", "warning")
    for path, text in content.instructions.items():
        yield Passage(reveal(text), path.name)
    # All the descriptions come first, for an overview, and then each skill in full.
    for skill in content.skills.values():
        yield Passage(reveal(skill.description), f"/{reveal_line(skill.name)}", "strong")
    for skill in content.skills.values():
        yield Passage(reveal(", ".join(skill.agreed or ())), f"/{reveal_line(skill.name)}", "strong")
        yield Passage(reveal(skill.text))
