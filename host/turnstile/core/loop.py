"""The agent loop. One serves the interface, `-p`, resumed jobs and subagents."""

import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from turnstile.base.wire import dumps, text_of
from turnstile.core.context.large_results import ResultBudget
from turnstile.core.context.requester import Requester
from turnstile.core.conversation import Conversation
from turnstile.core.events import Emit, Noticed, PromptSent, PromptWithdrawn, ReplyReceived, RunEnded
from turnstile.core.gate.gate import Gate, close_open_calls
from turnstile.core.options import Options
from turnstile.core.spend import Budget

FAILURES = {
    "max_tokens": "The reply was cut off twice at the output limit. Ask for less, or raise model.max_tokens.",
    "model_context_window_exceeded": "The reply was cut off by a full context window. Start a new conversation.",
    "schema_enforcement_failed": "Claude could not produce input that fits a tool's schema. Try again or rephrase.",
    "tool_use": "The reply announced a call but held none. Try again.",
}


@dataclass
class Agent:
    conversation: Conversation
    requester: Requester
    gate: Gate
    budget: Budget
    result_budget: Callable[[str], Awaitable[ResultBudget]]
    emit: Emit
    queue: list[PromptSent] = field(default_factory=list)

    async def run(self, options: Options) -> RunEnded:
        conversation, attempt, retried = self.conversation, options, set[str]()
        rounds = deque[int](maxlen=2 * options.limits.repeats)
        while True:
            if conversation.open_calls:
                await self.gate.run(conversation, await self.result_budget(options.model.name))
                if conversation.open_calls:
                    return RunEnded("waiting", "A call waits for approval.", "tool_use")
                rounds.append(_signature(conversation))
                if rounds.count(rounds[-1]) >= options.limits.repeats:
                    text = (
                        f"Stopped: the same calls got the same results {options.limits.repeats} times (limits.repeats)."
                    )
                    return RunEnded("limit", text, "tool_use", limit="repeats")
            if stop := self.budget.exhausted():
                return stop
            while self.queue:
                self.emit(replace(self.queue.pop(0), at=time.time()))

            reply = await self.requester.ask(attempt)
            reason = reply.stop_reason or ""
            if reason != "tool_use":
                close_open_calls(conversation, f"the reply ended with {reason}", self.emit)
            match reason:
                case "end_turn" | "stop_sequence" if not (self.queue or conversation.unsent_prompt):
                    return RunEnded("answered", text_of(reply.content, ""), reason)
                case "end_turn" | "stop_sequence" | "pause_turn":
                    attempt, retried = options, set()
                case "tool_use" if conversation.open_calls:
                    attempt, retried = options, set()
                case "max_tokens" if reason not in retried:
                    self.emit(Noticed("The reply was cut off at the output limit. Trying again with a higher one."))
                    attempt = replace(options, model=replace(options.model, max_tokens=2 * options.model.max_tokens))
                    retried.add(reason)
                case "model_context_window_exceeded" if reason not in retried and await self.requester.compact(
                    options, fits=False
                ):
                    retried.add(reason)
                case "refusal" if fallback := options.model.fallback:
                    self.emit(Noticed(f"{_refusal(reply)} Asking {fallback} instead."))
                    attempt = options = replace(options, model=replace(options.model, name=fallback, fallback=None))
                case "refusal":
                    self.emit(PromptWithdrawn())
                    return RunEnded("refused", _refusal(reply), reason)
                case _:
                    unknown = f"The reply ended for an unknown reason ({reason}) and was not used."
                    return RunEnded("failed", FAILURES.get(reason, unknown), reason)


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
