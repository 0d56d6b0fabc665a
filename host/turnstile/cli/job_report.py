"""What a job prints."""

import sys

from turnstile.app.flags import Flags
from turnstile.app.job import Job
from turnstile.app.result import result_json
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import dumps, shorten
from turnstile.cli.flags import resume_command
from turnstile.cli.output import print_json, print_text, tell
from turnstile.cli.waiting_text import describe_calls, how_to_answer
from turnstile.core.conversation import Conversation
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProgressed,
    CallProposed,
    ContextCompacted,
    Event,
    Noticed,
    RequestRetried,
    RunEnded,
    Status,
    TaskStarted,
)
from turnstile.render.safe import exact, one_line

EXIT_STATUS: dict[Status, int] = {
    "answered": 0,
    "failed": 1,
    "refused": 1,
    "limit": 3,
    "waiting": 4,
    "invalid_output": 5,
    "interrupted": 130,
}
ARGUMENTS_SHOWN = 2000


def report_failure(error: TurnstileError, output_format: str) -> int:
    tell(f"turnstile: {error}")
    if output_format != "text":
        result = result_json(RunEnded("failed", str(error)))
        print_json(result | ({"subtype": "error_usage"} if isinstance(error, UsageError) else {}))
    return error.exit_status


class Report:
    """Prints a job's progress while it runs, and its result at the end."""

    def __init__(self, flags: Flags, output_format: str, *, verbose: bool = False) -> None:
        self._flags = flags
        self._format = output_format
        self._progress = verbose or sys.stderr.isatty()
        self._open_calls: dict[str, CallProposed] = {}
        self._tasks: dict[str, str] = {}
        """The calls that are tasks, each with the last status that was told."""
        self._refused: dict[str, str] = {}
        """The open calls that the settings refused, each with the cause."""
        self._allowed: dict[str, CallDecided] = {}
        """The open calls that a person has allowed. What becomes of them is always told."""
        self._ran_allowed = False

    def account_for(self, conversation: Conversation) -> None:
        """Takes in the answers of earlier runs, whose calls may run in this one."""
        for call in conversation.all_open_calls:
            if call.decision:
                self._note(call.decision)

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
            case CallDecided():
                self._note(event)
            case TaskStarted():
                self._tasks[event.call_id] = ""
            case CallProgressed(message=str(status)) if self._progress and event.call_id in self._tasks:
                self._tell_status(self._open_calls[event.call_id], status)
            case CallFinished() if call := self._open_calls.pop(event.call_id, None):
                self._tell_outcome(call, event)

    def finish(self, end: RunEnded, job: Job) -> int:
        if self._format != "text":
            print_json(job.result(end))
        elif end.status == "answered":
            print_text(end.text)
        if end.status == "waiting" and not job.is_saved:
            names = ", ".join(f"{call.server}.{call.tool}" for call in job.conversation.waiting_calls)
            tell(f"turnstile: {names} needs approval, which a job that is not saved cannot wait for. See --allow.")
        elif end.status == "waiting":
            self._tell_what_waits(job)
        elif end.status != "answered":
            tell(f"turnstile: {end.text}")
        # Whoever approves a job does not know its flags.
        cut_short = self._ran_allowed and end.status != "answered"
        if end.status != "waiting" and (self._progress or end.status == "limit" or cut_short):
            from turnstile.render.figures import dollars

            way_on = f" To go on: {resume_command(self._flags, job.id)}" if job.is_saved else ""
            tell(f"Cost: {dollars(end.cost)}.{way_on}")
        return EXIT_STATUS[end.status]

    def _note(self, decision: CallDecided) -> None:
        if decision.by == "person" and decision.allowed:
            self._allowed[decision.call_id] = decision
        elif decision.by != "person" and not decision.allowed:
            self._refused[decision.call_id] = decision.who

    def _tell_status(self, call: CallProposed, status: str) -> None:
        if status != self._tasks[call.call_id]:
            self._tasks[call.call_id] = status
            tell(one_line(f"{call.server}.{call.tool}: {status}"))

    def _tell_outcome(self, call: CallProposed, finish: CallFinished) -> None:
        outcome = {"unknown": "outcome unknown"}.get(finish.outcome, finish.outcome.replace("_", " "))
        if cause := self._refused.pop(call.call_id, None):
            outcome += f" ({one_line(cause)})"
        if decision := self._allowed.pop(call.call_id, None):
            self._ran_allowed = True
            verb = "Did not run" if finish.outcome in ("denied", "not_started") else "Ran"
            tell(f"{verb} {_in_full(call, decision)}: {outcome}")
        elif self._progress or finish.outcome in ("denied", "unknown"):
            glimpse = shorten(dumps(call.arguments), 60)
            tell(f"{'  ' if call.parent else ''}{one_line(f'{call.server}.{call.tool} {glimpse}')}: {outcome}")

    def _tell_what_waits(self, job: Job) -> None:
        for call in job.conversation.all_open_calls:
            if call.proposal and call.decision and call.id in self._allowed and not call.start:
                tell(f"Allowed {_in_full(call.proposal, call.decision)}. It runs after the calls ahead of it.")
        tell(f"{describe_calls(job.waiting)}\n\n{how_to_answer(job.waiting)}")


def _in_full(call: CallProposed, decision: CallDecided) -> str:
    arguments = call.arguments if decision.edited is None else decision.edited
    return exact(f"{call.server}.{call.tool} {shorten(dumps(arguments), ARGUMENTS_SHOWN)}").replace("\n", "␊")
