"""All configured servers, behind the Servers port. Importing this does not load the SDK."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json
from turnstile.config.settings import ServerSettings
from turnstile.core.ports import Elicit, OnProgress, OnTask
from turnstile.core.tools.tool import Result, ServerInfo, TaskHandle, Tool
from turnstile.mcp_client import catalog, results
from turnstile.mcp_client.deadline import deadline
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError, SessionExpired
from turnstile.mcp_client.launch_spec import Address, address_of
from turnstile.mcp_client.openings import HTTP_MODULES
from turnstile.mcp_client.progress import Progress
from turnstile.mcp_client.records import Message
from turnstile.mcp_client.server import Server
from turnstile.mcp_client.tasks import Task
from turnstile.privacy.secrets import redact

if TYPE_CHECKING:
    from turnstile.mcp_client.connection import Connection


COMPLETION_SECONDS = 3
QUICK_CHARACTERS = 20_000


class ServerPool:
    """Starts and stops servers to match the settings, and sends each request to its server."""

    def __init__(self, elicit: Elicit, config_files: Sequence[Path] = ()) -> None:
        """No sandboxed server gets to see `config_files`, wherever they lie."""
        self._new_server = partial(Server, config_files=config_files, elicit=elicit, changed=self._changed)
        self._servers: dict[str, Server] = {}
        self._retired: dict[str, Server] = {}
        self._broken: dict[str, ServerInfo] = {}
        self._infos: list[ServerInfo] = []
        self._cancellations: set[asyncio.Task[None]] = set()
        self._watchers: list[Callable[[], None]] = []

    def apply(
        self, servers: Mapping[str, ServerSettings], broken: Mapping[str, str], folder: Path | None = None
    ) -> None:
        """Starts, stops and restarts servers to match. Relative paths start at `folder`, or where the process is."""
        folder = folder or Path().absolute()
        self._broken = {name: ServerInfo(name, "failed", error=why) for name, why in broken.items()}
        for name in self._servers.keys() - servers.keys():
            self._retired[name] = self._servers.pop(name)
            self._retired[name].close()
        for name, settings in servers.items():
            if name in self._retired:
                self._servers[name] = self._retired.pop(name)
            elif name not in self._servers:
                self._servers[name] = self._new_server(name, settings, folder=folder)
            self._servers[name].configure(settings, folder)
        self._changed()

    def infos(self) -> list[ServerInfo]:
        return self._infos

    def watch(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Calls back after each change of `infos`. Returns the way to stop that."""
        self._watchers.append(callback)
        return lambda: self._watchers.remove(callback) if callback in self._watchers else None

    def log(self, name: str) -> list[str]:
        """The end of a server's stderr, log messages and connection events."""
        return self._servers[name].records.lines() if name in self._servers else []

    def traffic(self, name: str) -> list[Message]:
        """The latest JSON-RPC messages to and from a server, oldest first."""
        return self._servers[name].records.traffic() if name in self._servers else []

    def restart(self, name: str) -> None:
        if name in self._servers:
            self._servers[name].restart()

    async def settle(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while starting := [server for server in self._servers.values() if server.info.state == "starting"]:
                    await starting[0].settle()
        await asyncio.gather(*(server.catch_up() for server in self._servers.values()))

    async def close(self) -> None:
        self._watchers.clear()
        await asyncio.gather(*self._cancellations)
        self.apply({}, {})
        if owners := [owner for server in self._retired.values() for owner in server.owners]:
            await asyncio.wait(owners)

    async def call(self, tool: Tool, arguments: Json, on_progress: OnProgress, on_task: OnTask | None = None) -> Result:
        async def send(connection: Connection) -> Result:
            server = self._server(tool.server)
            _check_unchanged(tool, server.info)
            if tool.from_host:
                return await self._read_for_claude(server.info, arguments.get("uri"))
            async with _calling(server, on_progress) as progress:
                answer = await connection.call(tool.name, arguments, progress)
                if isinstance(answer, TaskHandle):
                    answer = await self._follow(server, answer, progress, on_task)
            return await _result_of(answer, server, tool.name)

        try:
            return await self._request(tool.server, send)
        except ServerError as error:
            return error.as_result()

    async def rejoin(self, server: str, tool: str, task: TaskHandle, on_progress: OnProgress) -> Result:
        try:
            async with _calling(self._server(server), on_progress) as progress:
                answer = await Task(self._server(server), task).result(progress)
            return await _result_of(answer, self._server(server), tool)
        except ServerError as error:
            return NoAnswer(str(error)).as_result()

    def cancel_task(self, server: str, task: TaskHandle) -> None:
        if server in self._servers:
            cancellation = asyncio.create_task(Task(self._servers[server], task).cancel())
            self._cancellations.add(cancellation)
            cancellation.add_done_callback(self._cancellations.discard)

    async def read_resource(self, server: str, uri: str) -> list[Json]:
        return (await self._resource(server, uri)).content

    async def get_prompt(self, server: str, name: str, arguments: dict[str, str]) -> list[Json]:
        raw = await self._request(server, lambda connection: connection.get_prompt(name, arguments))
        return await background.in_thread(lambda: results.prompt_blocks(raw.get("messages")))

    async def read_skill_file(self, server: str, name: str, path: str) -> bytes:
        async def read(connection: Connection) -> bytes:
            from turnstile.mcp_client import skills

            return await skills.read_file(connection.lists.skills.items, name, path, connection.read_resource)

        return await self._request(server, read)

    async def complete(self, server: str, ref: Json, argument: str, value: str, context: dict[str, str]) -> list[str]:
        with suppress(TurnstileError, TimeoutError):
            if self._server(server).info.state == "ready":
                async with asyncio.timeout(COMPLETION_SECONDS):
                    return await (await self._server(server).connection()).complete(ref, argument, value, context)
        return []

    async def login(self, name: str, open_url: Callable[[str], Awaitable[None]]) -> None:
        server, address = await self._remote(name)
        from turnstile.mcp_client.oauth import Account

        await server.settle()  # Its refusal says where to sign in, and for which scopes.
        await Account(name, address).login(open_url)
        server.restart()
        await server.settle()

    async def logout(self, name: str) -> None:
        server, address = await self._remote(name)
        from turnstile.mcp_client.oauth import Account

        await Account(name, address).logout()
        server.restart()

    async def _request[T](self, server: str, send: Callable[[Connection], Awaitable[T]]) -> T:
        try:
            try:
                return await send(await self._server(server).connection())
            except SessionExpired:
                return await send(await self._server(server).connection())
        except ServerError as error:
            raise type(error)(redact(str(error))) from None

    async def _follow(self, server: Server, task: TaskHandle, progress: Progress, on_task: OnTask | None) -> Json:
        if on_task:
            on_task(task)
        try:
            return await Task(server, task).result(progress)
        except BaseException:
            if not on_task:  # Nobody has its handle, so nobody could come back to it.
                self.cancel_task(server.info.name, task)
            raise

    async def _resource(self, server: str, uri: str) -> Result:
        raw = await self._request(server, lambda connection: connection.read_resource(uri))
        return await background.in_thread(lambda: results.resource_result(raw.get("contents")))

    async def _read_for_claude(self, info: ServerInfo, uri: str | None) -> Result:
        if uri:
            return await self._resource(info.name, uri)
        return Result.of(redact(catalog.resource_index(info)))

    async def _remote(self, name: str) -> tuple[Server, Address]:
        if name not in self._servers:
            known = f"The servers are: {', '.join(sorted(self._servers)) or 'none'}."
            raise UsageError(
                self._broken[name].error if name in self._broken else f"There is no server '{name}'. {known}"
            )
        if not (server := self._servers[name]).settings.url:
            raise UsageError(f"'{name}' is a local command, which has no sign-in. Give it its secrets in `env`.")
        await background.load(*HTTP_MODULES)
        return server, await address_of(server.settings)

    def _server(self, name: str) -> Server:
        if name not in self._servers:
            raise NotSent(f"There is no server '{name}'.")
        return self._servers[name]

    def _changed(self) -> None:
        infos = self._broken | {name: server.info for name, server in self._servers.items()}
        if (in_order := [infos[name] for name in sorted(infos)]) != self._infos:
            self._infos = in_order
            for watcher in self._watchers:  # Later, so that a watcher's fault cannot end a connection.
                asyncio.get_running_loop().call_soon(self._tell, watcher)

    def _tell(self, watcher: Callable[[], None]) -> None:
        if watcher in self._watchers:
            watcher()


def _check_unchanged(tool: Tool, info: ServerInfo) -> None:
    current = next((listed for listed in info.tools if listed.name == tool.name), None)
    if not current or (current.definition, current.setup) != (tool.definition, tool.setup):
        raise NotSent("The tool was changed or removed after this call was checked.")


@asynccontextmanager
async def _calling(server: Server, on_progress: OnProgress) -> AsyncIterator[Progress]:
    seconds = server.settings.max_call_seconds
    too_long = f"The call was cancelled after {seconds:g} s in all (`max_call_seconds`)."
    with server.progress.opened(on_progress) as progress:
        async with deadline(server.clock, seconds, too_long):
            yield progress


async def _result_of(raw: Json, server: Server, tool: str) -> Result:
    server.setbacks = 0
    output_schema = next((listed.output_schema for listed in server.info.tools if listed.name == tool), None)
    await server.catch_up()  # Claude's next request should have the tools that this call brought.
    convert = partial(results.to_result, raw, output_schema)
    return convert() if _is_light(raw) else await background.in_thread(convert)


def _is_light(raw: Json) -> bool:
    """Whether converting it takes less time than starting a thread would."""
    match raw.get("content"):
        case [{"type": "text", "text": str(text)}]:
            return len(text) < QUICK_CHARACTERS
    return False
