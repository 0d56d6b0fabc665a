"""Steps through a saved conversation."""

from bisect import bisect_left, bisect_right
from datetime import datetime
from itertools import zip_longest
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from turnstile.core import events
from turnstile.core.events import Event
from turnstile.render.waterfall import waterfall
from turnstile.ui.transcript.calls import FullResult
from turnstile.ui.transcript.widget import Transcript

KEYS = {"←→": "step", "[ ]": "prompt", "a": "all", "t": "trace", "↑↓": "block", "Enter": "unfold", "q": "quit"}


class ReplayApp(App[None]):
    """Shows the transcript as it stood after each step."""

    TITLE = "Turnstile replay"
    ENABLE_COMMAND_PALETTE = False
    CSS = "Static { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; } Transcript { margin: 1 0; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "step(1)", "Next step"),
        Binding("left", "step(-1)", "Previous step"),
        Binding("right_square_bracket", "prompt(1)", "Next prompt"),
        Binding("left_square_bracket", "prompt(-1)", "Previous prompt"),
        Binding("a", "all", "Show it all"),
        Binding("t", "trace", "Draw the trace so far"),
        Binding("q,escape", "quit", "Quit"),
    ]

    def __init__(self, id: str, history: list[Event], full_result: FullResult, theme: str) -> None:
        super().__init__()
        self._conversation = id
        self._history = history
        # Each step ends after an event that shows; the last takes whatever follows it.
        self._ends = [*_step_ends(history)[:-1], len(history)]
        self._prompts = [step for step, end in enumerate(self._ends) if end and _is_prompt(history[end - 1])]
        self._step = 0
        self.transcript = Transcript(full_result)
        self._heading = Static()
        if theme in self.available_themes:
            self.theme = theme

    def compose(self) -> ComposeResult:
        keys = [Content.assemble((key, "bold"), (f" {action}", "dim")) for key, action in KEYS.items()]
        yield from (self._heading, self.transcript, Static(Content("   ").join(keys)))

    def on_mount(self) -> None:
        self._go(0)

    def action_step(self, by: int) -> None:
        if 0 <= self._step + by < len(self._ends):
            self._go(self._step + by)

    def action_prompt(self, by: int) -> None:
        index = (
            bisect_right(self._prompts, self._step) if by > 0 else max(0, bisect_left(self._prompts, self._step) - 1)
        )
        self._go(self._prompts[index] if index < len(self._prompts) else len(self._ends) - 1)

    def action_all(self) -> None:
        self._go(len(self._ends) - 1)

    def action_trace(self) -> None:
        self.transcript.add(waterfall(self._history[: self._ends[self._step]]))

    def _go(self, step: int) -> None:
        end = self._ends[step]
        self.transcript.load(self._history[:end], paused=end < len(self._history))
        self._step = step
        when = f" · {datetime.fromtimestamp(self._history[end - 1].at):%Y-%m-%d %H:%M:%S}" if end else ""
        place = f"step {step + 1} of {len(self._ends)}{' (the end)' * (step == len(self._ends) - 1)}"
        self._heading.update(Content.assemble((f"Replay of {self._conversation}", "bold"), f"   {place}{when}"))


def _step_ends(history: list[Event]) -> list[int]:
    """Nested calls that end one after another are one step, since a program may make thousands."""
    shown = [(at + 1, event) for at, event in enumerate(history) if _shows(event)]
    ends: list[int] = []
    for (end, event), following in zip_longest(shown, (event for _, event in shown[1:])):
        if not (event.parent and type(following) is type(event) and following.parent == event.parent):
            ends.append(end)
    return ends


def _is_prompt(event: Event) -> bool:
    return isinstance(event, events.PromptSent) and not event.parent


def _shows(event: Event) -> bool:
    match event:
        case events.ReplyReceived():
            return event.use != "summary" and any(block["type"] != "tool_use" for block in event.content)
        case events.RunEnded():
            return event.status != "answered"
        case events.CallWaiting() | events.CallFinished() | events.Noticed() | events.RequestRetried():
            return True
        case events.ContextCompacted() | events.ToolsChanged() | events.PromptWithdrawn():
            return True
    return _is_prompt(event)
