"""One live connection: the handshake in either era, the server's lists, and requests with their deadlines."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any, Protocol

import anyio
import mcp_types as types
from mcp import Client
from mcp.client import MCPMessage, NotificationFilter, SendNext
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError, UrlElicitationRequiredError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from turnstile.base.wire import Json, dumps, shorten
from turnstile.config.settings import ServerSettings
from turnstile.core.ports import OnProgress
from turnstile.mcp_client.answers import raw_answer, set_aside
from turnstile.mcp_client.deadline import deadline
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError
from turnstile.mcp_client.listing import LONGEST_PAUSE, Listing
from turnstile.mcp_client.questions import Questions

PROBE_SECONDS = 5.0
SIDE_LIST_SECONDS = 3.0
ERROR_CHARACTERS = 4000


class Channel(Protocol):
    lost: asyncio.Future[ServerError]

    def transport(self) -> AbstractAsyncContextManager[Any]: ...

    def explain(self, error: Exception) -> ServerError | None:
        """None unless the channel knows more about the error than the protocol does."""


class Connection:
    def __init__(
        self,
        channel: Channel,
        legacy: bool,
        settings: Callable[[], ServerSettings],
        questions: Questions,
        changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        self._channel, self._settings, self._questions, self._log = channel, settings, questions, log
        self._requests = 0
        self.lost = channel.lost
        self.probe_ignored = False
        self.client = client = Client(
            channel.transport(),
            mode="legacy" if legacy else "auto",
            client_info=_introduction(),
            elicitation_callback=questions.answer,
            list_roots_callback=questions.list_roots if questions.roots else None,
            log_level="info",
            validate_tool_results=False,  # The tool has run by then, and its result is worth more than its form.
            middleware=[self._limit_probe, set_aside, NotificationFilter(self._notified)],
        )
        self.tools, self.resources, self.templates, self.prompts = (
            Listing(key, partial(self._page, fetch), changed, log)
            for key, fetch in (
                ("tools", client.list_tools),
                ("resources", client.list_resources),
                ("resourceTemplates", client.list_resource_templates),
                ("prompts", client.list_prompts),
            )
        )
        self._lists = {"tools": [self.tools], "resources": [self.resources, self.templates], "prompts": [self.prompts]}

    @property
    def modern(self) -> bool:
        return self.client.protocol_version in MODERN_PROTOCOL_VERSIONS

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Must be entered and left by one task. Any task may make requests in between."""
        try:
            async with self.client, asyncio.TaskGroup() as group:
                tasks = await self._fetch_lists(group)
                yield
                await self._let_requests_finish()
                for task in tasks:
                    task.cancel()
        except Exception as error:
            raise self._explain(error) from error

    async def call(self, name: str, arguments: Json, on_progress: OnProgress) -> Json:
        settings, clock = self._settings(), self._questions.clock
        too_long = f"The call was cancelled after {settings.max_call_seconds:g} s in all (`max_call_seconds`)."

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            allow(settings.timeout)
            if math.isfinite(progress) and math.isfinite(total or 0):
                on_progress(progress, total, message)

        async with deadline(clock, settings.max_call_seconds, too_long), self._request() as allow:
            raw = await raw_answer(self.client.call_tool(name, arguments, progress_callback=progress))
        if not self.tools.current:  # Claude's next request should have the tools that this call brought.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.tools.refresh(), SIDE_LIST_SECONDS)
        return raw

    async def read_resource(self, uri: str) -> Json:
        async with self._request():
            return await raw_answer(self.client.read_resource(uri))

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> Json:
        async with self._request():
            return await raw_answer(self.client.get_prompt(name, arguments))

    async def complete(self, ref: Json, argument: str, value: str, context: dict[str, str]) -> list[str]:
        kind = types.PromptReference if ref.get("type") == "ref/prompt" else types.ResourceTemplateReference
        async with self._request():
            typed = {"name": argument, "value": value}
            return (await self.client.complete(kind.model_validate(ref), typed, context or None)).completion.values

    @asynccontextmanager
    async def _request(self, seconds: float | None = None) -> AsyncIterator[Callable[[float], None]]:
        if self.lost.done():
            raise NotSent(str(self.lost.result()))
        seconds = seconds or self._settings().timeout
        silent = f"The server was silent for {seconds:g} s (`timeout`), so the request was cancelled."
        self._requests += 1
        try:
            async with deadline(self._questions.clock, seconds, silent) as allow:
                yield allow
        except asyncio.CancelledError:
            if self._requests == 1:  # An old server's question does not say which request it belongs to.
                self._questions.withdraw()
            raise
        except Exception as error:
            raise await self._after_visits(error) or self._explain(error) from error
        finally:
            self._requests -= 1

    async def _after_visits(self, error: Exception) -> ServerError | None:
        """In 2025-11-25 a server can turn a request down until the person has been to an address."""
        if not isinstance(error, MCPError) or error.code != types.URL_ELICITATION_REQUIRED:
            return None
        with suppress(ValueError, TypeError, AttributeError):
            for visit in UrlElicitationRequiredError.from_error(error.error).elicitations:
                if (await self._questions.visit(visit)).action != "accept":
                    return ServerError(f"The server needs a step in the browser, which was not taken: {visit.message}")
            return ServerError("The server needs a step in the browser. Try again once the user has finished it.")
        return None

    def _explain(self, error: Exception) -> ServerError:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if explained := error if isinstance(error, ServerError) else self._channel.explain(error):
            return explained
        match error:
            case ConnectionClosedError():
                return NoAnswer("The connection was lost before the server answered.")
            case MCPError(code=types.PARSE_ERROR):
                return NoAnswer(f"The server's answer could not be read: {shorten(error.message, 300)}")
            case MCPError():
                details = "" if error.data in (None, "") else f" {dumps(error.data)}"
                text = shorten(error.message + details, ERROR_CHARACTERS)
                return ServerError(f"The server answered with error {error.code}: {text}")
            case ValidationError():
                first = error.errors()[0]
                return NoAnswer(f"The server's answer breaks the protocol at {first['loc']}: {first['msg']}.")
        return NoAnswer(f"The exchange with the server failed: {error or type(error).__name__}")

    async def _fetch_lists(self, group: asyncio.TaskGroup) -> list[asyncio.Task[None]]:
        declared = self.client.server_capabilities.model_dump(exclude_none=True)
        kinds = [kind for kind in self._lists if kind in declared] or ["tools"]
        lists = [listing for kind in kinds for listing in self._lists[kind]]
        tasks = [group.create_task(listing.follow()) for listing in lists]
        if self.modern and (changing := [kind for kind in kinds if declared.get(kind, {}).get("list_changed")]):
            tasks.append(group.create_task(self._listen(changing, listening := asyncio.Event())))
            with anyio.move_on_after(SIDE_LIST_SECONDS):
                await listening.wait()
        others = [group.create_task(listing.refresh()) for listing in lists if listing is not self.tools]
        if "tools" in kinds:
            await (self.tools.fetch() if "tools" in declared else self.tools.refresh())
        if others:  # Slow ones join later.
            await asyncio.wait(others, timeout=SIDE_LIST_SECONDS)
        return tasks + others

    async def _page(self, fetch: Callable[..., Awaitable[object]], cursor: str | None) -> Json:
        settings = self._settings()
        async with self._request(max(settings.timeout, settings.startup_timeout)):
            try:
                return await raw_answer(fetch(cursor=cursor))
            except MCPError as error:
                if error.code != types.METHOD_NOT_FOUND:
                    raise
        return {}

    async def _listen(self, kinds: list[str], listening: asyncio.Event) -> None:
        """A modern server announces changes only while this stream is open. `_notified` acts on them."""
        pause, wanted = 0.5, [kind in kinds for kind in ("tools", "prompts", "resources")]
        while not self.lost.done():
            try:
                async with self.client.listen(
                    tools_list_changed=wanted[0], prompts_list_changed=wanted[1], resources_list_changed=wanted[2]
                ) as changes:
                    if listening.is_set():
                        self._mark_stale(*kinds)
                    listening.set()
                    async for _ in changes:
                        pause = 0.5
            except SubscriptionLost:
                pass
            except Exception as error:
                self._log(f"It cannot announce changes. {self._explain(error)}")
                if isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND:
                    return listening.set()
            listening.set()
            await asyncio.sleep(pause := min(pause * 2, LONGEST_PAUSE))
        return None

    async def _let_requests_finish(self) -> None:
        """Each learns its own fate, which may be more certain than a closed connection."""
        with anyio.move_on_after(1):
            while self._requests:
                await asyncio.sleep(0.01)

    async def _limit_probe(self, message: MCPMessage, call_next: SendNext) -> Json:
        """Many old servers never answer the probe. The SDK falls back to their handshake on any error."""
        if message.method != "server/discover" or self.probe_ignored:
            return await call_next(message)
        with anyio.move_on_after(min(PROBE_SECONDS, self._settings().startup_timeout / 2)):
            return await call_next(message)
        self.probe_ignored = True
        raise MCPError(types.REQUEST_TIMEOUT, "The probe was not answered")

    def _notified(self, message: MCPMessage) -> MCPMessage:
        """Runs in wire order, so a change is known before the result of the call that made it."""
        match message.method.split("/"):
            case ["notifications", kind, "list_changed"] if kind in self._lists:
                self._mark_stale(kind)
            case ["notifications", "message"]:
                data = message.params.get("data")
                source = " ".join(str(message.params[key]) for key in ("level", "logger") if message.params.get(key))
                self._log(f"{source}: {data if isinstance(data, str) else dumps(data)}")
        return message

    def _mark_stale(self, *kinds: str) -> None:
        for kind in kinds:
            for listing in self._lists[kind]:
                listing.stale.set()


@cache
def _introduction() -> types.Implementation:
    return types.Implementation(name="turnstile", title="Turnstile", version=version("turnstile-host"))
