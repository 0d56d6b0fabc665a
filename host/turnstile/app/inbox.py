"""The jobs that wait, taken up from inside a program that has a host of its own."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from turnstile.app.flags import Flags
from turnstile.app.host import Host, decline, ignore
from turnstile.app.resuming import flags_to_resume
from turnstile.app.waiting import WaitingCall, waiting_everywhere
from turnstile.base.errors import UsageError
from turnstile.base.wire import dumps
from turnstile.core.events import Emit, RunEnded
from turnstile.core.ports import Approve, Elicit


class Inbox:
    """Carries each job on under its own flags and in its own folder. Jobs that were started alike share a host."""

    def __init__(self, home: Host, warn: Callable[[str], None]) -> None:
        self._home = home
        self._warn = warn
        self._hosts: dict[str, Host] = {}
        self._users = Counter[str]()
        self._running: set[asyncio.Task[RunEnded]] = set()

    def waiting(self) -> list[WaitingCall]:
        return waiting_everywhere(self._home.store)

    @property
    def running(self) -> int:
        return len(self._running)

    async def carry_on(
        self, conversation: str, *, approve: Approve, elicit: Elicit = decline, listen: Emit = ignore
    ) -> RunEnded:
        """Puts the job's waiting calls, and any later ones, to `approve`, until it ends or is left waiting.

        It raises TurnstileError if the job is open elsewhere or waits no more. Cancelling it stops the job as a crash
        would: what waits goes on waiting.
        """
        task = asyncio.create_task(self._carry_on(conversation, approve, elicit, listen))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await task

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _carry_on(self, conversation: str, approve: Approve, elicit: Elicit, listen: Emit) -> RunEnded:
        given = Flags(cwd=str(self._home.settings.folder))
        async with self._host_for(flags_to_resume(self._home.store, conversation, given)) as host:
            with host.open(conversation, approve=approve, elicit=elicit, listen=listen) as job:
                if not job.waiting:
                    raise UsageError(f"No call waits in {job.id}: it may have been answered already.")
                return await job.run()

    @asynccontextmanager
    async def _host_for(self, flags: Flags) -> AsyncIterator[Host]:
        key = dumps(flags.to_json())
        if key not in self._hosts:
            host = self._hosts[key] = Host(flags.settings(), warn=self._warn)
            if host.settings.model.base_url == self._home.settings.model.base_url:
                host.endpoint.reset(self._home.endpoint.key)  # One that was typed in may be nowhere else.
            host.start()
        self._users[key] += 1
        try:
            yield self._hosts[key]
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                await self._hosts.pop(key).close()
