"""The calls that wait for an answer, as one scrollable list."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from turnstile.base.wire import Json
from turnstile.core.gate.policy import Grant
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.ui.approval import details
from turnstile.ui.widgets import pause
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import as_json, reveal_line

STEPS = {"up": -1, "pageup": -1, "home": -1, "down": 1, "pagedown": 1, "end": 1}


@dataclass(eq=False)
class Waiting:
    request: ApprovalRequest
    answer: asyncio.Future[Answer]
    arguments: Json = field(init=False)
    """As shown, and so as sent."""
    passages: list[Passage] = field(init=False)
    since: float = field(default_factory=pause.now)

    def __post_init__(self) -> None:
        self.edit(self.request.arguments)

    @property
    def name(self) -> str:
        return reveal_line(self.request.tool.id)

    @property
    def why(self) -> str:
        return reveal_line(self.request.why) + (" · from a subagent" if self.request.delegated else "")

    def edit(self, arguments: Json) -> None:
        proposed = self.request.arguments
        self.arguments = proposed if as_json(arguments) == as_json(proposed) else arguments
        self.passages = details.passages(self.request, self.arguments)

    def settle(self, allowed: bool, reason: str = "", grants: tuple[Grant, ...] = ()) -> None:
        if not self.answer.done():
            edited = self.arguments if allowed and self.arguments is not self.request.arguments else None
            self.answer.set_result(Answer(allowed, reason, edited, grants))


class CallList(Sheet, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.calls: Sequence[Waiting] = []
        self.current: Waiting | None = None
        self._places = range(0)
        """Those of the current call's passages."""

    def replace(self, calls: Sequence[Waiting]) -> None:
        """If the current call has left, the next one takes its place."""
        if self.current not in calls:
            later = self.calls[self.calls.index(self.current) :] if self.current else []
            self.current = next((call for call in (*later, *calls) if call in calls), None)
            self.call_after_refresh(self._scroll_to_current)
        self.calls = calls

    def draw(self, *, headed: bool) -> None:
        several, passages = len(self.calls) > 1, list[Passage]()
        for number, call in enumerate(self.calls, 1):
            heading = Passage(f"{number}. " * several + f"{call.name} · {call.why}", look="strong")
            own = [heading, *call.passages] if headed or several else call.passages
            if call is self.current:
                self._places = range(len(passages), len(passages) + len(own))
            passages += own
        self.show(passages, self._places if several else None)

    def move(self, key: str) -> bool:
        """Scrolls through the current call before it goes on to the next. False if it has no use for the key."""
        if not self.current or not (step := STEPS.get(key)):
            return False
        lines, view = self.lines_of(self._places), self.in_view
        hidden = lines.stop - view.stop if step > 0 else view.start - lines.start
        reach = {"up": 1, "down": 1, "pageup": len(view), "pagedown": len(view)}.get(key, hidden)
        place = self.calls.index(self.current) + step
        if hidden > 0:
            self.scroll_lines(step * min(hidden, reach))
        elif 0 <= place < len(self.calls) and (self.max_scroll_y or not key.startswith("page")):
            self.current = self.calls[{"home": 0, "end": -1}.get(key, place)]
            self.draw(headed=True)
            self._scroll_to_current()
        else:
            return not key.startswith("page")  # Those then scroll the transcript.
        return True

    def _scroll_to_current(self) -> None:
        if self.current:
            lines, view = self.lines_of(self._places), self.in_view
            if lines.start < view.start or lines.stop > view.stop:
                self.scroll_lines(lines.start - view.start)
