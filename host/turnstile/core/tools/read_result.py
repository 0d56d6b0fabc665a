"""The built-in tool with which Claude fetches what has left its context."""

from turnstile.core.gate.gate import BuiltIn, Invocation
from turnstile.core.run import Run
from turnstile.core.tools.tool import READ_RESULT_NAME, Result, host_tool


def stored_text(run: Run, id: str) -> str | None:
    """All of a call's result, of a part of a prompt, or of the rounds that a compaction dropped."""
    return run.conversation.texts.get(id) or run.journal.result(id)


async def _read(invocation: Invocation) -> Result:
    arguments = invocation.arguments
    text = stored_text(invocation.gate.run, arguments["id"])
    if text is None:
        return Result.of("Nothing is stored under that id. For a result, use the id of its tool call.", "failed")
    offset, search = int(arguments.get("offset", 0)), arguments.get("search", "")
    return Result.of(invocation.turn.results.read(text, offset=offset, search=search))


READ_RESULT = BuiltIn(
    tool=host_tool(
        READ_RESULT_NAME,
        "Page or search a tool result or an input that was stored or cleared.",
        required=["id"],
        id={"type": "string", "description": "Its id, or that of its tool call"},
        offset={"type": "integer", "minimum": 0, "description": "The character to start at"},
        search={"type": "string", "description": "List the places with this plain text, in any case"},
    ),
    run=_read,
)
