"""Runs one tool, or reads one resource or prompt, from a form and with no model."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.strip import Strip
from textual.widgets import Static

from turnstile.base.wire import Json, shorten
from turnstile.core.session import Session
from turnstile.core.tools.tool import Result, Tool
from turnstile.core.trace import OUTCOME_LABELS
from turnstile.render import safe
from turnstile.render.figures import duration
from turnstile.render.values import result_view
from turnstile.ui.forms.form import KEYS, Form
from turnstile.ui.panels.panel import Panel
from turnstile.ui.widgets.dialog import prose
from turnstile.ui.widgets.palette import Palette

SIGNS = {"done": "✓", "unknown": "!"}


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Something that the person can send to a server themselves."""

    verb: str
    name: str
    about: str
    schema: Json
    run: Callable[[Json], Awaitable[Result]]
    may_write: bool = False

    @staticmethod
    def of(tool: Tool, session: Session) -> Trial:
        return Trial(
            verb="run",
            name=tool.id,
            about=tool.description,
            schema=tool.schema,
            run=partial(session.call, tool),
            may_write=not tool.read_only,
        )


class ResultView(Static):
    """A result, in the colours that the transcript uses."""

    def render_line(self, y: int) -> Strip:
        palette = Palette(self)
        return Strip(Segment(text, palette[style]) for text, style, _ in super().render_line(y))


class InspectorScreen(Panel):
    """A trial's form above its latest result."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "run", "Run", show=False),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]
    DEFAULT_CSS = """
    InspectorScreen {
        & #form { height: auto; max-height: 100%; padding-bottom: 1; }
        & #result { display: none; height: 1fr; }
        &.-ran #form { max-height: 40%; }
        &.-ran #result { display: block; }
    }
    """

    def __init__(self, trial: Trial, *, at_once: bool = False) -> None:
        """With `at_once` there is nothing to fill in."""
        super().__init__(f"{trial.verb.capitalize()} {trial.name}")
        self._trial = trial
        self._at_once = at_once
        self._busy = False
        self._form = Form(trial.schema, {})
        self._view = ResultView()
        self._result = VerticalScroll(self._view, id="result", classes="details")

    def contents(self) -> ComposeResult:
        with VerticalScroll(id="form", can_focus=False):
            yield prose(shorten(safe.one_line(self._trial.about), 300), "muted")
            if self._trial.may_write:
                yield prose("! This may change data. It runs at once, with no approval card.", "warning")
            yield self._form
        yield from (self._result, self.outcome)

    def on_mount(self) -> None:
        if self._at_once:
            self._form.display = False
            self.show_keys(("PgUp PgDn", "scroll"), ("Ctrl+S", f"{self._trial.verb} again"), ("Esc", "back"))
            self.action_run()
        else:
            self.show_keys(("Ctrl+S" if self._trial.may_write else "Enter", self._trial.verb), *KEYS, ("Esc", "back"))

    def on_form_entered(self) -> None:
        # Enter also opens this screen, so a doubled one must not send a write.
        if self._trial.may_write:
            self.tell("Ctrl+S runs it.")
        else:
            self.action_run()

    def action_page(self, direction: int) -> None:
        self._result.scroll_relative(y=direction * self._result.size.height, animate=False)

    def action_run(self) -> None:
        if not self._busy and (arguments := self._form.submit()) is not None:
            self._busy = True
            self.tell("Running… It goes on if you leave.")
            self.app.run_worker(self._call(arguments))

    async def _call(self, arguments: Json) -> None:
        started = time.monotonic()
        with self.telling_failure():
            result = await self._trial.run(arguments)
            if self.is_attached:
                self.tell("")
                self.add_class("-ran")
                mark = f"{SIGNS.get(result.outcome, '✗')} {OUTCOME_LABELS[result.outcome]}"
                self._result.border_title = f" {mark} · {duration(time.monotonic() - started)} "
                self._view.update(result_view(result.content))
                self._result.scroll_home(animate=False)
        self._busy = False
