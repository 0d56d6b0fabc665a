"""`-p`: one job with no interface."""

import asyncio
from argparse import Namespace
from contextlib import closing

from turnstile.app.flags import Flags
from turnstile.app.host import Host
from turnstile.app.job import Job
from turnstile.app.resuming import flags_to_resume
from turnstile.app.skill_prompts import with_skill
from turnstile.base.errors import UsageError
from turnstile.cli.flags import check_resuming, flags_to_start
from turnstile.cli.job_report import Report
from turnstile.cli.output import tell
from turnstile.cli.prompt_input import read_prompt, read_schema, with_mentions
from turnstile.cli.signals import on_interrupt
from turnstile.cli.unattended import open_host
from turnstile.config.paths import state_dir
from turnstile.core.events import PromptSent, RunEnded
from turnstile.store.conversations import Store


async def prompt(args: Namespace) -> int:
    if args.resume == "":
        raise UsageError("With -p, --resume needs an ID. `turnstile sessions list` shows them.")
    check_resuming(args)
    flags = flags_to_start(args)
    schema = read_schema(args.json_schema)
    sent = await read_prompt(args.prompt, schema)
    if not (sent or args.resume or args.latest):
        raise UsageError('-p needs a prompt, as in: turnstile -p "What is the status of APP-000123?"')
    on_copy = args.fork_session or args.no_session_persistence
    with closing(Store(state_dir())) as store:
        conversation = args.resume
        if args.latest and not conversation:
            conversation = _latest(store, flags, adds_prompt=bool(sent) and not on_copy)
        if conversation:
            flags = flags_to_resume(store, conversation, flags, fork=on_copy)
    report = Report(flags, args.output_format, verbose=args.verbose)
    async with open_host(flags) as host:
        job = host.open(
            conversation,
            fork=args.fork_session,
            new_id=args.session_id,
            save=not args.no_session_persistence,
            listen=report.listen,
            mode=args.permission_mode,
            lift=args.lift,
        )
        if (args.system_prompt or args.append_system_prompt) and job.conversation.prefix:
            tell("A conversation keeps the system prompt that it began with, so the one given now has no effect.")
        if sent:
            host.start()
            sent = await with_skill(await with_mentions(sent, host), host)
        elif schema not in (None, job.conversation.schema):
            raise UsageError("--json-schema belongs to a prompt. A job that goes on keeps its own, so leave it out.")
        return report.finish(await work(host, job, report, sent), job)


async def work(host: Host, job: Job, report: Report, prompt: PromptSent | None = None) -> RunEnded:
    host.start()
    try:
        (await host.endpoint.api()).require_credentials()
        if prompt:
            await job.check_rules()
        with on_interrupt(job.interrupt):
            return await job.run(prompt)
    except asyncio.CancelledError:
        report.finish(RunEnded("interrupted", "Stopped by a signal."), job)
        raise


def _latest(store: Store, flags: Flags, *, adds_prompt: bool) -> str:
    latest = store.latest(flags.cwd)
    if adds_prompt and store.waiting(latest):
        raise UsageError(
            f"This folder's latest conversation, {latest}, is a job that waits for approval, so the prompt was not "
            f"sent. `turnstile pending` shows its calls. To add the prompt to that job, use --resume {latest}."
        )
    return latest
