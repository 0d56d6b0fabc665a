"""Follows a call that a server answered with a task: of the tasks extension, or of revision 2025-11-25."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from turnstile.base.wire import Json, text_block
from turnstile.core.tools.tool import TaskHandle
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError, refusal
from turnstile.mcp_client.http_session import sending_in
from turnstile.mcp_client.progress import Progress
from turnstile.mcp_client.server import Server

if TYPE_CHECKING:
    from turnstile.mcp_client.connection import Connection

USUAL_PAUSE, SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 0.05, 60.0
CANCEL_SECONDS = 2.0


class Task:
    """Asks after one task until it ends, across lost connections. It never makes the call again."""

    def __init__(self, server: Server, handle: TaskHandle) -> None:
        self._server, self._handle = server, handle
        self._earlier_session = ""
        self._answers: dict[str, Json] = {}
        self._delivered: set[str] = set()
        self._pause = USUAL_PAUSE

    async def result(self, progress: Progress) -> Json:
        """The call's result in wire form. If that cannot be had, the outcome is unknown."""
        server = self._server
        heard_at = server.clock.now()
        progress.task_id = self._handle.id
        while True:
            try:
                result = await self._step(await server.connection(), progress)
            except (NoAnswer, NotSent) as error:
                is_hopeless = server.info.state not in ("ready", "retrying", "starting")
                if is_hopeless or server.clock.now() - heard_at > server.settings.timeout:
                    raise NoAnswer(f"The server's task {self._handle.id} could not be followed. {error}") from None
            except ServerError as error:
                raise NoAnswer(f"The server no longer tells of its task {self._handle.id}. {error}") from None
            else:
                if result is not None:
                    return result
                heard_at = server.clock.now()
            await asyncio.sleep(self._pause)

    async def cancel(self) -> None:
        with suppress(ServerError, TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                connection = await self._server.connection()
                connection.session.open_tasks.discard(self._handle.id)
                await self._send(connection, "tasks/cancel")

    async def _step(self, connection: Connection, progress: Progress) -> Json | None:
        connection.session.open_tasks.add(self._handle.id)
        state = await self._send(connection, "tasks/get")
        progress.task_is(state)
        self._pause = _pause(state)
        match state:
            case {"status": "working"}:
                return None
            case {"status": "input_required", "inputRequests": dict(requests)}:
                await self._answer(connection, requests)
                return None
            case {"status": "completed", "result": dict(result)}:
                pass
            case {"status": "failed", "error": dict(error)}:
                result = _failure(str(refusal(error)))
            case {"status": "cancelled"}:
                result = _failure("The server's task was cancelled, perhaps after doing part of its work.", state)
            case {"status": "completed" | "input_required" | "failed"}:
                result = await self._fetch_result(connection, state)
            case _:
                raise ServerError(f"Its answer has no status that the protocol knows: {state.get('status')!r}.")
        connection.session.open_tasks.discard(self._handle.id)
        return result

    async def _answer(self, connection: Connection, requests: Json) -> None:
        """A question stays listed for a while after its answer, and is put to the person only once."""
        for key in [key for key in requests if key not in self._delivered]:
            if key not in self._answers:
                self._answers[key] = await connection.answer_input(key, requests[key])
            await self._send(connection, "tasks/update", inputResponses={key: self._answers[key]})
            self._delivered.add(key)

    async def _fetch_result(self, connection: Connection, state: Json) -> Json:
        """In 2025-11-25 this request waits for the end, and the task's questions come while it does."""
        try:
            return await self._send(connection, "tasks/result", seconds=self._server.settings.max_call_seconds)
        except ServerError as error:
            if isinstance(error, NoAnswer | NotSent) or state["status"] != "failed":
                raise
            return _failure(f"The server's task failed. {error}", state)

    async def _send(self, connection: Connection, method: str, seconds: float | None = None, **params: object) -> Json:
        """Some servers know a task only in the session that began it."""
        try:
            with sending_in(self._earlier_session):
                return await connection.task_request(method, {"taskId": self._handle.id, **params}, seconds)
        except ServerError as error:
            is_elsewhere = self._handle.session not in ("", connection.session.id, self._earlier_session)
            if isinstance(error, NoAnswer | NotSent) or not is_elsewhere:
                raise
        self._earlier_session = self._handle.session
        return await self._send(connection, method, seconds, **params)


def _pause(state: Json) -> float:
    milliseconds = state.get("pollIntervalMs", state.get("pollInterval"))
    if not isinstance(milliseconds, int | float):
        return USUAL_PAUSE
    return max(SHORTEST_PAUSE, min(LONGEST_PAUSE * 1000, milliseconds) / 1000)


def _failure(text: str, state: Json | None = None) -> Json:
    said = state.get("statusMessage") if state else None
    return {"isError": True, "content": [text_block(f"{text} It says: {said}" if said else text)]}
