"""`turnstile-helpdesk`."""

from argparse import Namespace
from typing import TYPE_CHECKING

from turnstile_servers.common.database import Database
from turnstile_servers.common.errors import Refusal
from turnstile_servers.common.launch import launch, server_parser
from turnstile_servers.helpdesk.directory import FORMAT, seed

if TYPE_CHECKING:
    from turnstile_servers.common.server import StrictServer


def main() -> None:
    parser = server_parser("helpdesk", "An MCP server for the synthetic IT help desk of Contoso Health.", port=8732)
    parser.add_argument(
        "--operator",
        default="helpdesk",
        metavar="NAME",
        help="who acts, as recorded with each reset; no name may reset an administrator (default: %(default)s)",
    )
    launch(parser, _build)


def _build(options: Namespace) -> StrictServer:
    if not (options.operator.strip() and options.operator.isprintable()):
        raise Refusal("--operator needs a printable name, such as --operator desk-2.")
    directory = Database(options.db, FORMAT)
    directory.prepare(seed, reset=options.reset)

    # Imported last, so that --help and a bad flag or file do not wait for the SDK.
    from turnstile_servers.helpdesk.server import build_server

    return build_server(directory, options.operator, read_only=options.read_only)
