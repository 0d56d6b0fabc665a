"""The flags and the start-up that the bundled servers share. Nothing here loads the SDK."""

import argparse
import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile_servers.common.errors import Refusal

if TYPE_CHECKING:
    from turnstile_servers.common.server import StrictServer

LOOPBACK = "127.0.0.1"


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if text.isdecimal() and lowest <= int(text) <= highest:
            return int(text)
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to {highest}")

    return parse


def server_parser(name: str, description: str, *, port: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"turnstile-{name}", description=description, allow_abbrev=False)
    parser.add_argument(
        "--db",
        type=lambda text: Path(os.path.expanduser(text)),  # noqa: PTH111 (Path's raises on an unknown ~user)
        default=str(_data_folder() / f"{name}.db"),
        metavar="PATH",
        help="the SQLite file, created and seeded on first start (default: %(default)s)",
    )
    parser.add_argument("--reset", action="store_true", help="discard all changes and seed again")
    parser.add_argument("--read-only", action="store_true", help="offer no tool that changes data")
    parser.add_argument(
        "--http",
        type=whole_number(0, 65535),
        nargs="?",
        const=port,
        metavar="PORT",
        help=f"serve http://{LOOPBACK}:PORT/mcp instead of stdio (default: {port}; 0 picks a free port)",
    )
    return parser


def launch(parser: argparse.ArgumentParser, build: Callable[[argparse.Namespace], StrictServer]) -> None:
    """Parse the flags, build the server and serve until the client leaves or a signal arrives."""
    options = parser.parse_args()
    # Every write is a transaction, so Ctrl+C can end the process anywhere, without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Loading the SDK makes many objects and almost no garbage.
    gc.disable()
    try:
        # The port comes first, so that a start that cannot serve resets nothing.
        listener = None if options.http is None else _listen(options.http)
        server = build(options)
    except Refusal as refusal:
        parser.exit(2, f"{parser.prog}: {refusal}\n")
    gc.freeze()
    gc.enable()
    if listener is None:
        server.run()
    else:
        print(f"Serving on http://{LOOPBACK}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
        server.run_http(listener)


def _data_folder() -> Path:
    if home := os.environ.get("TURNSTILE_HOME"):
        return Path(home)
    from platformdirs import user_data_dir

    return Path(user_data_dir("turnstile"))


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise Refusal(f"Cannot listen on port {port}: {cause}. Name another, or --http 0 for a free one.") from error
    # asyncio sets this only on sockets of its own making; without it each reply waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
