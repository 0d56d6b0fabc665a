"""Jobs with no interface: `-p`, and the `approve` and `deny` that carry one on."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from contextlib import closing, suppress

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.wire import well_formed
from turnstile.claude.failures import NO_CREDENTIALS
from turnstile.cli.flags import restore_launch
from turnstile.cli.report import Report, tell
from turnstile.cli.signals import on_signal
from turnstile.cli.unattended import leave_waiting, open_host
from turnstile.cli.wiring import Host
from turnstile.config.paths import state_dir
from turnstile.core.events import CallProposed, PromptSent, RunEnded, RunStarted
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.store.conversations import Store

MOST_PIPED_BYTES = 8_000_000
QUIET_SECONDS = 3


async def prompt(args: Namespace) -> int:
    if args.resume == "":
        raise UsageError("With -p, --resume needs an ID. `turnstile sessions list` shows them.")
    report = Report(args)
    text = well_formed("\n\n".join(part for part in (args.prompt, await _piped()) if part.strip()))
    if not (text or args.resume or args.latest):
        raise UsageError('-p needs a prompt, as in: turnstile -p "What is the status of APP-000123?"')
    async with open_host(args, leave_waiting, report.listen) as host:
        host.open_requested()
        if args.system_prompt and host.session.conversation.prefix:
            tell("A conversation keeps the system prompt that it began with, so --system-prompt has no effect.")
        return await _work(host, report, PromptSent(text) if text else None)


async def approve(args: Namespace) -> int:
    return await _answer(args, Answer(True, args.reason))


async def deny(args: Namespace) -> int:
    return await _answer(args, Answer(False, args.reason))


async def _answer(args: Namespace, answer: Answer) -> int:
    with closing(Store(state_dir())) as store:
        runs = [event for event in store.events(store.resolve(args.id)) if isinstance(event, RunStarted)]
    launch = dict(runs[-1].launch if runs else {})
    with suppress(OSError):
        os.chdir(launch.pop("cwd", "."))
    restore_launch(args, launch)
    report, answered = Report(args), dict[str, CallProposed]()

    async def give_answer(request: ApprovalRequest) -> Answer | None:
        shown = answered.pop(request.call_id, None)
        if shown and answer.allowed and shown.fingerprint != request.tool.fingerprint:
            tell(f"{request.tool.id} has changed since this call was shown, so it needs a new answer.")
            return None
        return answer if shown else None

    async with open_host(args, give_answer, report.listen) as host:
        host.open(args.id)
        waiting = host.session.conversation.waiting_calls
        answered.update({call.call_id: call for call in waiting if args.call in (None, call.call_id)})
        if not waiting:
            raise UsageError(f"No call waits in {host.session.id}: it may have been answered already.")
        if not answered:
            raise UsageError(f"No call {args.call} waits. These do: {', '.join(call.call_id for call in waiting)}.")
        return await _work(host, report, None)


async def _work(host: Host, report: Report, prompt: PromptSent | None) -> int:
    session = host.session
    host.start()
    try:
        if not await host.has_credentials():
            raise UsageError(NO_CREDENTIALS)
        on_signal(signal.SIGINT, session.interrupt)
        end = await session.run(prompt)
    except asyncio.CancelledError:
        report.finish(RunEnded("interrupted", "Stopped by a signal."), session.id)
        raise
    return report.finish(end, session.id, session.conversation.waiting_calls)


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
