"""One live connection: its requests with their deadlines, and what their failures mean."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import cache
from importlib.metadata import version
from typing import Any, Protocol

import anyio
import mcp_types as types
from mcp import Client, Method
from mcp.client import MCPMessage, NotificationFilter
from mcp.client.extension import advertise
from mcp.client.session import ClientRequestContext
from mcp.shared.exceptions import ConnectionClosedError, MCPError, UrlElicitationRequiredError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel, TypeAdapter, ValidationError

from turnstile.base.wire import Json, dumps, shorten
from turnstile.config.settings import ServerSettings
from turnstile.core.tools.tool import TaskHandle
from turnstile.mcp_client.answers import raw_answer, raw_request, set_aside
from turnstile.mcp_client.catalog import as_object, named
from turnstile.mcp_client.deadline import deadline
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError, refusal
from turnstile.mcp_client.handshake import Handshake
from turnstile.mcp_client.http_session import HttpSession
from turnstile.mcp_client.lists import SKILLS, Lists
from turnstile.mcp_client.progress import Progress, ProgressRoutes
from turnstile.mcp_client.questions import Questions

TASKS = "io.modelcontextprotocol/tasks"
TASK_LIFETIME_MS = 24 * 3600 * 1000
"""What we ask a server of 2025-11-25 for, so that a result is still there after a night."""


class _AnyParams(types.RequestParams, extra="allow"):
    """For a method that the SDK has no model of."""


class Channel(Protocol):
    """What carries a connection: a process, or an address."""

    lost: asyncio.Future[ServerError]
    session: HttpSession

    def transport(self) -> AbstractAsyncContextManager[Any]: ...

    def explain(self, error: Exception) -> ServerError | None:
        """None unless the channel knows more about the error than the protocol does."""


class Connection:
    """The SDK's client over one channel. Answers are in wire form, and every failure is a ServerError."""

    def __init__(
        self,
        channel: Channel,
        *,
        probe: bool,
        settings: Callable[[], ServerSettings],
        questions: Questions,
        progress: ProgressRoutes,
        lists_changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        self._channel = channel
        self._settings = settings
        self._questions = questions
        self._log = log
        self._requests = 0
        self.lost, self.session = channel.lost, channel.session
        self.handshake = Handshake(settings().startup_timeout, self._explain)
        self.lists = Lists(self._page, lists_changed, log)
        self._progress = progress
        self.client = Client(
            channel.transport(),
            mode="auto" if probe else "legacy",
            client_info=_introduction(),
            elicitation_callback=questions.answer,
            list_roots_callback=questions.list_roots if questions.roots else None,
            log_level="info",
            validate_tool_results=False,  # The tool has run by then, and its result is worth more than its form.
            extensions=[advertise(SKILLS), advertise(TASKS)],
            middleware=[self.handshake.middleware, set_aside, NotificationFilter(self._notified)],
        )

    @property
    def modern(self) -> bool:
        return self.client.protocol_version in MODERN_PROTOCOL_VERSIONS

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Must be entered and left by one task. Any task may make requests in between."""
        try:
            async with self.client, asyncio.TaskGroup() as group:
                followers = await self.lists.start(self.client, self.handshake.capabilities, group)
                yield
                await self._let_requests_finish()
                for follower in followers:
                    follower.cancel()
        except Exception as error:
            raise self._explain(error) from error

    async def call(self, name: str, arguments: Json, progress: Progress) -> Json | TaskHandle:
        asks_for_task = self._wants_task(name)
        async with self._request() as keep_alive:
            progress.keep_alive = keep_alive
            if asks_for_task:
                params = {
                    "name": name,
                    "arguments": arguments,
                    "task": {"ttl": TASK_LIFETIME_MS},
                    "_meta": {"progressToken": progress.token},
                }
                raw = await raw_request(self.client, "tools/call", params)
            else:
                raw = await raw_answer(self.client.call_tool(name, arguments, meta={"progress_token": progress.token}))
        match raw:
            case {"resultType": "task", "taskId": str(task_id)}:
                return TaskHandle(task_id, self.session.id)
            case {"task": {"taskId": str(task_id)}} if asks_for_task:
                return TaskHandle(task_id, self.session.id)
            case {"resultType": "task"}:
                raise NoAnswer("The server answered with a task, but gave it no id.")
        return raw

    async def task_request(self, method: str, params: Json, seconds: float | None) -> Json:
        request = Method(method, _AnyParams, RootModel[Json], name_param="taskId")
        async with self._request(seconds):
            return (await self.client.request(request, _AnyParams(**params))).root

    async def answer_input(self, key: str, request: object) -> Json:
        """A task's question is treated like any other of the server's."""
        try:
            question = TypeAdapter[types.InputRequest](types.InputRequest).validate_python(request, by_name=False)
        except ValidationError:
            raise ServerError("It asks for input in a form that the protocol does not have.") from None
        context = ClientRequestContext(session=self.client.session, request_id=key)
        answer = await self.client.session.dispatch_input_request(context, question)
        if isinstance(answer, types.ErrorData):
            raise ServerError(f"It asks for what Turnstile does not give: {answer.message}.")
        return answer.model_dump(by_alias=True, mode="json", exclude_none=True)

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

    def _wants_task(self, name: str) -> bool:
        """In 2025-11-25 it is for us to ask, where the tool allows it. Later the server decides."""
        if self.modern or "tasks" not in self.handshake.capabilities:
            return False
        tool = next((tool for tool in named(self.lists.tools.items, "name") if tool["name"] == name), {})
        return as_object(tool.get("execution")).get("taskSupport") in ("optional", "required")

    async def _page(self, method: str, cursor: str | None) -> Json:
        settings = self._settings()
        async with self._request(max(settings.timeout, settings.startup_timeout)):
            try:
                if method == "tools/list":  # The SDK learns from this list which arguments go into headers.
                    return await raw_answer(self.client.list_tools(cursor=cursor))
                return await raw_request(self.client, method, {} if cursor is None else {"cursor": cursor})
            except MCPError as error:
                if error.code != types.METHOD_NOT_FOUND:
                    raise
        return {}

    @asynccontextmanager
    async def _request(self, seconds: float | None = None) -> AsyncIterator[Callable[[], None]]:
        """Yields the way to say that the server has given a sign of life."""
        if self.lost.done():
            raise NotSent(str(self.lost.result()))
        patience = seconds or self._settings().timeout
        silent = f"The server was silent for {patience:g} s (`timeout`), so the request was cancelled."
        self._requests += 1
        try:
            async with deadline(self._questions.clock, patience, silent) as allow:
                yield lambda: allow(patience)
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
        if isinstance(error, ServerError):
            return error
        if explained := self._channel.explain(error):
            return explained
        match error:
            case ConnectionClosedError():
                return NoAnswer("The connection was lost before the server answered.")
            case MCPError(code=types.PARSE_ERROR):
                return NoAnswer(f"The server's answer could not be read: {shorten(error.message, 300)}")
            case MCPError():
                return refusal(error.error.model_dump())
            case ValidationError():
                first = error.errors()[0]
                return NoAnswer(f"The server's answer breaks the protocol at {first['loc']}: {first['msg']}.")
        return NoAnswer(f"The exchange with the server failed: {error or type(error).__name__}")

    async def _let_requests_finish(self) -> None:
        """Each learns its own fate, which may be more certain than a closed connection."""
        with anyio.move_on_after(1):
            while self._requests:
                await asyncio.sleep(0.01)

    def _notified(self, message: MCPMessage) -> MCPMessage | None:
        """Runs in wire order, so a change is known before the result of the call that made it."""
        match message.method.split("/"):
            case ["notifications", "progress"]:
                self._progress.deliver(message.params)
                return None
            case ["notifications", "tasks", *_]:
                self._progress.deliver_task_status(message.params)
                return None
            case ["notifications", "message"]:
                data = message.params.get("data")
                source = " ".join(str(message.params[key]) for key in ("level", "logger") if message.params.get(key))
                self._log(f"{source}: {data if isinstance(data, str) else dumps(data)}")
                return None
            case ["notifications", kind, "list_changed"]:
                self.lists.mark_stale(kind)
        return message


@cache
def _introduction() -> types.Implementation:
    return types.Implementation(name="turnstile", title="Turnstile", version=version("turnstile-host"))
