"""The jobs that the inbox has taken up. They go on when its screen is closed."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any

from textual.app import App

from turnstile.base.errors import TurnstileError
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.ui.chat.backend import Backend
from turnstile.ui.forms.elicitation import elicit

MOST_OPEN = 200
"""Each open job holds a lock and a file handle."""


class Stage(Enum):
    """How far a job is, in the words that count them."""

    ASKING = "waiting"
    QUEUED = "in line"
    RUNNING = "running"
    FINISHED = "finished"
    PUT_OFF = "left waiting"
    STOPPED = "stopped"


@dataclass(eq=False, kw_only=True)
class TakenJob:
    """One conversation in the inbox."""

    id: str
    title: str
    since: float
    stage: Stage = Stage.QUEUED
    outcome: str = ""
    """Its answer, or why there is none."""
    open_calls: int = 0
    answered: bool = False

    @property
    def over(self) -> bool:
        return self.stage in (Stage.FINISHED, Stage.PUT_OFF, Stage.STOPPED)


Ask = Callable[[ApprovalRequest, TakenJob], Awaitable[Answer | None]]


class InboxJobs:
    """Takes up the jobs that wait in other conversations, and puts their calls to whoever is at the inbox."""

    def __init__(self, app: App[Any], backend: Backend, say: Callable[[str], None]) -> None:
        self._app = app
        self._backend = backend
        self._say = say
        self._slots = asyncio.Semaphore(MOST_OPEN)
        self._ask: Ask | None = None
        self._taken_this_visit: set[str] = set()
        self._ended_unseen: list[TakenJob] = []
        self.jobs: dict[str, TakenJob] = {}

    @property
    def running(self) -> int:
        """Those that have had an answer and are still at work."""
        return sum(job.answered and not job.over for job in self.jobs.values())

    @property
    def _attended(self) -> bool:
        return self._ask is not None

    def announce(self) -> None:
        try:
            everywhere = self._backend.inbox.waiting()
        except TurnstileError:  # The inbox itself says why, and the chat can do without.
            return
        if calls := [call for call in everywhere if call.conversation != self._backend.session.id]:
            count = "1 call waits" if len(calls) == 1 else f"{len(calls):,} calls wait"
            self._say(f"{count} for you in other conversations: see /inbox.")

    def enter(self, ask: Ask) -> None:
        self._ask = ask
        self._taken_this_visit.clear()
        self._ended_unseen.clear()

    def leave(self) -> None:
        """From now on, a job that asks is left waiting."""
        self._ask = None

    def take_up(self) -> None:
        """Each job that waits, once in a visit."""
        skipped = {self._backend.session.id, *self._taken_this_visit}
        skipped.update(job.id for job in self.jobs.values() if not job.over)
        since: dict[str, float] = {}
        for call in self._backend.inbox.waiting():
            if call.conversation not in skipped:
                since.setdefault(call.conversation, call.since)
        titles = {summary.id: summary.title for summary in self._backend.store.list()} if since else {}
        for conversation, started in since.items():
            job = TakenJob(id=conversation, title=titles.get(conversation, ""), since=started)
            self.jobs[conversation] = job
            self._taken_this_visit.add(conversation)
            self._app.run_worker(self._carry_on(job))

    async def _carry_on(self, job: TakenJob) -> None:
        async with self._slots:
            if not self._attended:
                job.stage = Stage.PUT_OFF
                return
            job.stage = Stage.RUNNING
            try:
                end = await self._backend.inbox.carry_on(
                    job.id, approve=partial(self._approve, job), elicit=partial(elicit, self._app)
                )
            except TurnstileError as error:
                job.stage = Stage.STOPPED
                job.outcome = str(error)
            else:
                job.stage = {"answered": Stage.FINISHED, "waiting": Stage.PUT_OFF}.get(end.status, Stage.STOPPED)
                job.outcome = "" if end.status == "waiting" else end.text
        if job.answered and not self._attended:
            self._ended_unseen.append(job)
            if not self.running:
                self._say(f"Jobs since you left the inbox: {tally(self._ended_unseen)}. /inbox lists them.")
                self._ended_unseen.clear()

    async def _approve(self, job: TakenJob, request: ApprovalRequest) -> Answer | None:
        if not self._ask:
            return None
        job.open_calls += 1
        job.stage = Stage.ASKING
        try:
            answer = await self._ask(request, job)
        finally:
            job.open_calls -= 1
            job.stage = Stage.ASKING if job.open_calls else Stage.RUNNING
        job.answered = job.answered or answer is not None
        return answer


def tally(jobs: list[TakenJob]) -> str:
    counts = {stage: sum(job.stage is stage for job in jobs) for stage in Stage}
    return ", ".join(f"{count:,} {stage.value}" for stage, count in counts.items() if count)
