"""Runs a batch's unfinished rows, several at once."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from turnstile.app.batch.items import Item, Outcome, items_of, saved_outcome
from turnstile.app.batch.table import Table
from turnstile.app.batch.template import Template
from turnstile.app.host import Host
from turnstile.app.job import Job
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json, well_formed
from turnstile.core.events import Emit, PromptSent, RunEnded
from turnstile.core.limits import Purse

FAILURES_IN_A_ROW = 25
"""With one and the same cause, which then lies in no row."""
ANSWER_AGAIN = "Give your final answer to the request above. Repeat nothing that you have done already."


class Batch:
    """One prompt for each row of a table, each in a conversation of its own, on one host."""

    def __init__(self, host: Host, table: Table, template: Template, identity: Json) -> None:
        """With the same `identity`, a batch finds the work of an earlier one."""
        self._host = host
        self._table = table
        self._template = template
        self._items = list(items_of(table, self._template, identity))
        self._unsaved_failures: dict[str, str] = {}
        self._last_failures = deque[str](maxlen=FAILURES_IN_A_ROW)
        self.purse = Purse(usd=host.settings.batch.usd, table="batch")
        self.why_stopped = ""

    def outcomes(self) -> Iterator[Outcome]:
        """In the table's order, as they stand now."""
        return map(self._outcome, self._items)

    async def run(
        self, items: Sequence[Item], prompt: PromptSent, *, listen: Emit, on_end: Callable[[Item, RunEnded], None]
    ) -> None:
        """Each row gets the attachments and the schema of `prompt`."""
        queue = iter(items)

        async def work() -> None:
            for item in queue:
                if stop := self.purse.exhausted():
                    self.stop(stop.text)
                if self.why_stopped:
                    return
                end = await self._run_item(item, prompt, listen)
                self._watch_failures(end)
                on_end(item, end)
                await asyncio.sleep(0)  # A row that fails at once must not keep a signal waiting.

        async with asyncio.TaskGroup() as group:
            for _ in range(min(self._host.settings.batch.jobs, len(items))):
                group.create_task(work())

    def stop(self, why: str) -> None:
        """Starts no more rows. Those under way go on to their end."""
        self.why_stopped = self.why_stopped or why

    async def _run_item(self, item: Item, prompt: PromptSent, listen: Emit) -> RunEnded:
        host = self._host
        try:
            if host.store.has(item.conversation):
                mode = host.flags.permission_mode
                job = host.open(item.conversation, listen=listen, mode=mode)
            else:
                job = host.open(new_id=item.conversation, listen=listen)
            job.shared_purse = self.purse
            with job:
                # Someone may have finished it since the batch began.
                if (end := job.last_run.end) and end.status == "answered":
                    return end
                if not job.conversation.messages:  # Its model may be what failed, and has been mended since.
                    job.switch(name=host.settings.model.name)
                return await job.run(self._next_prompt(item, prompt, job))
        except TurnstileError as error:
            self._unsaved_failures[item.conversation] = str(error)
            return RunEnded("failed", str(error))

    def _next_prompt(self, item: Item, prompt: PromptSent, job: Job) -> PromptSent | None:
        """A row's prompt is sent once: sent again, it would order its calls again."""
        if not job.conversation.prompts:
            text, cells = self._template.fill(self._table.cells(item.row))
            return replace(prompt, text=well_formed(text), cells=cells, at=time.time())
        if job.conversation.unfinished:
            return None
        return replace(prompt, text=ANSWER_AGAIN, attachments=[], at=time.time())

    def _watch_failures(self, end: RunEnded) -> None:
        self._last_failures.append(end.text if end.status == "failed" else "")
        if end.status == "failed" and self._last_failures.count(end.text) == FAILURES_IN_A_ROW:
            self.stop(f"Stopped, since {FAILURES_IN_A_ROW} rows in a row failed alike.")

    def _outcome(self, item: Item) -> Outcome:
        outcome = saved_outcome(self._host.store, item)
        failure = self._unsaved_failures.get(item.conversation)
        if failure and outcome.status not in ("answered", "waiting"):
            return Outcome.without_run(item, "failed", failure)
        return outcome
