"""`turnstile approve` and `deny`: an answer to the calls that were shown, after which the job goes on."""

import sys
from argparse import Namespace
from contextlib import closing

from turnstile.app.job import Job
from turnstile.app.resuming import flags_to_resume
from turnstile.app.waiting import Pauses, split_id
from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, parse_object
from turnstile.cli.flags import flags_of
from turnstile.cli.job import work
from turnstile.cli.job_report import Report
from turnstile.cli.output import tell
from turnstile.cli.unattended import open_host
from turnstile.cli.waiting_text import describe_calls, how_to_answer
from turnstile.config.paths import state_dir
from turnstile.core.events import CallProposed, Event
from turnstile.core.gate.waiting import what_changed
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.schema.validation import problems
from turnstile.store.conversations import Store


async def approve(args: Namespace) -> int:
    edited = None if args.arguments is None else _edited(args.arguments)
    return await _answer(args, Answer(True, args.reason, edited))


async def deny(args: Namespace) -> int:
    return await _answer(args, Answer(False, args.reason))


class GivenAnswer:
    """The Approve port of one command: it has one answer, for certain calls, once each."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.bad_edit = ""
        self._shown: dict[str, CallProposed] = {}
        self._now: dict[str, CallProposed] = {}

    def cover(self, shown: list[CallProposed]) -> None:
        self._shown = {call.call_id: call for call in shown}

    def listen(self, event: Event) -> None:
        if isinstance(event, CallProposed) and event.call_id in self._shown:
            self._now[event.call_id] = event

    async def __call__(self, request: ApprovalRequest, /) -> Answer | None:
        if not (shown := self._shown.pop(request.call_id, None)):
            return None
        # It may have been shown with another set-up since, and be back to what this person saw. Format 1 saved none.
        changed = what_changed(shown, self._now.get(shown.call_id, shown)) or ("" if shown.setup else request.changed)
        if self.answer.allowed and changed:
            tell(f"{request.tool.id} has changed since it was shown, so it needs a new answer: {changed}.")
            return None
        if (edited := self.answer.edited) is not None and not request.obstacle:
            self.bad_edit = "; ".join(map(str, problems(request.tool.schema, edited))) or request.refusal(edited)
        return None if self.bad_edit else self.answer

    def check_edit(self) -> None:
        if self.bad_edit:
            raise UsageError(f"--arguments cannot be sent: {self.bad_edit.rstrip('.')}. The call goes on waiting.")


async def _answer(args: Namespace, answer: Answer) -> int:
    conversation, digest = split_id(args.id)
    with closing(Store(state_dir())) as store:
        flags = flags_to_resume(store, conversation, flags_of(args))
    report = Report(flags, args.output_format, verbose=args.verbose)
    given = GivenAnswer(answer)

    def listen(event: Event) -> None:
        given.listen(event)
        report.listen(event)

    async with open_host(flags) as host:
        job = host.open(conversation, approve=given, listen=listen, mode=args.permission_mode, lift=args.lift)
        calls = await _calls_meant(job, Pauses(job.id, host.store.history(job.id)), digest, args.call, answer)
        if answer.edited is not None and len(calls) > 1:
            raise UsageError(f"--arguments edits a single call. Name one with --call: {_ids(calls)}.")
        given.cover(calls)
        report.account_for(job.conversation)
        end = await work(host, job, report)
        given.check_edit()
        return report.finish(end, job)


async def _calls_meant(
    job: Job, pauses: Pauses, digest: str | None, call_id: str | None, answer: Answer
) -> list[CallProposed]:
    waiting = job.conversation.waiting_calls
    if not waiting:
        raise UsageError(f"No call waits in {job.id}: it may have been answered already.")
    if not (named := [call for call in waiting if call_id in (None, call.call_id)]):
        raise UsageError(f"No call {call_id} waits. These do: {_ids(waiting)}.")
    if digest:
        if shown := [call for call in pauses.bound_to(digest) if call_id in (None, call.call_id)]:
            return shown
        cause = "No call of that id waits: it may have been answered already."
    else:
        if shown := pauses.as_first_shown(call_id) if call_id else pauses.first():
            return shown
        if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
            tell(describe_calls([call for call in job.waiting if call.proposal in named]))
            await _confirm(f"\n{'Approve' if answer.allowed else 'Deny'} {_these(named)}? [y/N] ")
            return named
        cause = f"{job.id} is past its first pause, so that id alone does not say which calls you have seen."
    raise UsageError(f"Nothing was answered. {cause}\n\n{describe_calls(job.waiting)}\n\n{how_to_answer(job.waiting)}")


async def _confirm(question: str) -> None:
    print(question, end="", file=sys.stderr, flush=True)
    if (await background.in_thread(sys.stdin.readline)).strip().lower() not in ("y", "yes"):
        raise UsageError("Nothing was answered. The job goes on waiting.")


def _edited(text: str) -> Json:
    try:
        return parse_object(text)
    except ValueError as error:
        raise UsageError(f"--arguments takes all of the call's arguments as a JSON object: {error}.") from error


def _ids(calls: list[CallProposed]) -> str:
    return ", ".join(call.call_id for call in calls)


def _these(calls: list[CallProposed]) -> str:
    return "this call" if len(calls) == 1 else f"these {len(calls)} calls"
