"""Runs the session for the chat: one run at a time, with later prompts queued behind it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from textual.worker import Worker, WorkerError

from turnstile.base.errors import TurnstileError
from turnstile.core.events import Event, PromptSent, RunEnded
from turnstile.core.session import Session
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.progress import Progress
from turnstile.ui.chat.view import ChatView
from turnstile.ui.prompt.draft import Draft

GO_ON = "Press Enter to go on, or write a new prompt."
ANSWER = "A call still waits. Enter brings its card back."


class Runner:
    """Starts and interrupts the runs of the open conversation, and shows how they are getting on."""

    def __init__(self, backend: Backend, view: ChatView) -> None:
        self._backend = backend
        self._view = view
        self._worker: Worker[None] | None = None
        self._progress: Progress | None = None
        self._queued: list[Draft] = []
        """What was typed for each prompt in the session's queue."""
        self._offering = False
        """Whether Enter in the empty prompt goes on with unfinished work."""

    @property
    def busy(self) -> bool:
        return self._worker is not None

    @property
    def _session(self) -> Session:
        return self._backend.session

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
        self._offering = wanted and self._session.conversation.unfinished
        if self._offering:
            self._view.activity.hint(ANSWER if self._session.conversation.waiting_calls else GO_ON)

    def take_offer(self) -> None:
        if self._offering:
            self.go_on()

    def interrupt(self) -> bool:
        """Returns whether there was a run to interrupt."""
        if self.busy:
            self._session.interrupt()
        return self.busy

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
        self._offering = False
        self._progress = Progress(self._backend.servers, task)
        self._view.activity.hint()
        self._view.activity.work(self._progress)
        self._worker = self._view.app.run_worker(self._run(work), "run")
        self._view.refresh()

    async def _run(self, work: Callable[[], Awaitable[RunEnded]]) -> None:
        end = await work()
        queue = self._session.queue
        self._worker = None
        self._view.activity.work(None)
        self._view.refresh()
        if queue and end.status == "answered":  # They came too late for that run, or it was a compaction.
            self.go_on()
        elif queue:
            self._view.prompt.give_back(*self._queued)
            self._view.activity.hint("What was queued is back in the prompt.")
            queue.clear()
            self._queued.clear()
            self._show_queued()
        self.offer_to_go_on(end.status in ("limit", "failed") or bool(self._session.conversation.waiting_calls))

    def _show_queued(self) -> None:
        self._view.activity.show_queued("run", [draft.typed for draft in self._queued])
