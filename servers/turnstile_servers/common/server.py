"""The SDK's server, made strict about arguments and sparing with tokens."""

import json
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from mcp import MCPError
from mcp.server.extension import Extension
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import INVALID_PARAMS, CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations
from pydantic import AfterValidator, ValidationError

from turnstile_servers.common.errors import Refusal

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False)
CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=False)

MAX_TEXT = 2000


def _check_text(text: str) -> str:
    if not text.strip() or len(text) > MAX_TEXT:
        raise ValueError(f"must be 1 to {MAX_TEXT} characters and not blank")
    return text


# Bounds are checked in code: a schema that states them does not qualify for Claude's strict tool use.
Text = Annotated[str, AfterValidator(_check_text)]


class StrictServer(MCPServer[None]):
    """Refuses unknown arguments, reports a `Refusal` in its own words, and keeps schemas and results short."""

    def __init__(self, name: str, *, title: str, instructions: str, extensions: Sequence[Extension] = ()) -> None:
        super().__init__(
            name, title=title, instructions=instructions, version="1", log_level="WARNING", extensions=extensions
        )

    async def list_tools(self) -> list[Tool]:
        return [_tightened(tool) for tool in await super().list_tools()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await super().list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known)):
                raise ToolError(f"Unknown argument: {', '.join(unknown)}. {name} takes: {', '.join(known) or 'none'}.")
        try:
            result = await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, Refusal):
                raise ToolError(str(error.__cause__)) from None
            # A subclass is a crash, such as a result that does not fit its model: not the caller's mistake.
            if type(error) is ToolError and isinstance(error.__cause__, ValidationError):
                raise ToolError(_describe(error.__cause__)) from None
            raise
        return _compacted(result) if isinstance(result, CallToolResult) else result

    def run_http(self, listener: socket.socket) -> None:
        import uvicorn

        # Given a loopback host, the SDK refuses other Host and Origin headers, which stops DNS rebinding.
        app = self.streamable_http_app(host=listener.getsockname()[0])
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


@contextmanager
def refusals_as_protocol_errors() -> Iterator[None]:
    """For resources and prompts, which have no error result; the SDK would hide the message."""
    try:
        yield
    except Refusal as refusal:
        raise MCPError(INVALID_PARAMS, str(refusal)) from None


def _tightened(tool: Tool) -> Tool:
    properties = {name: _without_null(schema) for name, schema in tool.input_schema["properties"].items()}
    schema = {**tool.input_schema, "properties": properties, "additionalProperties": False}
    return tool.model_copy(update={"input_schema": schema, "description": " ".join((tool.description or "").split())})


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """`X | None = None` becomes X: leaving the argument out says the same in fewer tokens."""
    match schema:
        case {"anyOf": [only, {"type": "null"}], "default": None, **rest}:
            return {**only, **rest}
    return schema


def _describe(error: ValidationError) -> str:
    problems = (
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    )
    return f"Invalid argument. {'; '.join(problems)}"


def _compacted(result: CallToolResult) -> CallToolResult:
    if not isinstance(result.structured_content, dict):
        return result
    data = {key: value for key, value in result.structured_content.items() if value is not None}
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)
