"""The agent loop. One serves the interface, `-p`, resumed jobs and subagents."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from turnstile.base.wire import dumps, text_of
from turnstile.core.context import structured_output
from turnstile.core.context.compaction import Cause
from turnstile.core.context.large_results import ResultBudget
from turnstile.core.context.requester import Requester
from turnstile.core.conversation import Conversation
from turnstile.core.events import AnswerRejected, Emit, Noticed, PromptSent, ReplyReceived, RunEnded
from turnstile.core.gate.closing import close_open_calls
from turnstile.core.gate.gate import Gate
from turnstile.core.gate.turn import Turn
from turnstile.core.gate.waiting import LEFT_WAITING
from turnstile.core.options import Options
from turnstile.core.ports import ModelUnavailable
from turnstile.core.tools.tool import Tool

NUDGE = "Your last reply was empty. Go on with the work, or give the user your answer."
FAILURES = {
    "max_tokens": "The reply was cut off twice at the output limit. Ask for less, or raise model.max_tokens.",
    "model_context_window_exceeded": "The reply was cut off by a full context window. Start a new conversation.",
    "schema_enforcement_failed": "Claude could not produce input that fits a tool's schema. Try again or rephrase.",
    "tool_use": "The reply announced a call but held none. Try again.",
}


@dataclass(kw_only=True)
class Agent:
    """Asks the model and takes its calls to the gate, in turn, until there is an answer or a reason to stop."""

    conversation: Conversation
    requester: Requester
    gate: Gate
    emit: Emit
    offered: Callable[[Tool], bool] = lambda _: True
    queue: list[PromptSent] = field(default_factory=list)
    turns: int = 0
    rejected_answers: int = 0

    async def run(self, options: Options) -> RunEnded:
        conversation, budget = self.conversation, self.gate.run.budget
        attempt = options
        retried = set[str]()
        rounds = deque[int](maxlen=2 * options.limits.repeats)
        while True:
            if conversation.open_calls:
                await self.gate.submit(conversation.open_calls, await self._turn(options))
                if conversation.waiting_calls:
                    return LEFT_WAITING
                if conversation.open_calls and budget.stop:
                    return budget.stop
                rounds.append(_signature(conversation))
                if rounds.count(rounds[-1]) >= options.limits.repeats:
                    text = (
                        f"Stopped: the same calls got the same results {options.limits.repeats} times (limits.repeats)."
                    )
                    return RunEnded("limit", text, "tool_use", limit="repeats")
            try:
                reply = await self._ask(attempt)
            except ModelUnavailable as error:
                if not options.model.fallback:
                    raise
                attempt = options = self._fall_back(options, options.model.fallback, str(error))
                continue
            if isinstance(reply, RunEnded):
                return reply
            reason = reply.stop_reason or ""
            if reason != "tool_use":
                close_open_calls(conversation, f"the reply ended with {reason}", self.emit)
            empty = not text_of(reply.content).strip()
            match reason:
                case "end_turn" | "stop_sequence" if empty and "empty" not in retried:
                    self.emit(Noticed("The reply was empty. Asking once more."))
                    self.emit(AnswerRejected(NUDGE))
                    retried.add("empty")
                case "end_turn" | "stop_sequence" if empty:
                    return RunEnded("failed", "The reply was empty twice. Try again, or with another model.", reason)
                case "end_turn" | "stop_sequence" if not (self.queue or conversation.unsent_prompts):
                    if end := self._answered(reply):
                        return end
                case "end_turn" | "stop_sequence" | "pause_turn":
                    attempt, retried = options, set()
                case "tool_use" if conversation.open_calls:
                    attempt, retried = options, set()
                case "max_tokens" if reason not in retried:
                    self.emit(Noticed("The reply was cut off at the output limit. Trying again with a higher one."))
                    attempt = replace(options, model=replace(options.model, max_tokens=2 * options.model.max_tokens))
                    retried.add(reason)
                case "model_context_window_exceeded" if reason not in retried and await self.requester.compact(
                    options, Cause.OVERFLOW
                ):
                    retried.add(reason)
                case "refusal" if fallback := options.model.fallback:
                    attempt = options = self._fall_back(options, fallback, _refusal(reply))
                case "refusal":
                    self.requester.withdraw_refused()
                    return RunEnded("refused", _refusal(reply), reason)
                case _:
                    unknown = f"The reply ended for an unknown reason ({reason}) and was not used."
                    return RunEnded("failed", FAILURES.get(reason, unknown), reason)

    async def _ask(self, options: Options) -> ReplyReceived | RunEnded:
        """The next reply, or the limit that forbids it."""
        run, model = self.gate.run, options.model
        most = {"cache_creation_input_tokens": self.conversation.context_tokens(), "output_tokens": model.max_tokens}
        async with run.budget.reserve(run.ports.model.cost(model.name, most) or 0.0, sum(most.values())):
            if stop := run.budget.exhausted(self.turns):
                return stop
            while self.queue:
                self.emit(replace(self.queue.pop(0), at=time.time()))
            self.turns += 1
            return await self.requester.ask(options)

    def _answered(self, reply: ReplyReceived) -> RunEnded | None:
        """None if the answer does not fit its schema and Claude gets another try."""
        text, schema = text_of(reply.content, ""), self.conversation.schema
        if schema is None:
            return RunEnded("answered", text, reply.stop_reason)
        output = structured_output.read(text, schema)
        if not output.problems:
            return RunEnded("answered", dumps(output.value), reply.stop_reason, structured=True)
        self.rejected_answers += 1
        if self.rejected_answers == structured_output.MOST_TRIES:
            return RunEnded("invalid_output", output.failure, reply.stop_reason)
        self.emit(AnswerRejected(output.correction))
        return None

    def _fall_back(self, options: Options, fallback: str, cause: str) -> Options:
        self.emit(Noticed(f"{cause} Asking {fallback} instead."))
        return replace(options, model=replace(options.model, name=fallback, fallback=None))

    async def _turn(self, options: Options) -> Turn:
        run = self.gate.run
        info = await run.ports.model.describe(options.model.name)
        return Turn(
            proposer="subagent" if self.conversation.parent else "claude",
            routes=self.conversation.routes,
            offered=self.offered,
            results=ResultBudget(options.context, info.window, run.journal, self.conversation.count.bytes_per_token),
        )


def _refusal(reply: ReplyReceived) -> str:
    details = reply.stop_details or {}
    category = f" ({details['category']})" if details.get("category") else ""
    return f"{reply.model} declined the request{category}. {details.get('explanation') or ''}".strip()


def _signature(conversation: Conversation) -> int:
    """Equal for rounds with the same calls and results. A preview names its call, so that id is left out."""
    return hash(
        tuple(
            dumps([call.use["name"], call.use["input"], call.finish and call.finish.content]).replace(call.id, "")
            for call in conversation.calls.values()
        )
    )
