"""The one way by which a call reaches a server."""

import asyncio
import difflib
import getpass
import os
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from turnstile.base.clock import WorkClock
from turnstile.base.wire import INVALID_JSON, Json, dumps, shorten, text_block
from turnstile.core.context.large_results import ResultBudget
from turnstile.core.conversation import Call, Conversation
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallStarted, CallWaiting, Emit
from turnstile.core.gate.policy import Policy, Verdict
from turnstile.core.ports import ApprovalRequest, Approve
from turnstile.core.tools.catalog import Catalog
from turnstile.core.tools.tool import Result, Tool
from turnstile.schema.validation import problems

Forward = Callable[[str, Tool, Json, ResultBudget, Emit], Awaitable[Result]]
Passing = asyncio.Task[bool]


@dataclass(frozen=True)
class Gate:
    conversation_id: str
    policy: Policy
    catalog: Catalog
    approve: Approve
    forward: Forward
    clock: WorkClock
    emit: Emit
    delegated: bool = False

    async def run(self, conversation: Conversation, result_budget: ResultBudget) -> None:
        """Takes each open call as far as it can go. Reads run together; a write has the servers to itself."""
        every: list[Passing] = []
        writes: list[Passing] = []
        async with asyncio.TaskGroup() as group:
            for call in conversation.open_calls:
                if proposed := self._propose(call, conversation.routes):
                    tool, arguments = proposed
                    # Judged now, so that an "always" for one call does not answer the others of its turn.
                    verdict = self.policy.judge(tool, arguments, self.conversation_id)
                    earlier = list(writes if tool.read_only else every)
                    every.append(group.create_task(self._pass(call, tool, arguments, verdict, earlier, result_budget)))
                    if not tool.read_only:
                        writes.append(every[-1])

    async def run_direct(self, call_id: str, tool: Tool, arguments: Json, result_budget: ResultBudget) -> Result:
        """A call that the person makes needs no approval, but refusals hold."""
        self.emit(CallProposed(call_id, tool.server, tool.name, arguments, tool.read_only, tool.fingerprint))
        self.emit(CallDecided(call_id, True, "direct", _user()))
        return await self._send(call_id, tool, arguments, result_budget)

    def _propose(self, call: Call, routes: dict[str, list[str]]) -> tuple[Tool, Json] | None:
        name, given = call.use["name"], call.use["input"]
        server, tool_name, _ = routes.get(name, ("", name, ""))
        entry = self.catalog.snapshot().entries.get((server, tool_name))
        if not entry or (self.delegated and not entry.tool.read_only):
            self.emit(CallProposed(call.id, server, tool_name, given))
            self._finish(call.id, _unknown_tool(name, routes))
            return None
        tool, arguments = entry.tool, entry.converted.restore(given)
        self.emit(CallProposed(call.id, server, tool_name, arguments, tool.read_only, tool.fingerprint))
        if invalid := _invalid(tool, arguments):
            self._finish(call.id, invalid)
            return None
        return tool, arguments

    async def _pass(
        self,
        call: Call,
        tool: Tool,
        arguments: Json,
        verdict: Verdict,
        earlier: list[Passing],
        result_budget: ResultBudget,
    ) -> bool:
        """False if the call has to wait for an answer, its own or an earlier call's."""
        answered = call.decision if call.decision and call.decision.by == "person" else None
        decision = answered or await self._decide(call, tool, arguments, verdict)
        if not decision:
            return False
        if not decision.allowed:
            self._finish(call.id, _denial(decision))
            return True
        for task in earlier:
            if not await task:
                return False
        if earlier and decision.by != "person":  # Its grant may have been revoked meanwhile, or the mode changed.
            verdict = self.policy.judge(tool, arguments, self.conversation_id)
            if verdict.action == "ask":
                return await self._pass(call, tool, arguments, verdict, [], result_budget)
        if decision.edited is None:
            await self._send(call.id, tool, arguments, result_budget)
        else:
            note = f"[The user edited this call's arguments to: {shorten(dumps(decision.edited), 20_000)}]"
            await self._send(call.id, tool, decision.edited, result_budget, note)
        return True

    async def _decide(self, call: Call, tool: Tool, arguments: Json, verdict: Verdict) -> CallDecided | None:
        if verdict.action == "allow" and call.waiting:
            verdict = Verdict("ask", verdict.by, "was waiting for an answer")
        if verdict.action != "ask":
            self.emit(decision := CallDecided(call.id, verdict.action == "allow", verdict.by, verdict.why))
            return decision

        self.emit(CallWaiting(call.id, verdict.why))
        asked, why = time.monotonic(), verdict.why
        request = ApprovalRequest(call.id, tool, arguments, why, verdict.grantable, verdict.lapsed, self.delegated)
        with self.clock.paused():
            answer = await self.approve(request)
        if not answer:
            return None
        edited = answer.edited if answer.edited is not None and dumps(answer.edited) != dumps(arguments) else None
        waited = time.monotonic() - asked
        self.emit(decision := CallDecided(call.id, answer.allowed, "person", _user(), answer.reason, edited, waited))
        for grant in answer.grants:
            self.policy.grants.add(grant)
        return decision

    async def _send(
        self, call_id: str, tool: Tool, arguments: Json, result_budget: ResultBudget, note: str = ""
    ) -> Result:
        seconds, stored = 0.0, False
        if result := self._last_check(call_id, tool, arguments):
            content = result.content
        else:
            self.emit(CallStarted(call_id, tool.read_only))
            started = time.monotonic()
            result = await self.forward(call_id, tool, arguments, result_budget, self.emit)
            seconds = time.monotonic() - started
            content, stored = result_budget.fit(call_id, result.content)
        self.emit(
            CallFinished(call_id, result.outcome, [text_block(note), *content] if note else content, seconds, stored)
        )
        return result

    def _last_check(self, call_id: str, tool: Tool, arguments: Json) -> Result | None:
        """The arguments may have been edited, and the mode, the rules or the tool changed while the call waited."""
        if invalid := _invalid(tool, arguments):
            return invalid
        if refusal := self.policy.refusal(tool, arguments):
            self.emit(decision := CallDecided(call_id, False, refusal.by, refusal.why))
            return _denial(decision)
        if self.catalog.snapshot().tools.get((tool.server, tool.name)) != tool:
            return Result.of("Not run: the tool changed or went away while the call waited.", "not_started")
        return None

    def _finish(self, call_id: str, result: Result) -> None:
        self.emit(CallFinished(call_id, result.outcome, result.content))


def close_open_calls(conversation: Conversation, cause: str, emit: Emit, *, only_started: bool = False) -> None:
    """Gives each open call an honest result, without sending anything."""
    for call in conversation.open_calls:
        if call.start and not call.start.read_only:
            text = f"Outcome unknown: {cause} after this call was sent. It may have taken effect. "
            result = Result.of(text + "Check with a read or ask the user; do not simply repeat it.", "unknown")
        elif call.start:
            result = Result.of(f"No result: {cause} while this read was running. It changed nothing.", "unknown")
        elif only_started:
            continue
        else:
            result = Result.of(f"Not started: {cause} before this call was sent.", "not_started")
        if not call.proposal:
            server, tool, _ = conversation.routes.get(call.use["name"], ("", call.use["name"], ""))
            emit(CallProposed(call.id, server, tool, call.use["input"]))
        emit(CallFinished(call.id, result.outcome, result.content))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"uid {os.getuid()}"


def _unknown_tool(name: str, routes: dict[str, list[str]]) -> Result:
    if name in routes:
        return Result.of(f"{name} is not available now: its server is off or no longer offers it.", "not_started")
    close = difflib.get_close_matches(name, routes, n=3, cutoff=0.4)
    advice = f"Did you mean {' or '.join(close)}?" if close else "Use one of the tools that you were given."
    return Result.of(f"There is no tool named {name}. {advice}", "not_started")


def _invalid(tool: Tool, arguments: Json) -> Result | None:
    found = [("", "the input is not a JSON object")] if INVALID_JSON in arguments else problems(tool.schema, arguments)
    lines = [f"- {path}: {message}" if path else f"- {message}" for path, message in found]
    return (
        Result.of("\n".join(["Not run: invalid input. Fix this and call again:", *lines]), "not_started")
        if lines
        else None
    )


def _denial(decision: CallDecided) -> Result:
    if decision.by != "person":
        return Result.of(f"Denied by the user's settings ({decision.who}). Do not retry or work around it.", "denied")
    advice = f"Their reason: {decision.reason}" if decision.reason.strip() else "Do not retry it unless they ask."
    return Result.of(f"The user denied this call. {advice}", "denied")
