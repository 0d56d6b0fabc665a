"""Keys that were meant for something else must not answer a question that has just appeared."""

from collections.abc import Callable

from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget

SECONDS = 0.8
"""Longer than a keyboard waits before it repeats a held key."""
WAITING = "waiting for a pause in typing…"


def now() -> float:
    """On the clock that stamps key events."""
    return Message().time


class TypingPause:
    """Tells its owner when no key has come for a while."""

    def __init__(self, owner: Widget, on_change: Callable[[], None]) -> None:
        self._owner = owner
        self._on_change = on_change
        self._timer: Timer | None = None
        self._ended: float | None = None
        self._round = 0

    @property
    def over(self) -> bool:
        return self._ended is not None

    def admits(self, event: Message) -> bool:
        """A key that sat in a queue while the pause ran out was still typed ahead."""
        return self._ended is not None and event.time >= self._ended

    def restart(self, seconds: float) -> None:
        if self._timer:
            self._timer.stop()
        was_over = self.over
        self._ended = None
        self._round = this_round = self._round + 1
        self._timer = self._owner.set_timer(max(seconds, 0.001), lambda: self._end(this_round))
        if was_over:
            self._on_change()

    def _end(self, this_round: int) -> None:
        # Stopping a timer does not take back a call that it has already queued.
        if this_round == self._round:
            self._ended = now()
            self._on_change()
