"""What a server lists, as the host's tools."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from turnstile.base.wire import Json, dumps
from turnstile.config.settings import ServerSettings
from turnstile.core.tools.tool import ServerInfo, Tool
from turnstile.mcp_client.identity import Identity

READER_SCHEMA: Json = {
    "type": "object",
    "properties": {"uri": {"type": "string"}},
    "additionalProperties": False,
}


def as_object(value: object) -> Json:
    """PHP and Lua write an empty object as [], and some servers write true."""
    return value if isinstance(value, dict) else {}


def named(items: Sequence[object], key: str) -> tuple[Json, ...]:
    """The entries that have the field by which they are asked for."""
    return tuple(item for item in items if isinstance(item, dict) and isinstance(item.get(key), str) and item[key])


def with_tools(info: ServerInfo, listed: Sequence[Any], settings: ServerSettings, identity: Identity) -> ServerInfo:
    make_tool = partial(Tool, server=info.name, trusted=settings.trusted, **vars(identity))
    tools: dict[str, Tool] = {}
    malformed: dict[str, str] = {}
    for number, raw in enumerate(listed, 1):
        match raw:
            case {"name": str(name), "unusable": str(reason)}:
                malformed[name] = reason
            case {"_meta": {"ui": {"visibility": list(audience)}}} if "model" not in audience:
                pass  # It is for the server's own app, which we do not show.
            case {"name": str(name), "inputSchema": dict() | [] as schema} if name:
                tool = make_tool(
                    name=name,
                    description=_description(raw),
                    schema=schema or {},
                    hints=as_object(raw.get("annotations")),
                    output_schema=as_object(raw.get("outputSchema")),
                )
                if tools.setdefault(name, tool) != tool:
                    malformed[name] = "the server lists two different tools of that name"
            case {"name": str(name)} if name:
                malformed[name] = "it has no input schema"
            case _:
                malformed[f"#{number}"] = "it has no name"
    usable = [tool for name, tool in tools.items() if name not in malformed]
    if info.resources or info.templates:
        name = "read_resource"
        while name in tools or name in malformed:
            name += "_"
        usable.append(_reader(make_tool, info.name, name, usable))
    offered = tuple(tool for tool in usable if settings.offers(tool.name))
    return replace(
        info,
        tools=info.tools if offered == info.tools else offered,
        disabled_tools=tuple(tool for tool in usable if not settings.offers(tool.name)),
        malformed=malformed,
    )


def resource_index(info: ServerInfo) -> str:
    """What the reader answers when it is given no address."""
    keys = ("uri", "uriTemplate", "name", "description", "mimeType")
    entries = (*info.resources, *info.templates)
    return "\n".join(dumps({key: entry[key] for key in keys if entry.get(key)}) for entry in entries)


def _reader(make_tool: Callable[..., Tool], server: str, name: str, others: Sequence[Tool]) -> Tool:
    # Resources carry no hints, so the server's tools stand in for them.
    closed = bool(others) and all(tool.hints.get("openWorldHint") is False for tool in others)
    description = f"Read a resource of the {server} server. With no uri, list its resources and URI templates."
    hints = {"readOnlyHint": True, "openWorldHint": not closed}
    return make_tool(name=name, description=description, schema=READER_SCHEMA, hints=hints, from_host=True)


def _description(raw: Json) -> str:
    return next((text for key in ("description", "title") if isinstance(text := raw.get(key), str) and text), "")
