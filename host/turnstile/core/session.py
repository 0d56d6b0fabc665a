"""One open conversation: what the interface and the commands drive."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.core.calls import Call
from turnstile.core.context.compaction import Cause
from turnstile.core.context.large_results import ResultBudget
from turnstile.core.context.requester import Requester
from turnstile.core.conversation import Conversation
from turnstile.core.events import (
    CallStarted,
    Event,
    HidingSet,
    Noticed,
    PromptAbandoned,
    PromptSent,
    PromptWithdrawn,
    ReplyReceived,
    RunEnded,
    RunStarted,
)
from turnstile.core.gate import tasks
from turnstile.core.gate.closing import close_all_but_resumable, close_all_but_waiting, close_calls, close_open_calls
from turnstile.core.gate.gate import Gate
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.gate.turn import Turn
from turnstile.core.limits import Budget, Purse
from turnstile.core.loop import Agent
from turnstile.core.options import Options
from turnstile.core.ports import Journal
from turnstile.core.run import Ports, Run
from turnstile.core.tools.built_in import BUILT_INS
from turnstile.core.tools.tool import Result, Tool

if TYPE_CHECKING:
    from turnstile.core.hiding.model import HidingModel

DIRECT_WINDOW = 1_000_000
WRITE_GRACE_SECONDS = 3
"""Past the time limit, for a write that is under way: cutting it off would leave its outcome unknown."""


class Session:
    """Runs prompts in one conversation, one at a time, and saves all that happens."""

    def __init__(self, ports: Ports, options: Options, journal: Journal, history: Sequence[Event]) -> None:
        self.ports = ports
        self.options = options
        self.journal = journal
        self.conversation = Conversation()
        self._provenance = Provenance(journal.result)
        self.hiding: HidingModel | None = None
        """Set once Claude gets placeholders for personal data."""
        for event in history:
            self._fold(event)
        self.queue: list[PromptSent] = []
        """Prompts put here during a run are delivered at its next turn. A run that stops early leaves them."""
        self.budget = Budget(options.limits, ports.clock)
        self.shared_purse: Purse | None = None
        """Money that it shares with other sessions, as the rows of a batch do."""
        self.window: int | None = None
        self.launch: Json = {}
        """Saved with each run, so that a later one can go on alike."""
        self._requester = Requester(self.conversation, ports.model, ports.catalog, self.emit)
        self._work: asyncio.Task[RunEnded] | None = None
        self._told: set[str] = set()
        self._settled = False
        if options.hiding.on or any(isinstance(event, HidingSet) for event in history):
            self._begin_hiding(history)

    @property
    def id(self) -> str:
        return self.journal.id

    @property
    def busy(self) -> bool:
        return self._work is not None

    def emit(self, event: Event) -> None:
        """Saves first, so that nothing is shown or sent that a crash could lose."""
        if event.saved:
            self.journal.append(event, durable=isinstance(event, CallStarted) and not event.read_only)
            tasks.cancel_if_given_up(event, self.conversation, self.ports.servers)
            self._fold(event)
        if isinstance(event, ReplyReceived):
            self.budget.charge(event)
        self.ports.listen(event)

    def recover(self) -> None:
        """Settles the calls that a crash left open, but for those that a later run can take up."""
        close_all_but_resumable(self.conversation, "Turnstile stopped", self.emit)

    async def run(self, prompt: PromptSent | None = None) -> RunEnded:
        """Works on a prompt, or goes on with what is unfinished. Cancelling it leaves things as a crash would."""
        return await self._supervise(partial(self._run, prompt))

    async def compact(self, focus: str = "") -> RunEnded:
        return await self._supervise(partial(self._compact, focus))

    def interrupt(self) -> None:
        if self._work:
            self._work.cancel()

    def switch(self, **model_options: Any) -> None:
        """Changes `name` or `effort`, from the next run on."""
        self.options = replace(self.options, model=replace(self.options.model, **model_options))

    async def call(self, tool: Tool, arguments: Json) -> Result:
        """A call that the person makes, with no model. It is recorded, but Claude does not see it."""
        call = Call({"id": f"direct_{uuid.uuid4().hex}", "name": tool.id, "input": arguments})
        results = ResultBudget(self.options.context, DIRECT_WINDOW, self.journal)
        gate = self._gate(Budget(replace(self.options.limits, seconds=None), self.ports.clock))
        return await gate.submit_own(call, tool, Turn(proposer="person", routes={}, results=results))

    def warnings(self) -> list[str]:
        """What is amiss with the servers, their tools and the rules."""
        snapshot, infos = self.ports.catalog.snapshot(), self.ports.servers.infos()
        mistakes = [] if snapshot.starting else self.ports.mistakes()
        return [
            *(f"Going on without {server}, which joins when it is ready." for server in sorted(snapshot.starting)),
            *(f"Going on without {info.name}: {info.error}" for info in infos if info.error and info.state != "ready"),
            *(f"{info.name}: {info.warning}" for info in infos if info.warning),
            *(f"{server}.{tool} is withheld: {why}" for (server, tool), why in snapshot.withheld.items()),
            *(str(mistake) for mistake in mistakes if not mistake.unsafe),
        ]

    def _fold(self, event: Event) -> None:
        self.conversation.apply(event)
        self._provenance.apply(event)
        if self.hiding:
            self.hiding.values.observe(event)

    def _begin_hiding(self, history: Sequence[Event]) -> None:
        from turnstile.core.hiding.model import HidingModel
        from turnstile.core.hiding.values import HiddenValues

        ports = self.ports
        ports.model = self.hiding = HidingModel(ports.model, HiddenValues(self.journal, self.emit, history), self.emit)
        self._requester = Requester(self.conversation, ports.model, ports.catalog, self.emit)

    async def _supervise(self, work: Callable[[], Coroutine[None, None, RunEnded]]) -> RunEnded:
        if self.busy:
            raise TurnstileError(f"Conversation {self.id} is already running. Wait for that run, or open another.")
        started = time.monotonic()
        waited_before = {call.call_id for call in self.conversation.waiting_calls}
        prompts_before = len(self.conversation.standing_prompts)
        self.budget = Budget(self.options.limits, self.ports.clock, self.shared_purse)
        self._work = asyncio.create_task(work())
        try:
            end = await self._outcome(self._work)
            spend, seconds = self.budget.spend, time.monotonic() - started
            usage = dict(spend.usage)
            end = replace(end, at=time.time(), turns=spend.turns, usage=usage, cost=spend.cost, seconds=seconds)
            self._close_calls(end, waited_before)
            cancelled = end.status == "interrupted" and len(self.conversation.standing_prompts) > prompts_before
            if cancelled and self.conversation.waiting_calls:  # Whoever answers those would send it on.
                self.emit(PromptWithdrawn())
            self.emit(end)
        except TurnstileError as error:
            self.ports.listen(end := replace(end, status="failed", text=str(error)))
        finally:
            self._work = None
        return end

    async def _outcome(self, work: asyncio.Task[RunEnded]) -> RunEnded:
        timer = asyncio.create_task(self._stop_in_time(work))
        reader = asyncio.create_task(self._provenance.keep_up())
        try:
            return await work
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return self.budget.out_of_time() or RunEnded("interrupted", "Interrupted.")
        except Exception as error:
            return RunEnded("failed", _explain(error))
        finally:
            timer.cancel()
            reader.cancel()

    async def _stop_in_time(self, work: asyncio.Task[RunEnded]) -> None:
        if self.options.limits.seconds is None:
            return
        await self.budget.deadline()
        if any(call.may_have_changed_data for call in self.conversation.all_open_calls):
            await asyncio.wait([work], timeout=WRITE_GRACE_SECONDS)
        work.cancel()

    def _close_calls(self, end: RunEnded, waited_before: set[str]) -> None:
        conversation = self.conversation
        if end.status != "interrupted":
            cause = "the time limit was reached" if end.limit == "seconds" else "Turnstile stopped"
            close_all_but_resumable(conversation, cause, self.emit)
        elif any(call.call_id in waited_before for call in conversation.waiting_calls):
            # Someone has only looked at a paused job, which must not lose its calls by that.
            close_all_but_waiting(conversation, "the user interrupted", self.emit)
        else:
            close_open_calls(conversation, "the user interrupted", self.emit)

    async def _run(self, prompt: PromptSent | None) -> RunEnded:
        self.recover()
        if prompt:  # It may well say to stop what a crash or a limit cut short.
            close_all_but_waiting(self.conversation, "Turnstile stopped", self.emit, keep_tasks=True)
        if (prompt or self.queue) and self.conversation.open_prompt and not self.conversation.waiting_calls:
            self.emit(PromptAbandoned())
        self._start_run()
        if prompt:
            self.emit(prompt)
        if not (self.conversation.unfinished or self.queue):
            return RunEnded("failed", "There is nothing to go on with. Send a prompt.")
        await self._get_ready()
        for call in tasks.open_tasks(self.conversation):
            if why := tasks.why_out_of_reach(call, self.ports.servers):
                if not prompt:
                    way_out = "Mend that and resume, or send a prompt to go on without its result."
                    return RunEnded("failed", f"A call is still open as a task. {why} {way_out}")
                close_calls([call], self.conversation, "its server went out of reach", self.emit)
        gate = self._gate(self.budget)
        agent = Agent(
            conversation=self.conversation, requester=self._requester, gate=gate, emit=self.emit, queue=self.queue
        )
        end = await agent.run(self.options)
        await self.journal.flush()
        return end

    async def _compact(self, focus: str) -> RunEnded:
        self._start_run()
        if self.conversation.open_calls or not self.conversation.messages:
            return RunEnded("failed", "There is nothing to compact yet.")
        await self._get_ready()
        await self._requester.compact(self.options, Cause.ASKED, focus)
        return RunEnded("answered")

    def _start_run(self) -> None:
        if self.options.hiding.on and not self.hiding:  # The settings were reloaded.
            self._begin_hiding(())
        self.emit(RunStarted(self.options.model.name, self.options.model.effort, self.launch))
        if self.hiding:
            self.hiding.values.follow(self.options.hiding)

    async def _get_ready(self) -> None:
        """Waits for the model and the servers, and tells the person what will not work as they may expect."""
        ports, name = self.ports, self.options.model.name
        info = await ports.model.describe(name)
        self.window = info.window
        # A call that is taken up again needs its server, however slow that is.
        patience = None if self.conversation.open_calls else ports.patience
        await ports.servers.settle(0 if self._settled else patience)
        self._settled = True
        notices = self.warnings()
        if not info.priced:
            notices.append(f"{name} has no known price, so the dollar limit cannot hold. Set one under [prices].")
        for text in notices:
            if text not in self._told:
                self._told.add(text)
                self.emit(Noticed(text))
        for mistake in ports.mistakes():
            if mistake.unsafe:  # At every prompt, until it is mended.
                self.emit(Noticed(f"{mistake} Until you mend it, it does not hold, and those calls ask.", "error"))

    def _gate(self, budget: Budget) -> Gate:
        run = Run(
            ports=self.ports,
            options=self.options,
            journal=self.journal,
            conversation=self.conversation,
            provenance=self._provenance,
            hidden=self.hiding.values if self.hiding else None,
            budget=budget,
            emit=self.emit,
        )
        return Gate(run, BUILT_INS)


def _explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TurnstileError):
        return str(error)
    logging.getLogger(__name__).error("A run failed", exc_info=error)
    return f"Turnstile hit a fault of its own ({type(error).__name__}). The conversation is saved; the log has details."
