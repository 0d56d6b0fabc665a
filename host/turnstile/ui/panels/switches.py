"""Changes to servers, saved in the user's config and applied at once. A failure raises TurnstileError."""

import os
import shlex

from turnstile.base.errors import UsageError
from turnstile.config import editing
from turnstile.config.entries import server_entry
from turnstile.ui.chat.backend import Backend

OVERRULED = "Saved in your config, but a file given on the command line or the demo sets this too, and wins."


def switch_server(backend: Backend, name: str, enabled: bool) -> None:
    # To switch it on, taking back our own "off" comes first: that also suits a server from another file.
    for value in (None, True) if enabled else (False,):
        editing.set_values({("servers", name, "enabled"): value})
        backend.reload()
        if (server := backend.settings.servers.get(name)) is None or server.enabled == enabled:
            return
    raise UsageError(OVERRULED)


def switch_tool(backend: Backend, name: str, tool: str, enabled: bool) -> None:
    server = backend.settings.servers[name]
    disabled = [other for other in server.disabled_tools if other != tool] + [tool] * (not enabled)
    values: dict[tuple[str, ...], object] = {("servers", name, "disabled_tools"): disabled or None}
    if enabled and server.tools is not None and tool not in server.tools:
        values["servers", name, "tools"] = [*server.tools, tool]
    editing.set_values(values)
    backend.reload()
    now = backend.settings.servers.get(name)
    if now and enabled != now.offers(tool):
        raise UsageError(OVERRULED)


def add_server(backend: Backend, name: str, command_or_url: str) -> None:
    try:
        # On Windows a backslash belongs to the path.
        words = shlex.split(command_or_url.replace("\\", "\\\\") if os.name == "nt" else command_or_url)
    except ValueError as error:
        raise UsageError(f"The command cannot be read: {str(error).lower()}.") from None
    editing.add_server(name, server_entry(words))
    backend.reload()
