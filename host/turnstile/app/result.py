"""A run's result as scripts read it: from -p, from a batch and in a hook."""

from collections.abc import Sequence

from turnstile.app.waiting import WaitingCall, call_json
from turnstile.base.wire import Json
from turnstile.core.events import CallFinished, CallProposed, Event, RunEnded, RunStarted
from turnstile.core.gate.waiting import LEFT_WAITING, approve_id
from turnstile.core.spend import TOKEN_KINDS

SUBTYPES = {
    "answered": "success",
    "failed": "error_during_execution",
    "waiting": "error_approval_required",
    "invalid_output": "error_max_structured_output_retries",
}
LIMIT_SUBTYPES = {"usd": "error_max_budget_usd", "tokens": "error_max_total_tokens", "seconds": "error_timeout"}
UNFINISHED = RunEnded("interrupted", "It has not come to an end.")


class LastRun:
    """How a conversation's last run went, folded from its events."""

    def __init__(self) -> None:
        self.end: RunEnded | None = None
        """None while it runs, and if it was killed."""
        self.denied: list[CallProposed] = []
        self.unknown_writes: list[CallProposed] = []
        """Of all its runs, since a later one does not find out whether they took effect."""
        self._open: dict[str, CallProposed] = {}

    def apply(self, event: Event) -> None:
        match event:
            case RunStarted():
                self.end = None
                self.denied = []
            case RunEnded():
                self.end = event
            case CallProposed():
                self._open[event.call_id] = event
            case CallFinished() if call := self._open.pop(event.call_id, None):
                if event.outcome == "denied":
                    self.denied.append(call)
                elif event.outcome == "unknown" and not call.read_only:
                    self.unknown_writes.append(call)

    def ending(self, *, waits: bool) -> RunEnded:
        """Its end, or how things stand without one. A job whose calls wait is waiting, whatever stopped the run."""
        if waits:
            return self.end if self.end and self.end.status == "waiting" else LEFT_WAITING
        return self.end or UNFINISHED


def result_json(
    end: RunEnded,
    conversation: str | None = None,
    *,
    denied: Sequence[CallProposed] = (),
    waiting: Sequence[WaitingCall] = (),
) -> Json:
    limit = end.limit and LIMIT_SUBTYPES.get(end.limit, f"error_max_{end.limit}")
    result = {
        "type": "result",
        "subtype": limit or SUBTYPES.get(end.status, f"error_{end.status}"),
        "is_error": end.status != "answered",
        "result": end.text,
        "session_id": conversation,
        "num_turns": end.turns,
        "duration_ms": round(end.seconds * 1000),
        "stop_reason": end.stop_reason,
        "total_cost_usd": end.cost,
        "usage": dict.fromkeys(TOKEN_KINDS, 0) | end.usage,
        "permission_denials": list(map(call_json, denied)),
        "pending_calls": [call.to_json() for call in waiting],
    }
    if end.structured:
        result["structured_output"] = end.structured_output
    if conversation and waiting:
        result["approve_id"] = approve_id(conversation, [call.proposal for call in waiting])
    return result
