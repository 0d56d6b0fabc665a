"""Jobs with no interface: `-p`, and the `approve` and `deny` that carry one on."""

import asyncio
import signal
import sys
from argparse import Namespace
from contextlib import closing

from turnstile.app.host import Host
from turnstile.app.job import Job
from turnstile.app.resuming import flags_to_resume
from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.wire import well_formed
from turnstile.claude.failures import NO_CREDENTIALS
from turnstile.cli.flags import check_resuming, flags_of, flags_to_start
from turnstile.cli.report import Report, tell
from turnstile.cli.signals import on_signal
from turnstile.cli.unattended import open_host
from turnstile.config.paths import state_dir
from turnstile.core.events import CallProposed, PromptSent, RunEnded
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.store.conversations import Store

MOST_PIPED_BYTES = 8_000_000
QUIET_SECONDS = 3


async def prompt(args: Namespace) -> int:
    if args.resume == "":
        raise UsageError("With -p, --resume needs an ID. `turnstile sessions list` shows them.")
    check_resuming(args)
    flags = flags_to_start(args)
    text = well_formed("\n\n".join(part for part in (args.prompt, await _piped()) if part.strip()))
    if not (text or args.resume or args.latest):
        raise UsageError('-p needs a prompt, as in: turnstile -p "What is the status of APP-000123?"')
    with closing(Store(state_dir())) as store:
        if conversation := store.latest() if args.latest and not args.resume else args.resume:
            flags = flags_to_resume(store, conversation, flags, fork=args.fork_session)
    report = Report(flags, args.output_format)
    async with open_host(flags) as host:
        job = host.open(
            conversation, fork=args.fork_session, listen=report.listen, mode=args.permission_mode, lift=args.lift
        )
        if args.system_prompt and job.conversation.prefix:
            tell("A conversation keeps the system prompt that it began with, so --system-prompt has no effect.")
        return await _work(host, job, report, PromptSent(text) if text else None)


async def approve(args: Namespace) -> int:
    return await _answer(args, Answer(True, args.reason))


async def deny(args: Namespace) -> int:
    return await _answer(args, Answer(False, args.reason))


async def _answer(args: Namespace, answer: Answer) -> int:
    with closing(Store(state_dir())) as store:
        flags = flags_to_resume(store, args.id, flags_of(args))
    report, answered = Report(flags, args.output_format), dict[str, CallProposed]()

    async def give_answer(request: ApprovalRequest) -> Answer | None:
        shown = answered.pop(request.call_id, None)
        if shown and answer.allowed and shown.fingerprint != request.tool.fingerprint:
            tell(f"{request.tool.id} has changed since this call was shown, so it needs a new answer.")
            return None
        return answer if shown else None

    async with open_host(flags) as host:
        job = host.open(args.id, approve=give_answer, listen=report.listen, mode=args.permission_mode, lift=args.lift)
        waiting = job.conversation.waiting_calls
        answered.update({call.call_id: call for call in waiting if args.call in (None, call.call_id)})
        if not waiting:
            raise UsageError(f"No call waits in {job.id}: it may have been answered already.")
        if not answered:
            raise UsageError(f"No call {args.call} waits. These do: {', '.join(call.call_id for call in waiting)}.")
        return await _work(host, job, report, None)


async def _work(host: Host, job: Job, report: Report, prompt: PromptSent | None) -> int:
    host.start()
    try:
        if not (await host.endpoint.api()).has_credentials:
            raise UsageError(NO_CREDENTIALS)
        on_signal(signal.SIGINT, job.interrupt)
        end = await job.run(prompt)
    except asyncio.CancelledError:
        report.finish(RunEnded("interrupted", "Stopped by a signal."), job.id)
        raise
    return report.finish(end, job.id, job.conversation.waiting_calls)


async def _piped() -> str:
    if not sys.stdin or sys.stdin.isatty():
        return ""
    reminder = asyncio.get_running_loop().call_later(
        QUIET_SECONDS, tell, "Waiting for piped input to end. If there is none, add </dev/null."
    )
    data = await background.in_thread(lambda: sys.stdin.buffer.read(MOST_PIPED_BYTES + 1))
    reminder.cancel()
    if len(data) > MOST_PIPED_BYTES:
        raise UsageError(
            f"The piped input is over {MOST_PIPED_BYTES // 10**6} MB, more than any model can read. Send a part."
        )
    return data.decode("utf-8-sig", errors="replace")
