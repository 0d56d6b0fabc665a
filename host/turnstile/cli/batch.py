"""`turnstile batch`: a prompt for each row of a file."""

import asyncio
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from turnstile.app import demo
from turnstile.app.batch import export
from turnstile.app.batch.items import Item, ItemStatus, Outcome
from turnstile.app.batch.runner import Batch
from turnstile.app.batch.table import Table, read_table
from turnstile.app.batch.template import Template
from turnstile.app.host import Host
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.cli.batch_progress import BatchProgress, counted
from turnstile.cli.flags import flags_of
from turnstile.cli.job_report import EXIT_STATUS
from turnstile.cli.output import tell
from turnstile.cli.prompt_input import read_schema, with_mentions
from turnstile.cli.signals import on_interrupt
from turnstile.cli.unattended import open_host
from turnstile.config import files
from turnstile.core.events import PromptSent
from turnstile.render.figures import dollars

FORMATS = (".jsonl", ".ndjson", ".csv")
SETTLED: tuple[ItemStatus, ...] = ("answered", "waiting", "skipped")
SKIPS_TOLD = 5
SPARE_FILES = 200


async def run(args: Namespace) -> int:
    source, output = Path(args.file), Path(args.output) if args.output else None
    _check(args, source, output)
    prompt = PromptSent(args.template, schema=read_schema(args.json_schema))
    template = Template(prompt.text)
    table = read_table(source, template.names, args.sheet)
    identity = {
        "file": str(source.resolve()),
        "prompt": prompt.text,
        "schema": prompt.schema,
        "label": args.label,
        "demo": args.demo,
    }
    flags = replace(flags_of(args), demo=demo.new_scratch_database(identity) if args.demo else None)
    async with open_host(flags) as host:
        batch = Batch(host, table, template, identity)
        counts = Counter[ItemStatus]()
        if items := await _unfinished(batch):
            prompt = await _get_ready(host, prompt)
        try:
            interrupted = await _work(batch, items, prompt, verbose=args.verbose)
        finally:
            _write(_telling_of_unknown(_counting(batch.outcomes(), counts)), table, prompt.schema, output)
            _sum_up(batch, counts, output)
    return EXIT_STATUS["interrupted"] if interrupted else _exit_status(counts)


def _check(args: Namespace, source: Path, output: Path | None) -> None:
    if args.latest or args.resume is not None or args.lift or args.session_id or args.no_session_persistence:
        raise UsageError("A batch saves a conversation for each row, and goes on by itself when it is run again.")
    if output:
        if output.suffix.lower() not in FORMATS:
            raise UsageError(f"--output takes a name that ends in .jsonl or .csv, not {output}.")
        if output.exists() and source.exists() and output.samefile(source):
            raise UsageError("--output would overwrite the input. Give it another name.")
        if output.is_dir() or not (
            output.parent.is_dir() and os.access(output if output.exists() else output.parent, os.W_OK)
        ):
            raise UsageError(f"Cannot write {output}. Name a file in a folder that exists and that you may write to.")


async def _unfinished(batch: Batch) -> list[Item]:
    items: list[Item] = []
    counts = Counter[ItemStatus]()
    for outcome in _counting(batch.outcomes(), counts):
        if outcome.status not in SETTLED:
            items.append(outcome.item)
        elif outcome.status == "skipped" and counts["skipped"] <= SKIPS_TOLD:
            tell(f"Line {outcome.item.row.line} is skipped: {outcome.item.why_skipped}.")
        await asyncio.sleep(0)
    if earlier := counts["answered"]:
        tell(f"{earlier:,} of {counts.total():,} rows were answered before. To do them anew, add a --label.")
    return items


async def _get_ready(host: Host, prompt: PromptSent) -> PromptSent:
    """What would fail every row stops the batch before the first."""
    _allow_open_files(host.settings.batch.jobs)
    host.start()
    (await host.endpoint.api()).require_credentials()
    with host.open(save=False) as job:
        await job.check_rules()
    await host.servers.settle()  # Or the first rows would spend their --timeout on that.
    return await with_mentions(prompt, host)


def _allow_open_files(jobs: int) -> None:
    """A row holds a lock and a connection, and macOS allows 256 files unless asked."""
    if sys.platform != "win32":
        import resource

        needed = 2 * jobs + SPARE_FILES
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        try:
            if 0 <= soft < needed:
                resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
        except ValueError, OSError:
            raise UsageError(f"{jobs:,} rows at once need more open files than are allowed. Lower --jobs.") from None


async def _work(batch: Batch, items: list[Item], prompt: PromptSent, *, verbose: bool) -> bool:
    """Whether Ctrl+C stopped it. The first lets the rows under way end, so that no call's outcome is left unknown."""
    if not items:
        return False
    presses = 0
    task = asyncio.current_task()

    def interrupt() -> None:
        nonlocal presses
        presses += 1
        if presses == 1:
            batch.stop("Interrupted.")
            tell("Finishing the rows that are under way. Ctrl+C again stops them too.")
        elif presses == 2 and task:
            task.cancel()

    with on_interrupt(interrupt), BatchProgress(len(items), batch.purse.spend, verbose=verbose) as progress:
        await batch.run(items, prompt, listen=progress.listen, on_end=progress.row_ended)
    return presses > 0


def _counting(outcomes: Iterable[Outcome], counts: Counter[ItemStatus]) -> Iterator[Outcome]:
    for outcome in outcomes:
        counts[outcome.status] += 1
        yield outcome


def _telling_of_unknown(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """Claude is told too, but such a row may still end as answered."""
    for outcome in outcomes:
        for call in outcome.result.get("unknown_calls", ()):
            row = f"Line {outcome.item.row.line} ({outcome.item.conversation})"
            tell(f"{row}: the outcome of {call['tool_name']} is unknown. Check whether it took effect.")
        yield outcome


def _write(outcomes: Iterable[Outcome], table: Table, schema: Json | None, output: Path | None) -> None:
    if not output:
        sys.stdout.writelines(export.json_lines(outcomes))
    elif output.suffix.lower() == ".csv":
        text = "".join(export.csv_lines(outcomes, table.columns, schema))
        # Without a byte order mark, Excel reads it in the system's legacy encoding.
        files.replace(output, text.encode("ascii" if text.isascii() else "utf-8-sig"))
    else:
        files.replace(output, map(str.encode, export.json_lines(outcomes)))


def _sum_up(batch: Batch, counts: Counter[ItemStatus], output: Path | None) -> None:
    if batch.why_stopped:
        tell(batch.why_stopped)
    rows = f"{counts.total():,} row{'' if counts.total() == 1 else 's'}"
    written = f" Written to {output}." if output else ""
    tell(f"{rows}: {counted(counts)}. This run cost {dollars(batch.purse.spend.cost)}.{written}")
    if counts["waiting"]:
        tell("Answer what waits with /inbox in the chat or with `turnstile pending`, then run this command again.")
    elif counts.keys() - SETTLED:
        tell("Run this command again to go on with the unfinished rows.")


def _exit_status(counts: Counter[ItemStatus]) -> int:
    for status in ("failed", "refused", "invalid_output", "interrupted", "limit", "waiting"):
        if counts[status]:
            return EXIT_STATUS[status]
    return EXIT_STATUS["limit"] if counts["not_started"] else 0
