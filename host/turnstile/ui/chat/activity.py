"""The lines above the prompt: what is going on, what is queued, and a hint on what to do next."""

import time
from collections.abc import Callable, Sequence
from typing import Literal

from textual.content import Content
from textual.widget import Widget

from turnstile.base.wire import shorten
from turnstile.render.figures import duration
from turnstile.render.lines import clip
from turnstile.render.safe import one_line, visible

SPINNER, TICK_SECONDS = "◐◓◑◒", 0.5
MOST_QUEUED = 3


class Activity(Widget):
    """Shows the work in hand, the prompts that are queued and one hint."""

    DEFAULT_CSS = "Activity { height: auto; max-height: 9; padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self._doing: Callable[[], str] | None = None
        self._since = 0.0
        self._queues: dict[str, Sequence[str]] = {"run": [], "outbox": []}
        self._hint = Content()
        self._paused = False

    def on_mount(self) -> None:
        self._ticks = self.set_interval(TICK_SECONDS, self.refresh, pause=True)

    @property
    def working(self) -> bool:
        return self._doing is not None

    def work(self, doing: Callable[[], str] | None) -> None:
        """Starts the clock, or with None stops it. `doing` is asked at each tick."""
        self._doing = doing
        self._since = time.monotonic()
        self.pause(self._paused)

    def pause(self, paused: bool) -> None:
        """Nothing ticks while a call waits for the person."""
        self._paused = paused
        if self._doing and not paused:
            self._ticks.resume()
        else:
            self._ticks.pause()
        self.refresh(layout=True)

    def show_queued(self, queue: Literal["run", "outbox"], texts: Sequence[str]) -> None:
        if texts != self._queues[queue]:
            self._queues[queue] = texts
            self.refresh(layout=True)

    def hint(self, text: str = "", *, warning: bool = False) -> None:
        if text or self._hint:
            text = visible(shorten(text, 600))
            self._hint = Content.styled(f"! {text}", "$text-warning") if warning else Content.styled(text, "italic")
            self.refresh(layout=True)

    def render(self) -> Content:
        lines = [self._progress(self._doing())] if self._doing and not self._paused else []
        queued = [text for queue in self._queues.values() for text in queue]
        room = self.screen.size.width - len("queued  ") - 2
        lines += [Content.assemble(("queued  ", "dim"), clip(text, room)) for text in queued[:MOST_QUEUED]]
        if len(queued) > MOST_QUEUED:
            lines.append(Content.styled(f"queued  and {len(queued) - MOST_QUEUED} more", "dim"))
        lines = [line.truncate(self.screen.size.width - 2, ellipsis=True) for line in lines]
        return Content("\n").join([*lines, self._hint] if self._hint else lines)

    def _progress(self, doing: str) -> Content:
        seconds = time.monotonic() - self._since
        elapsed = f"{seconds:.0f} s" if seconds < 59 else duration(seconds)
        return Content.assemble(
            (SPINNER[int(seconds / TICK_SECONDS) % len(SPINNER)], "$text-accent"),
            f" {one_line(doing)}",
            (f" · {elapsed} · Esc interrupts", "dim"),
        )
