"""What a job prints: results on stdout, everything else on stderr."""

import json
import sys
from collections.abc import Sequence

from turnstile.app.flags import Flags
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json, dumps, shorten
from turnstile.cli.flags import resume_command
from turnstile.core.events import (
    CallFinished,
    CallProposed,
    ContextCompacted,
    Event,
    Noticed,
    RequestRetried,
    RunEnded,
    Status,
)
from turnstile.core.spend import TOKEN_KINDS
from turnstile.render.safe import exact, one_line, visible

EXIT_STATUS: dict[Status, int] = {
    "answered": 0,
    "failed": 1,
    "refused": 1,
    "limit": 3,
    "waiting": 4,
    "interrupted": 130,
}
SUBTYPES = {"answered": "success", "failed": "error_during_execution", "waiting": "error_approval_required"}
LIMIT_SUBTYPES = {"usd": "error_max_budget_usd", "tokens": "error_max_total_tokens", "seconds": "error_timeout"}


def tell(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)


def print_json(value: object, indent: int | None = None) -> None:
    """In ASCII, so that no control character reaches a terminal."""
    print(json.dumps(value, indent=indent), flush=True)


def report_failure(error: TurnstileError, output_format: str) -> int:
    tell(f"turnstile: {error}")
    if output_format != "text":
        result = _result(RunEnded("failed", str(error)), None, [], [])
        print_json(result | ({"subtype": "error_usage"} if isinstance(error, UsageError) else {}))
    return error.exit_status


class Report:
    """Prints a job's progress while it runs, and its result at the end."""

    def __init__(self, flags: Flags, output_format: str) -> None:
        self._flags = flags
        self._format = output_format
        self._progress = sys.stderr.isatty()
        self._open_calls: dict[str, CallProposed] = {}
        self._denied: list[CallProposed] = []

    def listen(self, event: Event) -> None:
        if self._format == "stream-json":
            print_json(event.to_json())
        match event:
            case Noticed():
                tell(event.text)
            case RequestRetried():
                tell(f"{event.reason}. Try {event.attempt} of {event.attempts} in {event.delay:.1f} s.")
            case ContextCompacted() if self._progress:
                tell(f"Compacted the conversation at {event.tokens_before:,} tokens.")
            case CallProposed():
                self._open_calls[event.call_id] = event
            case CallFinished() if call := self._open_calls.pop(event.call_id, None):
                if event.outcome == "denied":
                    self._denied.append(call)
                if self._progress or event.outcome in ("denied", "unknown"):
                    outcome = {"unknown": "outcome unknown"}.get(event.outcome, event.outcome.replace("_", " "))
                    glimpse = shorten(dumps(call.arguments), 60)
                    tell(f"{'  ' if call.parent else ''}{one_line(f'{call.server}.{call.tool} {glimpse}')}: {outcome}")

    def finish(self, end: RunEnded, conversation: str | None, waiting: Sequence[CallProposed] = ()) -> int:
        if self._format != "text":
            print_json(_result(end, conversation, self._denied, waiting))
        elif end.status == "answered":
            print(visible(end.text), flush=True)
        if end.status == "waiting":
            tell(_how_to_answer(conversation or "", waiting))
        elif end.status != "answered":
            tell(f"turnstile: {end.text}")
        if conversation and end.status != "waiting" and (self._progress or end.status == "limit"):
            from turnstile.render.figures import dollars

            tell(f"Cost: {dollars(end.cost)}. To go on: {resume_command(self._flags, conversation)}")
        return EXIT_STATUS[end.status]


def _result(
    end: RunEnded, conversation: str | None, denied: Sequence[CallProposed], waiting: Sequence[CallProposed]
) -> Json:
    limit = end.limit and LIMIT_SUBTYPES.get(end.limit, f"error_max_{end.limit}")
    return {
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
        "permission_denials": list(map(_call, denied)),
        "pending_calls": list(map(_call, waiting)),
    }


def _call(call: CallProposed) -> Json:
    return {"tool_name": f"{call.server}.{call.tool}", "tool_use_id": call.call_id, "tool_input": call.arguments}


def _how_to_answer(conversation: str, waiting: Sequence[CallProposed]) -> str:
    lines = ["Waiting for approval:"]
    for call in waiting:
        name = exact(f"{call.server}.{call.tool}  (call {call.call_id})").replace("\n", "␊")
        lines += [
            "",
            f"  {name}",
            *(f"    {exact(f'{dumps(key)}: {dumps(value)}')}" for key, value in call.arguments.items()),
        ]
    one = " [--call CALL]" if len(waiting) > 1 else ""
    commands = [f"approve {conversation}{one}", f"deny {conversation}{one} [--reason TEXT]"]
    return "\n".join([*lines, "", "Answer with one of:", *(f"  turnstile {command}" for command in commands)])
