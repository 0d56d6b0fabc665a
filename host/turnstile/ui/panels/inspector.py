"""Runs one tool from its form, with no model."""

import time
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.strip import Strip
from textual.widgets import Static

from turnstile.base.wire import Json, shorten
from turnstile.core.session import Session
from turnstile.core.tools.tool import Tool
from turnstile.core.trace import OUTCOME_LABELS
from turnstile.render import safe
from turnstile.render.figures import duration
from turnstile.render.values import result_view
from turnstile.ui.forms.form import KEYS, Form
from turnstile.ui.panels.panel import Panel
from turnstile.ui.widgets.dialog import prose
from turnstile.ui.widgets.palette import Palette

SIGNS = {"done": "✓", "unknown": "!"}


class ResultView(Static):
    """In the colours that the transcript uses."""

    def render_line(self, y: int) -> Strip:
        palette = Palette(self)
        return Strip(Segment(text, palette[style]) for text, style, _ in super().render_line(y))


class InspectorScreen(Panel):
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

    def __init__(self, session: Session, tool: Tool) -> None:
        super().__init__(f"Run {tool.id}")
        self._session, self._tool, self._busy = session, tool, False
        self._form, self._view = Form(tool.schema, {}), ResultView()
        self._result = VerticalScroll(self._view, id="result", classes="details")

    def contents(self) -> ComposeResult:
        with VerticalScroll(id="form", can_focus=False):
            yield prose(shorten(safe.one_line(self._tool.description), 300), "muted")
            if not self._tool.read_only:
                yield prose("! This may change data. It runs at once, with no approval card.", "warning")
            yield self._form
        yield from (self._result, self.outcome)
        self.show_keys(("Enter" if self._tool.read_only else "Ctrl+S", "run"), *KEYS, ("Esc", "back"))

    def on_form_entered(self) -> None:
        # Enter also opens this screen, so a doubled one must not send a write.
        if self._tool.read_only:
            self.action_run()
        else:
            self.tell("Ctrl+S runs it.")

    def action_page(self, direction: int) -> None:
        self._result.scroll_relative(y=direction * self._result.size.height, animate=False)

    def action_run(self) -> None:
        if not self._busy and (arguments := self._form.submit()) is not None:
            self._busy = True
            self.tell("Running… If you leave, the call goes on and is recorded.")
            self.app.run_worker(self._call(arguments))

    async def _call(self, arguments: Json) -> None:
        started = time.monotonic()
        with self.telling_failure():
            result = await self._session.call(self._tool, arguments)
            if self.is_attached:
                self.tell("")
                self.add_class("-ran")
                mark = f"{SIGNS.get(result.outcome, '✗')} {OUTCOME_LABELS[result.outcome]}"
                self._result.border_title = f" {mark} · {duration(time.monotonic() - started)} "
                self._view.update(result_view(result.content))
                self._result.scroll_home(animate=False)
        self._busy = False
