"""The built-in tool with which Claude fetches what has left its context."""

from turnstile.core.gate.gate import BuiltIn, Invocation
from turnstile.core.tools.tool import Result, host_tool


async def _read(invocation: Invocation) -> Result:
    return invocation.turn.results.read(invocation.arguments)


READ_RESULT = BuiltIn(
    tool=host_tool(
        "read_result",
        "Page or search an earlier tool result that was stored or cleared.",
        required=["id"],
        id={"type": "string", "description": "The id of that tool call"},
        offset={"type": "integer", "minimum": 0, "description": "The character to start at"},
        search={"type": "string", "description": "List the places with this plain text, in any case"},
    ),
    run=_read,
)
