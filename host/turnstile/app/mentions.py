"""`@` attaches a file or a server's resource to a prompt."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from turnstile.base import background
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.reading import blocks_of, check_size, read_file
from turnstile.base.wire import Json, text_of
from turnstile.core.context.rewriting import media, media_bytes
from turnstile.core.tools.tool import ServerInfo
from turnstile.mcp_client.pool import ServerPool

MOST_MEDIA_BYTES = 20_000_000
START = r"(?<![^\s(])@"
"""Only at the start of a word, so an e-mail address is no mention."""
CODE_OR_MENTION = re.compile(rf'```.*?```|`[^`\n]*`|{START}(?:"(?P<quoted>[^"\n]+)"|(?P<bare>\S+))', re.DOTALL)
PUNCTUATION = ".,;:!?)'\""


class Resource(NamedTuple):
    server: str
    uri: str


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A word with `@` that names a file or a resource, or looks as if it were meant to."""

    written: str
    name: str
    source: Path | Resource | None
    """None if there is no such thing."""


async def find(text: str, *, folder: Path, servers: ServerPool, patience: float | None) -> list[Mention]:
    """`patience` is the seconds to wait for servers that are starting; None for their own deadlines."""
    found = []
    for match in CODE_OR_MENTION.finditer(text):
        if not (name := match["quoted"] or match["bare"]):
            continue
        source: Path | Resource | None = _file_named(name, folder)
        trimmed = name.rstrip(PUNCTUATION)
        if not source and ":" in trimmed:
            if not _resource_named(name, servers.infos()):
                await servers.settle(patience)
            source = _resource_named(name, servers.infos())
        if source or re.search(r"[./\\]", trimmed):  # Else it is a handle, such as @maria.
            found.append(Mention(written=match[0], name=trimmed, source=source))
    return found


async def read(mentions: Iterable[Mention], servers: ServerPool) -> list[Json]:
    """The attachments, each source once."""
    blocks: list[Json] = []
    for source, name in {mention.source: mention.name for mention in mentions}.items():
        if isinstance(source, Path):
            blocks += await background.in_thread(partial(_file, source, name))
        elif source:
            blocks += await _resource(source, servers)
        check_size(len(text_of(blocks)), "all that is attached")
        if sum(map(media_bytes, media(blocks))) > MOST_MEDIA_BYTES:
            raise UsageError(f"The images and PDFs come to more than {MOST_MEDIA_BYTES // 10**6} MB. Send fewer.")
    return blocks


def attachments_of(data: bytes, name: str) -> list[Json]:
    return [{**block, "origin": origin} for origin, block in blocks_of(data, name).items()]


def holders(uri: str, servers: Sequence[ServerInfo]) -> list[str]:
    """The servers that list the address, or else those with a template that it starts like."""
    listing = [info.name for info in servers if any(each.get("uri") == uri for each in info.resources)]
    return listing or [
        info.name
        for info in servers
        if any(
            (head := str(each.get("uriTemplate")).partition("{")[0]) and uri.startswith(head) for each in info.templates
        )
    ]


def expanded(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user.


def _file_named(name: str, folder: Path) -> Path | None:
    for candidate in filter(None, (name.rstrip(PUNCTUATION), name)):
        path = folder / expanded(candidate)
        # A folder counts only if it is written as one: @tests may well be a handle.
        if os.path.exists(path) and (not path.is_dir() or "/" in candidate):  # noqa: PTH110
            return path
    return None


def _resource_named(name: str, servers: Sequence[ServerInfo]) -> Resource | None:
    trimmed = name.rstrip(PUNCTUATION)
    server, _, rest = name.partition(":")
    if not rest.startswith("//") and any(info.name == server for info in servers):
        servers = [info for info in servers if info.name == server]
        names = [server]
        name = rest
    elif len(names := holders(trimmed, servers) or holders(name, servers)) > 1:
        raise UsageError(f"Several servers have {trimmed}. Name one: @{names[0]}:{trimmed}")
    listed = any(each.get("uri") == name for info in servers for each in info.resources)
    return Resource(names[0], name if listed else name.rstrip(PUNCTUATION)) if names else None


async def _resource(resource: Resource, servers: ServerPool) -> list[Json]:
    try:
        blocks = await servers.read_resource(resource.server, resource.uri)
    except TurnstileError as error:
        raise TurnstileError(f"Cannot attach {resource.uri}: {error}") from error
    source = {"origin": f"{resource.uri} from the server {resource.server}", "server": resource.server}
    return [block | source for block in blocks]


def _file(path: Path, name: str) -> list[Json]:
    return attachments_of(read_file(path), f"the file {name}")
