"""What a `--config` file takes away from servers, as rules, which a conversation can keep without the file."""

from collections.abc import Collection, Iterator
from functools import partial

from turnstile.base.wire import Json
from turnstile.config.entries import address
from turnstile.config.settings import ServerSettings
from turnstile.core.gate.policy import Rule


def withheld_by(source: str, values: Json, servers: dict[str, ServerSettings], own: Collection[str]) -> Iterator[Rule]:
    """`servers` are those in force, and `own` those of the user's own files."""
    rule = partial(Rule, source=source)
    for name, server in servers.items():
        entry = values.get("servers", {}).get(name, {})
        if address(entry) and name not in own:
            continue  # It goes with the file.
        written = values.get("server_defaults", {}) | entry
        if "enabled" in written and not server.enabled:
            yield rule(f"{name}.*", "deny")
            continue
        if "disabled_tools" in written:
            yield from (rule(f"{name}.{tool}", "deny") for tool in server.disabled_tools)
        if "tools" in written and server.tools is not None:
            yield rule(f"{name}.*", "deny", spared=server.tools)
        if "sandbox" in written or ("trusted" in written and not server.trusted):
            yield rule(f"{name}.*", "ask")
