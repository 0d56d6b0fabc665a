"""Gets a server's answers in wire form.

The SDK's models refuse a whole result over one odd entry, even after the tool has run. So this middleware sets the
answer aside and shows the SDK a blank one.
"""

from collections.abc import Awaitable
from contextvars import ContextVar

from mcp import Client
from mcp.client import MCPMessage, SendNext
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp_types import Request, Result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from turnstile.base.wire import Json
from turnstile.mcp_client.catalog import named

_BLANK = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
LIST_OF = {
    "tools/call": "content",
    "tools/list": "tools",
    "resources/read": "contents",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/get": "messages",
    "prompts/list": "prompts",
    "skills/list": "skills",
}
"""The key under which each method's answer has its entries."""
_kept: ContextVar[list[Json]] = ContextVar("kept")


async def raw_answer(request: Awaitable[object]) -> Json:
    kept: list[Json] = []
    token = _kept.set(kept)
    try:
        await request
    finally:
        _kept.reset(token)
    return kept[-1]


async def raw_request(client: Client, method: str, params: Json) -> Json:
    """For a request that needs nothing of the SDK but its framing."""
    return await raw_answer(client.session.send_request(Request[Json, str](method=method, params=params), Result))


async def set_aside(message: MCPMessage, call_next: SendNext) -> Json:
    raw = await call_next(message)
    if message.method not in LIST_OF or raw.get("resultType") == "input_required":
        return raw
    _kept.get().append(raw)
    if message.method == "tools/list" and message.context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        cursor = raw.get("nextCursor")
        return _BLANK | {"tools": _for_headers(raw), "nextCursor": cursor if isinstance(cursor, str) else None}
    return _BLANK | {LIST_OF[message.method]: []}


def _for_headers(page: Json) -> list[Json]:
    """The SDK mirrors marked arguments into HTTP headers, so it has to see the marks. Wrong ones rule a tool out."""
    shown = []
    for tool in named(tools if isinstance(tools := page.get("tools"), list) else [], "name"):
        if not isinstance(schema := tool.get("inputSchema"), dict):
            continue
        if reason := find_invalid_x_mcp_header(schema):
            tool["unusable"] = f"its x-mcp-header is invalid: {reason}"
        elif isinstance(properties := schema.get("properties"), dict):
            shown.append({"name": tool["name"], "inputSchema": {"type": "object", "properties": properties}})
    return shown
