"""Middleware that gets the opening exchange past the ways in which servers depart from it."""

from collections.abc import Callable
from dataclasses import replace

import anyio
from mcp.client import MCPMessage, SendNext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_REQUEST, REQUEST_TIMEOUT
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from turnstile.base.wire import Json
from turnstile.mcp_client.catalog import as_object
from turnstile.mcp_client.failures import Forbidden, ServerError

PROBE_SECONDS = 5.0


class Handshake:
    """Opens one connection, and keeps what the server declared."""

    def __init__(self, startup_timeout: float, explain: Callable[[Exception], ServerError]) -> None:
        self._probe_seconds = min(PROBE_SECONDS, startup_timeout / 2)
        self._explain = explain
        self.probe_ignored = False
        self.capabilities: dict[str, Json] = {}

    async def middleware(self, message: MCPMessage, call_next: SendNext) -> Json:
        if message.method == "server/discover":
            return self._mended(await self._probe(message, call_next))
        if message.method == "initialize":
            answer = await self._initialize(message, call_next)
            return self._mended(answer) | {"serverInfo": {"name": "", "version": ""}}
        return await call_next(message)

    async def _probe(self, message: MCPMessage, call_next: SendNext) -> Json:
        """Old servers ignore the probe, and gateways forbid it. An MCPError makes the SDK try `initialize`."""
        with anyio.move_on_after(None if self.probe_ignored else self._probe_seconds):
            try:
                return await call_next(message)
            except MCPError as error:
                if isinstance(self._explain(error), Forbidden):
                    raise MCPError(INVALID_REQUEST, "The probe was forbidden") from None
                raise
        self.probe_ignored = True
        raise MCPError(REQUEST_TIMEOUT, "The probe was not answered")

    async def _initialize(self, message: MCPMessage, call_next: SendNext) -> Json:
        """A server should answer with a revision that it speaks. Some refuse ours instead, and list theirs."""
        # Extensions came with the newer protocol, and strict old servers refuse a field that they do not know.
        offered = {name: value for name, value in message.params["capabilities"].items() if name != "extensions"}
        params = {**message.params, "capabilities": offered}
        try:
            return await call_next(replace(message, params=params))
        except MCPError as error:
            refusal = str(self._explain(error))
            older = [
                revision
                for revision in HANDSHAKE_PROTOCOL_VERSIONS
                if revision in refusal and revision < params["protocolVersion"]
            ]
            if not older or any(revision in refusal for revision in MODERN_PROTOCOL_VERSIONS):
                raise
        return await call_next(replace(message, params=params | {"protocolVersion": max(older)}))

    def _mended(self, answer: Json) -> Json:
        """Shows the SDK no capabilities, since it refuses a server over one of an odd shape."""
        declared = as_object(answer.get("capabilities"))
        self.capabilities = {name: as_object(value) for name, value in declared.items() if value not in (None, False)}
        instructions = answer.get("instructions")
        return answer | {"capabilities": {}, "instructions": instructions if isinstance(instructions, str) else None}
