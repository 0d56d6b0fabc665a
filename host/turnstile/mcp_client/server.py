"""One configured server, for as long as it is configured. One task owns its connections, one after the other."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.clock import WorkClock
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json, well_formed
from turnstile.config.settings import ServerSettings
from turnstile.core.ports import Elicit
from turnstile.core.tools.tool import ServerInfo, ServerState
from turnstile.mcp_client import catalog, environment
from turnstile.mcp_client.deadline import deadline
from turnstile.mcp_client.failures import NeedsLogin, NotSent, Overdue, ServerError
from turnstile.mcp_client.identity import Identity, identify, origin_of
from turnstile.mcp_client.launch_spec import Command, LaunchSpec, paths_of, resolve
from turnstile.mcp_client.openings import Opening, channel_to, openings
from turnstile.mcp_client.progress import ProgressRoutes
from turnstile.mcp_client.records import Records
from turnstile.mcp_client.server_cache import CachedFact
from turnstile.privacy.secrets import redact

if TYPE_CHECKING:
    from turnstile.mcp_client.connection import Connection

BACKOFF_SECONDS = (0.1, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0)
STABLE_SECONDS = 30
RECONNECT_PATIENCE_SECONDS = 20
LIVE_SETTINGS = ("tools", "disabled_tools", "trusted", "startup_timeout", "timeout", "max_call_seconds")


class Server:
    """Keeps one server connected, and publishes its state as `info`."""

    def __init__(
        self,
        name: str,
        settings: ServerSettings,
        *,
        folder: Path,
        config_files: Sequence[Path],
        elicit: Elicit,
        changed: Callable[[], None],
    ) -> None:
        self.settings, self._folder = settings, folder
        self._config_files = config_files
        self._elicit, self._changed = elicit, changed
        self.info = ServerInfo(name, "off")
        self.records = Records()
        self.progress = ProgressRoutes()
        self.clock = WorkClock()
        """Stands still while the server waits for the person."""
        self.owners: set[asyncio.Task[None]] = set()
        """The task that owns the connection, and earlier ones that are still closing theirs."""
        self.setbacks = 0
        self._connection: Connection | None = None
        self._listed: list[object] = []
        self._identity = Identity()
        self._news, self._wanted = asyncio.Event(), asyncio.Event()

    def configure(self, settings: ServerSettings, folder: Path) -> None:
        live = {name: getattr(settings, name) for name in LIVE_SETTINGS}
        needs_restart = replace(self.settings, **live) != settings or folder != self._folder
        self.settings, self._folder = settings, folder
        if needs_restart or self.info.state == "off":
            self.restart()
        else:
            self._publish(catalog.with_tools(self.info, self._listed, settings, self._identity))

    def restart(self) -> None:
        self.stop()
        self._reset("starting" if self.settings.enabled else "off")
        if self.settings.enabled:
            owner = asyncio.create_task(self._own(earlier=set(self.owners)))
            self.owners.add(owner)
            owner.add_done_callback(self.owners.discard)

    def stop(self) -> None:
        self._connection = None
        for task in self.owners:
            if not task.cancelling():  # A second cancellation would cut its closing short.
                task.cancel()

    def close(self) -> None:
        self.stop()
        self._reset("off")

    async def settle(self) -> None:
        while self.info.state == "starting":
            await self._news.wait()

    async def connection(self) -> Connection:
        """Waits for one more attempt if the server is not connected."""
        if self._connection and not self._connection.lost.done():
            return self._connection
        if self.info.state == "needs_login" and not self.owners:  # The person may have signed in from elsewhere.
            self.restart()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self.settings.startup_timeout, RECONNECT_PATIENCE_SECONDS)):
                while self.info.state == "ready" and not (self._connection and not self._connection.lost.done()):
                    await self._news.wait()
                if self.info.state == "retrying":
                    self._wanted.set()
                    await self._news.wait()
                await self.settle()
        if self._connection:
            return self._connection
        reason = self.info.error or f"It is {self.info.state}."
        raise (NeedsLogin if self.info.state == "needs_login" else NotSent)(f"The server is not connected. {reason}")

    async def catch_up(self) -> None:
        if self._connection:
            await self._connection.lists.catch_up()

    async def _own(self, earlier: set[asyncio.Task[None]]) -> None:
        if earlier:  # They may hold a port or a lock that the next process needs.
            await asyncio.wait(earlier)
        self.setbacks = 0
        while True:
            try:
                await self._connect()
            except Exception as error:
                self._fall_back(error)
            if _is_stopping() or self.info.state != "retrying":
                return
            with suppress(TimeoutError):
                pause = BACKOFF_SECONDS[min(self.setbacks, len(BACKOFF_SECONDS)) - 1]
                await asyncio.wait_for(self._wanted.wait(), pause)
            self._wanted.clear()

    async def _connect(self) -> None:
        spec = await resolve(self.settings, self._folder)
        self._identity = identify(self.settings, spec)
        if isinstance(spec, Command) and self.info.state == "starting":
            self._publish(replace(self.info, warning=environment.warning(spec.words, spec.env)))
        if not (isinstance(spec, Command) and spec.sandbox):
            return await self._try_openings(spec)
        await background.load("turnstile.mcp_client.sandbox.confinement")
        from turnstile.mcp_client.sandbox.confinement import Confinement

        async with Confinement(self._identity.setup, self._config_files, self.records.log) as confinement:
            confined = await confinement.around(spec, spec.sandbox, self.settings.startup_timeout)
            try:
                return await self._try_openings(confined, confinement.worked)
            except ServerError as error:
                raise confinement.explained(error, spec.sandbox) from error

    async def _try_openings(self, spec: LaunchSpec, connected: Callable[[], Awaitable[None]] | None = None) -> None:
        """Starts with the one that worked before."""
        remembered = CachedFact(self._identity.origin, "era")
        errors = []
        for opening in openings(self.settings, first=remembered.read()):
            try:
                return await self._serve(spec, opening, remembered, connected)
            except NotSent:
                raise
            except Overdue:
                # The probe may have wedged it.
                remembered.write(Opening.HANDSHAKE if opening is Opening.PROBE else "")
                raise
            except ServerError as error:
                if _is_stopping():
                    raise
                errors.append(error)
        raise errors[0]

    async def _serve(
        self,
        spec: LaunchSpec,
        opening: Opening,
        remembered: CachedFact,
        connected: Callable[[], Awaitable[None]] | None,
    ) -> None:
        """Raises if the connection cannot be made, and returns once a connection that was made is lost."""
        roots = await paths_of(self.settings.roots, self._folder)
        seconds = self.settings.startup_timeout
        ready_at = None
        async with channel_to(self.info.name, spec, opening, self.records) as channel:
            from turnstile.mcp_client.connection import Connection
            from turnstile.mcp_client.questions import Questions

            connection = Connection(
                channel,
                probe=opening is Opening.PROBE,
                settings=lambda: self.settings,
                questions=Questions(self.info.name, self._elicit, roots, self.clock),
                progress=self.progress,
                lists_changed=self._show_lists,
                log=self.records.log,
            )
            late = f"The server was not ready after {seconds:g} s. If it needs longer, raise its `startup_timeout`."
            try:
                async with deadline(self.clock, seconds, late) as allow, connection.connected():
                    allow(math.inf)
                    if _is_stopping():
                        return
                    probe_was_futile = connection.handshake.probe_ignored and not connection.modern
                    remembered.write(Opening.HANDSHAKE if probe_was_futile else opening)
                    if connected:
                        await connected()
                    self._connection, ready_at = connection, time.monotonic()
                    self._wanted.clear()
                    self.records.log(f"Connected with protocol {connection.client.protocol_version}.")
                    self._show_lists()
                    self._fall_back(await asyncio.shield(connection.lost), ready_at)
            except ServerError as error:
                if ready_at is None:
                    raise
                if self._connection is connection:
                    self._fall_back(error, ready_at)

    def _show_lists(self) -> None:
        if not (connection := self._connection):
            return
        lists = connection.lists
        self._listed = lists.tools.items
        info = replace(
            self.info,
            state="ready",
            protocol=connection.client.protocol_version,
            latency=lists.tools.latency,
            error="",
            instructions=redact(connection.client.instructions or ""),
            resources=catalog.named(lists.resources.items, "uri"),
            templates=catalog.named(lists.templates.items, "uriTemplate"),
            prompts=catalog.named(lists.prompts.items, "name"),
            skills=_skills(lists.skills.items),
        )
        self._publish(catalog.with_tools(info, self._listed, self.settings, self._identity))

    def _fall_back(self, error: Exception, ready_at: float | None = None) -> None:
        if _is_stopping():
            return
        if not isinstance(error, TurnstileError):
            logging.getLogger(__name__).error("Connecting to %s failed", self.info.name, exc_info=error)
        stable = ready_at is not None and time.monotonic() - ready_at > STABLE_SECONDS
        self._connection, self.setbacks = None, 1 if stable else self.setbacks + 1
        reason = well_formed(redact(str(error) or type(error).__name__))
        self.records.log(reason)
        # An address may come back at any time. A command that has never worked, or keeps dying, will not.
        hopeful = self.settings.url or (self.info.state != "starting" and self.setbacks <= len(BACKOFF_SECONDS))
        if isinstance(error, NeedsLogin):
            self._publish(replace(self.info, state="needs_login", error=reason))
        elif isinstance(error, ServerError) and hopeful:
            self._publish(replace(self.info, state="retrying", error=reason))
        else:
            self._reset("failed", f"{self.info.warning} {reason}".strip())

    def _reset(self, state: ServerState, error: str = "") -> None:
        self._listed = []
        confinement = str(self.settings.sandbox or "")
        self._publish(ServerInfo(self.info.name, state, origin_of(self.settings), error, confinement=confinement))

    def _publish(self, info: ServerInfo) -> None:
        news, self._news = self._news, asyncio.Event()
        news.set()
        if info != self.info:
            self.info = info
            self._changed()


def _is_stopping() -> bool:
    """An error during the SDK's clean-up can take the place of the cancellation."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _skills(listed: list[object]) -> tuple[Json, ...]:
    if not listed:
        return ()
    from turnstile.mcp_client import skills

    return skills.described(listed)
