"""Runs the session for the chat: one run at a time, with later prompts queued behind it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.worker import Worker, WorkerError

from turnstile.base.errors import TurnstileError
from turnstile.core.events import Event, PromptSent, RunEnded
from turnstile.core.session import Session
from turnstile.ui.chat.progress import Progress
from turnstile.ui.prompt.draft import Draft

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

GO_ON = "Press Enter to go on, or write a new prompt."


class Runner:
    def __init__(self, chat: "Chat") -> None:
        self._chat, self._screen = chat, chat.screen
        self._worker: Worker[None] | None = None
        self._progress: Progress | None = None
        self._queued: list[Draft] = []
        """What was typed for each prompt in the session's queue."""
        self.offering = False
        """Whether Enter in the empty prompt goes on with unfinished work."""

    @property
    def busy(self) -> bool:
        return self._worker is not None

    @property
    def _session(self) -> Session:
        return self._chat.backend.session

    def require_idle(self) -> None:
        if self.busy:
            raise TurnstileError("That has to wait until this run is over. Esc interrupts it.")

    def send(self, prompt: PromptSent, draft: Draft) -> None:
        if self.busy:
            self._session.queue.append(prompt)
            self._queued.append(draft)
            self._show_queued()
        else:
            self._start(partial(self._session.run, prompt))

    def go_on(self) -> None:
        self._start(self._session.run)

    def compact(self, focus: str) -> None:
        self._start(partial(self._session.compact, focus), "Compacting")

    def offer_to_go_on(self, wanted: bool = True) -> None:
        self.offering = wanted and self._session.conversation.unfinished
        if self.offering:
            self._screen.activity.hint(GO_ON)

    def hear(self, event: Event) -> None:
        if self._progress:
            self._progress.hear(event)
        if isinstance(event, PromptSent) and self._queued:
            del self._queued[: len(self._queued) - len(self._session.queue)]
            self._show_queued()

    async def abandon(self) -> None:
        """Unlike an interruption, this leaves a waiting call waiting for the next time."""
        if worker := self._worker:
            worker.cancel()
            with suppress(WorkerError):
                await worker.wait()

    def _start(self, work: Callable[[], Awaitable[RunEnded]], task: str = "") -> None:
        self.offering, self._progress = False, Progress(self._chat.backend.servers, task)
        self._screen.activity.hint()
        self._screen.activity.work(self._progress)
        self._worker = self._screen.app.run_worker(self._run(work), "run")
        self._chat.refresh()

    async def _run(self, work: Callable[[], Awaitable[RunEnded]]) -> None:
        end, queue = await work(), self._session.queue
        self._worker = None
        self._screen.activity.work(None)
        self._chat.refresh()
        if queue and end.status == "answered":  # They came too late for that run, or it was a compaction.
            self.go_on()
        elif queue:
            self._screen.prompt.give_back(*self._queued)
            self._screen.activity.hint("What was queued is back in the prompt.")
            queue.clear()
            self._queued.clear()
            self._show_queued()
        self.offer_to_go_on(end.status in ("limit", "failed", "waiting"))

    def _show_queued(self) -> None:
        self._screen.activity.show_queued("run", [draft.typed for draft in self._queued])
