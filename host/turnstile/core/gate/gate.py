"""The one way by which a call reaches a server or a built-in tool."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from turnstile.base import background
from turnstile.base.account import account_name
from turnstile.base.wire import Json, text_block, text_of
from turnstile.core.calls import Call, value_id
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProgressed,
    CallProposed,
    CallStarted,
    CallWaiting,
    Event,
    TaskStarted,
)
from turnstile.core.gate import guard, refusals
from turnstile.core.gate.asking import ask
from turnstile.core.gate.closing import close_children
from turnstile.core.gate.evidence import EarlierText
from turnstile.core.gate.judge import Judge
from turnstile.core.gate.policy import Verdict
from turnstile.core.gate.proposal import Proposal
from turnstile.core.gate.turn import Line, Passing, Turn
from turnstile.core.gate.waiting import what_changed
from turnstile.core.run import Run
from turnstile.core.tools.tool import HOST, Result, Route, TaskHandle, Tool
from turnstile.privacy.secrets import SECRET

MOST_CALLS_TO_A_SERVER = 32
"""At one time."""


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """What a built-in tool gets when the gate lets a call to it through."""

    call: Call
    arguments: Json
    turn: Turn
    gate: Gate


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """A tool that Turnstile runs itself."""

    tool: Tool
    run: Callable[[Invocation], Awaitable[Result | None]]
    """A resumable one returns None when it has to stop for an answer or a limit."""
    resumable: bool = False
    runs_alone: bool = False
    """It stands in line like a write, since it may make some."""
    must_ask: Callable[[Json], str] = lambda _: ""
    """Why a call with these arguments needs the person, whatever the rules and the mode allow."""
    replaced: Callable[[Run, Json], dict[str, EarlierText]] | None = None
    """What such a call would replace, by argument."""


class Gate:
    """Checks, judges, asks about, records and sends every call, whoever proposes it."""

    def __init__(self, run: Run, built_ins: Iterable[BuiltIn]) -> None:
        self.run = run
        self._ports = run.ports
        self._judge = Judge(run)
        self._built_ins = {(HOST, built_in.tool.name): built_in for built_in in built_ins}
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(MOST_CALLS_TO_A_SERVER))

    async def submit(self, calls: Sequence[Call], turn: Turn) -> None:
        """Takes each call as far as it can go. One stays open if it, or one ahead of it, needs an answer or time."""
        if self.run.hidden:
            await self.run.hidden.catch_up()
        # All are judged first, so that an "always" for one call does not answer the others of its turn.
        judged: dict[str, tuple[Proposal, Verdict]] = {}
        async for call in background.paced(calls):
            if not call.task and (proposal := self._propose(call, turn)):
                judged[call.id] = (proposal, self._judge.verdict(proposal))
        line = Line()
        async with asyncio.TaskGroup() as group:
            async for call in background.paced(calls):
                if call.task:
                    line.join(group.create_task(self._rejoin(call, turn)), alone=call.may_have_changed_data)
                elif call.id in judged:
                    proposal, verdict = judged[call.id]
                    alone = self._runs_alone(proposal.tool)
                    passing = group.create_task(self._pass(proposal, verdict, line.ahead(alone=alone)))
                    line.join(passing, alone=alone)
        await self.run.journal.flush()

    def _propose(self, call: Call, turn: Turn) -> Proposal | None:
        """None if the call is finished at once, with what Claude has to fix."""
        name, shown = call.use["name"], call.proposal
        route = Route.of(name, turn.routes)
        entry = self._ports.catalog.snapshot().entries.get((route.server, route.tool))
        if not entry and shown and (obstacle := self._obstacle(shown.server)):
            stand_in = Tool(shown.server, shown.tool, "", {})
            return Proposal(call=call, turn=turn, tool=stand_in, arguments=shown.arguments, obstacle=obstacle)
        if not entry or not turn.offered(entry.tool):
            self._emit(call, CallProposed(call.id, route.server, route.tool, call.use["input"]))
            self._finish(call, turn, refusals.unknown_tool(name, turn.routes))
            return None

        tool, arguments = entry.tool, entry.converted.restore(call.use["input"])
        proposed = _proposed(call, tool, arguments)
        changed = what_changed(shown, proposed) if shown else ""
        if changed and not call.waiting:  # First, so that no crash can leave an old answer on the new call.
            self._emit(call, CallWaiting(call.id, changed))
        self._emit(call, proposed)
        if invalid := self._unknown_placeholders(arguments, turn) or refusals.invalid_input(tool, arguments):
            self._finish(call, turn, invalid)
            return None
        evidence = None if tool.harmless else guard.examine(self.run.provenance, tool, arguments, arguments)
        built_in = self._built_ins.get((route.server, route.tool))
        return Proposal(
            call=call,
            turn=turn,
            tool=tool,
            arguments=arguments,
            evidence=evidence,
            changed=changed,
            must_ask=built_in.must_ask(arguments) if built_in else "",
            replaced=partial(built_in.replaced, self.run) if built_in and built_in.replaced else None,
        )

    async def _pass(self, proposal: Proposal, verdict: Verdict, ahead: list[Passing]) -> bool:
        """Whether the call and those ahead of it have finished."""
        call = proposal.call
        answered = call.decision if call.decision and call.decision.by == "person" else None
        if answered and answered.allowed and proposal.obstacle:
            answered = None
        decision = answered or await self._decide(proposal, verdict)
        if decision and not decision.allowed:
            self._finish(call, proposal.turn, refusals.denial(decision))
        if not decision or not all([await passing for passing in ahead]):
            return False
        if call.finish:
            return True
        if ahead and decision.by != "person":  # Its grant may have been revoked meanwhile, or the mode changed.
            verdict = self._judge.verdict(proposal)
            if verdict.action == "ask":
                return await self._pass(proposal, verdict, [])
        if decision.edited is None:
            return await self._send(proposal) is not None
        return (
            await self._send(replace(proposal, arguments=decision.edited), refusals.edit_note(decision.edited))
            is not None
        )

    async def _decide(self, proposal: Proposal, verdict: Verdict) -> CallDecided | None:
        """None if the call goes on waiting."""
        if verdict.action == "ask":
            return await ask(self.run, proposal, verdict, partial(self._emit, proposal.call))
        sources = proposal.evidence.sources_as_json() if proposal.evidence else []
        allowed = verdict.action == "allow"
        decision = CallDecided(proposal.call.id, allowed=allowed, by=verdict.by, who=verdict.why, sources=sources)
        self._emit(proposal.call, decision)
        return decision

    async def _send(self, proposal: Proposal, note: str = "") -> Result | None:
        """None if the call stays open: the time is up, or it is a subagent or a program that had to stop."""
        call, tool = proposal.call, proposal.tool
        built_in = self._built_ins.get((tool.server, tool.name))
        # A subagent holds its slot while its own calls need theirs, so each built-in tool has slots of its own.
        async with self._slots[tool.id if built_in else tool.server]:
            if self.run.budget.out_of_time():
                return None
            started = time.monotonic()
            result = self._last_check(proposal)
            if not result:
                await self._record_start(proposal, resumable=bool(built_in and built_in.resumable))
                result = await self._forward(proposal, built_in)
        if result:
            self._finish(call, proposal.turn, result, note=note, seconds=time.monotonic() - started)
        return result

    def _last_check(self, proposal: Proposal) -> Result | None:
        """The arguments may have been edited, and the mode, the rules or the tool changed while the call waited."""
        call = proposal.call
        tool = proposal.tool
        arguments = proposal.arguments
        is_checked = call.proposal is not None and call.proposal.arguments is arguments
        if not is_checked and (invalid := refusals.invalid_input(tool, arguments)):
            return invalid
        if refusal := self._ports.policy.refusal(tool, arguments):
            decision = CallDecided(call.id, allowed=False, by=refusal.by, who=refusal.why)
            self._emit(call, decision)
            return refusals.denial(decision)
        if self._ports.catalog.snapshot().tools.get((tool.server, tool.name)) != tool:
            return refusals.TOOL_CHANGED
        return None

    async def _record_start(self, proposal: Proposal, *, resumable: bool) -> None:
        """Nothing is sent before it is on record."""
        call = proposal.call
        self._emit(call, CallStarted(call.id, read_only=proposal.tool.read_only, resumable=resumable))
        try:
            await self.run.journal.flush()
        except BaseException:
            self._finish(call, proposal.turn, Result.of("Not started: it could not be put on record.", "not_started"))
            raise

    async def _forward(self, proposal: Proposal, built_in: BuiltIn | None) -> Result | None:
        call = proposal.call
        if built_in:
            return await built_in.run(
                Invocation(call=call, arguments=proposal.arguments, turn=proposal.turn, gate=self)
            )

        def save_handle(task: TaskHandle) -> None:
            self._emit(call, TaskStarted(call.id, task.id, task.session))

        # No later run takes up a call of the person's own.
        on_task = None if proposal.turn.proposer == "person" else save_handle
        return await self._ports.servers.call(
            proposal.tool, proposal.arguments, partial(self._progressed, call), on_task
        )

    def _finish(self, call: Call, turn: Turn, result: Result, *, note: str = "", seconds: float = 0.0) -> None:
        content, stored = result.content, False
        if result.outcome != "done":
            content = [*content, *close_children(call, self.run.conversation, "its caller stopped", self.run.emit)]
        elif (value := result.for_programs()) != text_of(content) or note:
            self.run.journal.store_result(value_id(call.id), value)
        if result.outcome not in ("denied", "not_started"):
            content, stored = turn.results.fit(call.id, content)
        if note:
            content = [text_block(note), *content]
        lost_secrets = result.outcome != "not_started" and SECRET in text_of(content)
        finish = CallFinished(
            call.id, result.outcome, content, seconds=seconds, stored=stored, lost_secrets=lost_secrets
        )
        self._emit(call, finish)

    async def submit_own(self, call: Call, tool: Tool, turn: Turn) -> Result:
        """A call that the person makes needs no approval, but refusals hold."""
        proposal = Proposal(call=call, turn=turn, tool=tool, arguments=call.use["input"])
        self._emit(call, _proposed(call, tool, proposal.arguments))
        self._emit(call, CallDecided(call.id, allowed=True, by="direct", who=account_name()))
        result = await self._send(proposal)
        await self.run.journal.flush()
        return result or Result.of("Not started: the time limit was reached.", "not_started")

    async def _rejoin(self, call: Call, turn: Turn) -> bool:
        """For a call that passed the gate in an earlier run, and that its server has gone on with as a task."""
        assert call.proposal and call.start and call.task
        server, tool = call.proposal.server, call.proposal.tool
        self._emit(call, replace(call.proposal, at=time.time()))
        self._emit(call, TaskStarted(call.id, call.task.id, call.task.session))
        result = await self._ports.servers.rejoin(server, tool, call.task, partial(self._progressed, call))
        self._finish(call, turn, result, note=refusals.edit_note(call.edited), seconds=time.time() - call.start.at)
        return True

    def _unknown_placeholders(self, arguments: Json, turn: Turn) -> Result | None:
        """A program's arguments are data, in which anything may look like one."""
        unknown = self.run.hidden.unknown_in(arguments) if self.run.hidden and turn.proposer != "program" else []
        return refusals.unknown_placeholders(unknown) if unknown else None

    def _progressed(self, call: Call, done: float, total: float | None, message: str | None) -> None:
        self._emit(call, CallProgressed(call.id, done, total, message))

    def _runs_alone(self, tool: Tool) -> bool:
        built_in = self._built_ins.get((tool.server, tool.name))
        return not tool.read_only or bool(built_in and built_in.runs_alone)

    def _obstacle(self, server: str) -> str:
        info = next((info for info in self._ports.servers.infos() if info.name == server), None)
        if not info:
            return "" if server == HOST else f"There is no server {server} in this configuration."
        return info.why_not_running

    def _emit(self, call: Call, event: Event) -> None:
        self.run.emit(replace(event, parent=call.parent) if call.parent else event)


def _proposed(call: Call, tool: Tool, arguments: Json) -> CallProposed:
    return CallProposed(
        call_id=call.id,
        server=tool.server,
        tool=tool.name,
        arguments=arguments,
        read_only=tool.read_only,
        fingerprint=tool.fingerprint,
        setup=tool.setup,
    )
