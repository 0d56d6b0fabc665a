"""The ways to begin talking to a server, and the channel for each. The SDK loads while a process starts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import StrEnum
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.config.settings import ServerSettings
from turnstile.mcp_client import process
from turnstile.mcp_client.failures import Overdue
from turnstile.mcp_client.launch_spec import Address, LaunchSpec
from turnstile.mcp_client.records import Records

if TYPE_CHECKING:
    from turnstile.mcp_client.connection import Channel

SDK_MODULES = ("turnstile.mcp_client.connection", "turnstile.mcp_client.stdio")
HTTP_MODULES = (*SDK_MODULES, "turnstile.mcp_client.remote")


class Opening(StrEnum):
    """The values are stored, to try first what worked before."""

    PROBE = "auto"
    HANDSHAKE = "legacy"
    SSE = "sse"


def openings(settings: ServerSettings, *, first: str) -> list[Opening]:
    if settings.transport == "sse":
        return [Opening.SSE]
    may_be_sse = settings.url and not settings.transport
    possible = list(Opening) if may_be_sse else [Opening.PROBE, Opening.HANDSHAKE]
    return sorted(possible, key=lambda opening: opening != first)


@asynccontextmanager
async def channel_to(name: str, spec: LaunchSpec, opening: Opening, records: Records) -> AsyncIterator[Channel]:
    if isinstance(spec, Address):
        await background.load(*HTTP_MODULES)
        from turnstile.mcp_client.remote import Remote

        yield await Remote.to(name, spec, sse=opening is Opening.SSE, records=records)
        return
    async with process.running(spec, records.log) as child:
        await background.load(*SDK_MODULES)
        from turnstile.mcp_client.stdio import Stdio

        try:
            yield Stdio(child, records)
        except Overdue as error:
            raise Overdue(f"{error}{child.last_words()}") from None
