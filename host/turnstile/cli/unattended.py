"""A host with no person at it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from turnstile.app.flags import Flags
from turnstile.app.host import Host
from turnstile.cli.log import start_log
from turnstile.cli.output import tell
from turnstile.core.ports import Question, Response


async def decline(question: Question) -> Response:
    tell(f"{question.server} asked a question, which only the chat can answer: {question.message}")
    return Response("decline")


@asynccontextmanager
async def open_host(flags: Flags) -> AsyncIterator[Host]:
    """It is not started yet."""
    settings = flags.settings()
    start_log(settings.privacy)
    if found := flags.unconsented():
        if found.servers and not flags.strict_mcp_config and str(found.servers.path) not in flags.mcp_config:
            tell(f"Skipped {found.servers.path}: consent to it in the chat, or name it with --mcp-config.")
        if found.guidance:
            names = " and ".join(found.guidance.names)
            tell(f"Skipped this folder's {names}: consent in the chat, with /project, or add --trust-project.")
    host = Host(settings, elicit=decline, warn=tell)
    try:
        yield host
    finally:
        await host.close()
