"""`turnstile-loans`."""

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from turnstile_servers.common.database import Database
from turnstile_servers.common.launch import launch, server_parser, whole_number
from turnstile_servers.loans.money import written
from turnstile_servers.loans.policy import DEFAULT_UNDERWRITER, LENDING_LIMITS
from turnstile_servers.loans.schema import FORMAT, LAST_NUMBER
from turnstile_servers.loans.seed import seed

if TYPE_CHECKING:
    from turnstile_servers.common.server import StrictServer

DEFAULT_SIZE = 500


def main() -> None:
    parser = server_parser("loans", "An MCP server for the synthetic loan book of Northwind Lending.", port=8731)
    parser.add_argument(
        "--size",
        type=whole_number(2, LAST_NUMBER),
        metavar="N",
        help=f"how many applications to seed a new or reset database with (default: {DEFAULT_SIZE})",
    )
    limits = ", ".join(f"{name} {written(limit)}" for name, limit in LENDING_LIMITS.items())
    parser.add_argument(
        "--underwriter",
        choices=LENDING_LIMITS,
        default=DEFAULT_UNDERWRITER,
        metavar="NAME",
        help=f"who acts, with a lending limit: {limits} (default: %(default)s)",
    )
    launch(parser, _build)


def _build(options: Namespace) -> StrictServer:
    book = Database(options.db, FORMAT)
    book.prepare(lambda db: seed(db, options.size or DEFAULT_SIZE), reset=options.reset)
    if options.size:
        with book.read() as db:
            held = db.execute("SELECT count(*) FROM applications").fetchone()[0]
        if held != options.size:
            print(f"{book.path} keeps its {held} applications. Add --reset for {options.size}.", file=sys.stderr)

    # Imported last, so that --help and a bad flag or file do not wait for the SDK.
    from turnstile_servers.loans.server import build_server

    return build_server(book, options.underwriter, read_only=options.read_only)
