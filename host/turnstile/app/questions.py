"""Jobs share their servers, so a server's question has to find the job whose call raised it."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from turnstile.base.clock import WorkClock
from turnstile.base.wire import Json
from turnstile.core.ports import Elicit, OnProgress, OnTask, Question, Response, Servers
from turnstile.core.tools.tool import Result, ServerInfo, TaskHandle, Tool

PATIENCE_SECONDS = 30


@dataclass(eq=False, kw_only=True)
class _Call:
    """A call under way, with the job that would answer its questions."""

    server: str
    elicit: Elicit
    clock: WorkClock


_current_call: ContextVar[_Call | None] = ContextVar("current_call", default=None)


class QuestionRouter:
    """The Elicit port of the shared servers. A question that comes outside any call goes to `otherwise`."""

    def __init__(self, otherwise: Elicit) -> None:
        self._otherwise = otherwise
        self._calls: set[_Call] = set()
        self._call_ended = asyncio.Event()

    async def __call__(self, question: Question, /) -> Response:
        calls = self._possible_causes(question.server)
        # An old server does not say which call it asks about. That call lasts until it is answered; the others end.
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while len({call.elicit for call in calls}) > 1:
                    self._call_ended.clear()
                    await self._call_ended.wait()
                    calls &= self._calls
        elicit, *others = {call.elicit for call in calls} or {self._otherwise}
        if others:
            return Response("cancel")
        with ExitStack() as stack:
            for call in calls:
                stack.enter_context(call.clock.paused())
            return await elicit(question)

    @contextmanager
    def calling(self, server: str, elicit: Elicit, clock: WorkClock) -> Iterator[None]:
        call = _Call(server=server, elicit=elicit, clock=clock)
        token = _current_call.set(call)
        self._calls.add(call)
        try:
            yield
        finally:
            _current_call.reset(token)
            self._calls.remove(call)
            self._call_ended.set()

    def _possible_causes(self, server: str) -> set[_Call]:
        """In the modern protocol a question comes as the result of a request, and so in the task that made it."""
        calls = {call for call in self._calls if call.server == server}
        current = _current_call.get()
        return {current} if current and current in calls else calls


@dataclass(frozen=True, kw_only=True)
class JobServers:
    """The Servers port of one job: the shared servers, whose questions come to its own `elicit`."""

    shared: Servers
    router: QuestionRouter
    elicit: Elicit
    clock: WorkClock

    def infos(self) -> list[ServerInfo]:
        return self.shared.infos()

    async def settle(self, seconds: float | None = None) -> None:
        await self.shared.settle(seconds)

    async def read_skill_file(self, server: str, name: str, path: str) -> bytes:
        return await self.shared.read_skill_file(server, name, path)

    async def call(self, tool: Tool, arguments: Json, on_progress: OnProgress, on_task: OnTask | None = None) -> Result:
        with self.router.calling(tool.server, self.elicit, self.clock):
            return await self.shared.call(tool, arguments, on_progress, on_task)

    async def rejoin(self, server: str, tool: str, task: TaskHandle, on_progress: OnProgress) -> Result:
        with self.router.calling(server, self.elicit, self.clock):
            return await self.shared.rejoin(server, tool, task, on_progress)

    def cancel_task(self, server: str, task: TaskHandle) -> None:
        self.shared.cancel_task(server, task)
