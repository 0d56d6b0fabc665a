"""Honest results for calls that a crash, an interruption or a limit left open. Nothing is sent from here."""

from collections.abc import Iterable

from turnstile.base.wire import Json, text_block
from turnstile.core.calls import Call
from turnstile.core.conversation import Conversation
from turnstile.core.events import CallFinished, CallProposed, Emit
from turnstile.core.tools.tool import Result, Route

MOST_WRITES_LISTED, MOST_READS_LISTED = 200, 30
ARGUMENTS_LENGTH = 120


def close_open_calls(conversation: Conversation, cause: str, emit: Emit) -> None:
    close_calls(conversation.open_calls, conversation, cause, emit)


def close_all_but_waiting(conversation: Conversation, cause: str, emit: Emit, *, keep_tasks: bool = False) -> None:
    """Calls that wait for an answer stay open, with their parents and the calls in line behind them."""
    calls = [call for call in conversation.open_calls if not (keep_tasks and call.task)]
    _close_up_to_waiting(calls, conversation, cause, emit)


def close_all_but_resumable(conversation: Conversation, cause: str, emit: Emit) -> None:
    """As `close_all_but_waiting`, but tasks, subagents and programs stay open too. Their reads can be made again."""
    held_up = False
    for call in conversation.open_calls:
        resumable = bool(call.task or (call.start and call.start.resumable))
        held_up = held_up or resumable or call.waiting is not None
        for child in call.open_children:
            if child.may_have_changed_data and not child.task:
                _close(child, conversation, cause, emit)
        if not resumable and (call.start or not held_up):
            _close(call, conversation, cause, emit)


def close_calls(calls: Iterable[Call], conversation: Conversation, cause: str, emit: Emit) -> None:
    for call in calls:
        _close(call, conversation, cause, emit)


def close_children(call: Call, conversation: Conversation, cause: str, emit: Emit) -> list[Json]:
    """For a subagent or a program that ends before its time. Returns what Claude must know of its calls."""
    close_calls(call.open_children, conversation, cause, emit)
    sent = [child for child in call.children.values() if child.start and child.outcome != "not_started"]
    writes = [child for child in sent if child.may_have_changed_data]
    reads = [child for child in sent if not child.may_have_changed_data and child.outcome == "done"]
    lines = []
    if writes:
        lines += ["These writes had already gone out. Do not repeat them:", *_listed(writes, MOST_WRITES_LISTED)]
    elif call.children:
        lines += ["No write had gone out."]
    if reads and call.id in conversation.subagents:
        lines += ["It had read these, which read_result has by id:", *_listed(reads, MOST_READS_LISTED)]
    return [text_block("\n".join(lines))] if lines else []


def _close_up_to_waiting(calls: Iterable[Call], conversation: Conversation, cause: str, emit: Emit) -> None:
    held_up = False
    for call in calls:
        if call.waiting_calls:
            held_up = True
            _close_up_to_waiting(call.open_children, conversation, cause, emit)
        elif call.start or not held_up:
            _close(call, conversation, cause, emit)


def _close(call: Call, conversation: Conversation, cause: str, emit: Emit) -> None:
    if not call.proposal:
        route = Route.of(call.use["name"], conversation.routes)
        emit(CallProposed(call.id, route.server, route.tool, call.use["input"], parent=call.parent))
    result = _unfinished(call, cause)
    content = [*result.content, *close_children(call, conversation, cause, emit)]
    emit(CallFinished(call.id, result.outcome, content, parent=call.parent))


def _unfinished(call: Call, cause: str) -> Result:
    if not call.start:
        return Result.of(f"Not started: {cause} before this call was sent.", "not_started")
    if call.start.resumable:
        return Result.of(f"Not finished: {cause} while this was running.", "failed")
    if call.start.read_only:
        return Result.of(f"No result: {cause} while this read was running. It changed nothing.", "unknown")
    return Result.of(
        f"Outcome unknown: {cause} after this call was sent. It may have taken effect. "
        "Check with a read or ask the user; do not simply repeat it.",
        "unknown",
    )


def _listed(calls: list[Call], most: int) -> list[str]:
    lines = [_line(call) for call in calls[:most]]
    if len(calls) > most:
        lines += [f"- and {len(calls) - most:,} more, of which the last was:", _line(calls[-1])]
    return lines


def _line(call: Call) -> str:
    ending = call.outcome if call.may_have_changed_data else f"id {call.id}"
    return f"- {call.describe(ARGUMENTS_LENGTH)}: {'outcome unknown' if ending == 'unknown' else ending}"
