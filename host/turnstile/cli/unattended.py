"""A host with no person at it."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from turnstile.cli.report import tell
from turnstile.cli.wiring import Host
from turnstile.core.events import Emit
from turnstile.core.ports import ApprovalRequest, Approve, Question, Response


async def leave_waiting(_: ApprovalRequest) -> None:
    return None


async def decline(question: Question) -> Response:
    tell(f"{question.server} asked a question, which only the chat can answer: {question.message}")
    return Response("decline")


@asynccontextmanager
async def open_host(
    args: Namespace, approve: Approve = leave_waiting, listen: Emit = lambda _: None
) -> AsyncIterator[Host]:
    host = Host(args, approve, decline, listen)
    try:
        if host.project and not host.project.consented and str(host.project.path) not in (args.mcp_config or ()):
            tell(f"Skipped {host.project.path}: consent to it in the chat, or name it with --mcp-config.")
        yield host
    finally:
        await host.close()
