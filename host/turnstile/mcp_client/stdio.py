"""A transport over a process of ours. Unlike the SDK's own, it has a size limit and forgives stray output."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import SessionMessage
from mcp_types import PARSE_ERROR, ErrorData, JSONRPCError, JSONRPCMessage, JSONRPCResponse, jsonrpc_message_adapter
from pydantic import ValidationError

from turnstile.base.wire import dumps
from turnstile.mcp_client.failures import ServerError
from turnstile.mcp_client.http_session import HttpSession
from turnstile.mcp_client.process import Process
from turnstile.mcp_client.records import Records

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


class Stdio:
    """The channel to one process."""

    def __init__(self, process: Process, records: Records) -> None:
        self._process, self._records = process, records
        self._answered: set[object] = set()
        self.lost, self.session = process.lost, HttpSession()

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Streams]:
        deliver, incoming = anyio.create_memory_object_stream[Incoming](64)
        outgoing, collect = anyio.create_memory_object_stream[SessionMessage](64)
        pumps = [asyncio.create_task(self._read(deliver)), asyncio.create_task(self._write(collect))]
        with deliver, incoming, outgoing, collect:
            try:
                yield incoming, outgoing
            finally:
                for pump in pumps:
                    pump.cancel()

    def explain(self, error: Exception) -> ServerError | None:
        return self.lost.result() if isinstance(error, ConnectionClosedError) and self.lost.done() else None

    async def _write(self, messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for item in messages:
            if isinstance(item.message, JSONRPCResponse):
                self._answered.add(item.message.id)
            line = dumps(item.message.model_dump(mode="json", by_alias=True, exclude_unset=True))
            self._records.message(line, sent=True)
            self._process.write(line.encode() + b"\n")

    async def _read(self, messages: MemoryObjectSendStream[Incoming]) -> None:
        with messages, suppress(anyio.BrokenResourceError):
            while (lines := await self._process.output.get()) is not None:
                stray = []
                for line in lines:
                    if message := self._parse(line):
                        self._records.message(line, sent=False)
                        await messages.send(SessionMessage(message))
                    elif line.strip():
                        stray.append(f"stdout: {line}")
                self._records.log("".join(stray))

    def _parse(self, line: str) -> JSONRPCMessage | None:
        if '"jsonrpc"' not in line or (start := line.find("{")) < 0:
            return None
        try:
            raw, _ = json.JSONDecoder(strict=False).raw_decode(line, start)
        except ValueError, RecursionError:
            return None
        if "jsonrpc" not in raw or not isinstance(raw.get("id", 0), int | str):
            return None
        # After text with no newline may come an answer, but also a log of what we sent.
        if line[:start].strip("\ufeff \t\r") and ("result" not in raw or raw.get("id") in self._answered):
            return None
        if "result" in raw and raw.get("error") is None:
            raw = {"jsonrpc": "2.0", "id": raw.get("id"), "result": {} if raw["result"] is None else raw["result"]}
        try:
            return jsonrpc_message_adapter.validate_python(raw, by_name=False)
        except ValidationError:
            if "method" in raw or "id" not in raw or isinstance(raw["id"], bool):
                return None
            error = ErrorData(code=PARSE_ERROR, message=line.strip()[:300])
            return JSONRPCError(jsonrpc="2.0", id=raw["id"], error=error)
