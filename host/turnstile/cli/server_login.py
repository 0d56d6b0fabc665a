"""`turnstile mcp login` and `logout`."""

import threading
import webbrowser
from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.cli.flags import flags_of
from turnstile.cli.output import tell
from turnstile.cli.unattended import open_host
from turnstile.mcp_client.pool import ServerPool


async def login(args: Namespace) -> int:
    async with _pool_of_one(args, connect=True) as pool:
        await pool.login(args.name, _open)
        [info] = pool.infos()
    if info.state != "ready":
        raise TurnstileError(f"Signed in, but '{args.name}' did not connect. {info.error}")
    tell(f"Signed in to '{args.name}'.")
    return 0


async def logout(args: Namespace) -> int:
    async with _pool_of_one(args, connect=False) as pool:
        await pool.logout(args.name)
    tell(f"Signed out of '{args.name}'.")
    return 0


@asynccontextmanager
async def _pool_of_one(args: Namespace, connect: bool) -> AsyncIterator[ServerPool]:
    async with open_host(flags_of(args)) as host:
        if not (server := host.settings.servers.get(args.name)):
            unknown = f"There is no server '{args.name}'. See `turnstile mcp list`."
            raise UsageError(host.settings.broken_servers.get(args.name, unknown))
        host.servers.apply({args.name: replace(server, enabled=connect and bool(server.url))}, {})
        yield host.servers


async def _open(url: str) -> None:
    tell(f"Sign in with your browser. If it does not open, go to this address on this machine:\n  {url}")
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # Some browsers block until closed.
