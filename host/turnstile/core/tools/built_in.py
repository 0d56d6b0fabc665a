"""The tools that Turnstile itself offers. They pass the gate like any other."""

from turnstile.core.tools.tool import Tool

HOST = "turnstile"


def _built_in(name: str, description: str, required: str, **properties: object) -> Tool:
    schema = {"type": "object", "properties": properties, "required": [required], "additionalProperties": False}
    hints = {"readOnlyHint": True, "openWorldHint": False}
    return Tool(HOST, name, description, schema, hints, trusted=True, origin="built in", from_host=True)


READ_RESULT = _built_in(
    "read_result",
    "Page or search an earlier tool result that was stored or cleared.",
    required="id",
    id={"type": "string", "description": "The id of that tool call"},
    offset={"type": "integer", "minimum": 0, "description": "The character to start at"},
    search={"type": "string", "description": "List the places with this plain text, in any case"},
)
DELEGATE = _built_in(
    "delegate",
    "Hand a task that needs much reading to a subagent with a fresh context and the read-only tools. Only its "
    "summary comes back. Several can run at once. Do a few lookups yourself.",
    required="task",
    task={"type": "string", "description": "The whole task and what to report; it sees nothing else"},
)
BUILT_IN = (READ_RESULT, DELEGATE)
