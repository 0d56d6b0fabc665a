"""What Claude is told about a call that the gate did not send, or not as it was proposed."""

import difflib
from collections.abc import Collection

from turnstile.base.wire import INVALID_JSON, Json, dumps, shorten
from turnstile.core.events import CallDecided
from turnstile.core.tools.tool import HOST, Result, Tool
from turnstile.privacy.secrets import SECRET
from turnstile.schema.validation import Problem, problems

EDITED = "[The user edited this call's arguments to: "
TOOL_CHANGED = Result.of("Not run: the tool changed or went away while the call waited.", "not_started")


def unknown_tool(name: str, names: Collection[str]) -> Result:
    if name in names:
        return Result.of(f"{name} is not available now: its server is off or no longer offers it.", "not_started")
    close = difflib.get_close_matches(name, names, n=3, cutoff=0.4)
    advice = f"Did you mean {' or '.join(close)}?" if close else "Use one of the tools that you were given."
    return Result.of(f"There is no tool named {name}. {advice}", "not_started")


def invalid_input(tool: Tool, arguments: Json) -> Result | None:
    found = (
        [Problem("the input is not a JSON object")] if INVALID_JSON in arguments else problems(tool.schema, arguments)
    )
    if not found:
        return _carrying_marker(tool, arguments)
    lines = [f"- {problem}" for problem in found]
    return Result.of("\n".join(["Not run: invalid input. Fix this and call again:", *lines]), "not_started")


def unknown_placeholders(placeholders: list[str]) -> Result:
    named = ", ".join(dict.fromkeys(placeholders))
    advice = "Copy placeholders exactly as you were given them, with their brackets."
    return Result.of(f"Not run: no value stands behind {named}. {advice}", "not_started")


def _carrying_marker(tool: Tool, arguments: Json) -> Result | None:
    """Sent on, the marker would overwrite the secret that it stands for."""
    if (tool.server == HOST and tool.read_only) or SECRET not in dumps(arguments):
        return None
    advice = "Leave that part out, or ask the user to make the change."
    return Result.of(f"Not run: the input carries {SECRET}, which stands for a hidden key. {advice}", "not_started")


def denial(decision: CallDecided) -> Result:
    if decision.by != "person":
        return Result.of(f"Denied by the user's settings ({decision.who}). Do not retry or work around it.", "denied")
    advice = f"Their reason: {decision.reason}" if decision.reason.strip() else "Do not retry it unless they ask."
    return Result.of(f"The user denied this call. {advice}", "denied")


def edit_note(edited: Json | None) -> str:
    return "" if edited is None else f"{EDITED}{shorten(dumps(edited), 20_000)}]"
