"""The command line. Each command names its function, which is imported only when it runs."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, get_args

from turnstile.base.errors import UsageError
from turnstile.cli.claude_code import refuse_if_theirs, respelled
from turnstile.core.choices import Effort, Mode

DESCRIPTION = "Chat with Claude over MCP servers, and approve each call that matters."
EXAMPLES = """examples:
  turnstile --demo                                  try it with no key
  turnstile -p "What is the status of APP-000123?"  one job, no interface
  git diff | turnstile -p "Review this"             piped input is attached
  turnstile mcp add git -- uvx mcp-server-git       add a server
  turnstile -c                                      go on with the last conversation

Claude Code's options work too: --allowedTools, --append-system-prompt, --session-id and more.

exit status: 0 answered, 1 failed, 2 usage, 3 limit reached, 4 a call waits, 5 no valid JSON,
130 interrupted"""


class Parser(argparse.ArgumentParser):
    """Raises a UsageError where argparse would exit."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(argv: Sequence[str], args: argparse.Namespace) -> None:
    """Fills `args` step by step, so that even a usage error can be printed in the format that was asked for."""
    split = argv.index("--") if "--" in argv else len(argv)
    words, args.after_dashes = argv[:split], list(argv[split + 1 :])
    _add_output_format((early := Parser(add_help=False)).add_argument)
    early.parse_known_args(words, args)
    words = respelled(words)
    options = shared_options()
    _, rest = options.parse_known_args(words, args)
    if not rest or (args.print and not {"-h", "--help"} & set(rest)):
        args.prompt = _prompt([*rest, *args.after_dashes], typed=rest, commands=())
        return
    parser, commands = command_parser(options)
    if rest[0] in commands or rest[0] in ("-h", "--help", "--version") or args.print:
        if extra := parser.parse_known_args(rest, args)[1]:
            advice = ". Put -- before the server's command" if args.run == "servers:add" else ""
            parser.error(f"unrecognized arguments: {' '.join(extra)}{advice}")
    else:
        args.prompt = _prompt([*rest, *args.after_dashes], typed=rest, commands=commands)


def _prompt(words: list[str], typed: list[str], commands: Sequence[str]) -> str:
    import difflib

    if unknown := next((word for word in typed if word.startswith("-") and " " not in word.partition("=")[0]), None):
        refuse_if_theirs(unknown)
        raise UsageError(f"There is no option {unknown}. See `turnstile --help`.")
    # A mistyped command must not be sent to Claude as a prompt.
    if typed and (close := difflib.get_close_matches(typed[0], commands, n=1, cutoff=0.8)):
        raise UsageError(f"There is no command '{typed[0]}'. Did you mean `turnstile {close[0]}`?")
    return " ".join(words)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _file_or_json(config: str) -> str:
    return config if config.lstrip().startswith("{") else _absolute(config)


def _text_of_file(path: str) -> str:
    from turnstile.base.reading import decode, read_file

    return decode(read_file(Path(path).expanduser()), path)


def _uuid(text: str) -> str:
    import uuid

    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise argparse.ArgumentTypeError("it takes a UUID, such as `uuidgen` prints") from None


def _add_output_format(add: Callable[..., object]) -> None:
    add("--output-format", choices=["text", "json", "stream-json"], default="text", help="for -p, approve and deny")


def _add_claude_codes_options(add: Callable[..., object]) -> None:
    """The help names them in one line, and docs/claude-code.md explains them."""
    add = partial(add, help=argparse.SUPPRESS)
    add("--append-system-prompt")
    add("--system-prompt-file", dest="system_prompt", type=_text_of_file)
    add("--append-system-prompt-file", dest="append_system_prompt", type=_text_of_file)
    add("--strict-mcp-config", action="store_true")
    add("--session-id", type=_uuid)
    add("--no-session-persistence", action="store_true")
    add("--fallback-model", type=lambda names: names.partition(",")[0].strip())
    add("--without-server-tool", action="append")


def shared_options() -> Parser:
    """Those that work before and after a command's name."""
    parser = Parser(prog="turnstile", add_help=False)
    parser.set_defaults(run=None, prompt="")
    add = parser.add_argument_group("conversation").add_argument
    add("-p", "--print", action="store_true", help="do one job with no interface and print the answer")
    _add_output_format(add)
    add("--verbose", action="store_true", help="with no interface: list each call, and the cost, on stderr")
    add("--json-schema", metavar="JSON", help="for -p and batch: answer with JSON that fits this schema")
    add("--demo", action="store_true", help="use a scripted stand-in for Claude and scratch data")
    add("-c", "--continue", action="store_true", dest="latest", help="go on with this folder's last conversation")
    add("-r", "--resume", nargs="?", const="", metavar="ID", help="go on with that conversation, or pick one")
    add("--fork-session", action="store_true", help="with -c or -r: work on a copy")
    add = parser.add_argument_group("settings").add_argument
    add("--config", type=_absolute, metavar="FILE", action="append", help="a TOML file to merge over your own")
    add(
        "--mcp-config",
        type=_file_or_json,
        metavar="FILE",
        action="append",
        help="more servers, from another host's JSON file or inline JSON",
    )
    add("--trust-project", action="store_true", help="use this folder's servers, instructions and skills unasked")
    add("--model", metavar="NAME", help="such as claude-opus-5-5, or opus, sonnet or haiku")
    add("--effort", choices=get_args(Effort), help="how hard Claude thinks")
    add("--system-prompt", metavar="TEXT", help="replaces the default, for a new conversation")
    add = parser.add_argument_group("limits for one prompt").add_argument
    add("--max-turns", type=int, metavar="N", help="requests to Claude")
    add("--max-budget-usd", type=float, metavar="X", help="dollars")
    add("--max-total-tokens", type=int, metavar="N", help="tokens read and written, cached ones too")
    add("--timeout", type=float, metavar="SECONDS", help="not counting time spent waiting for you")
    add = parser.add_argument_group("permissions").add_argument
    add("--permission-mode", choices=get_args(Mode), help="what runs without asking")
    add("--allow", metavar="PATTERN", action="append", help="run these without asking: 'loans.add_note', 'git.*'")
    add("--allow-guarded", metavar="PATTERN", action="append", help="the same, unless outside text may have aimed them")
    add("--deny", metavar="PATTERN", action="append", help="refuse these; all take 'PATTERN when CONDITION'")
    add("--hide-from-model", action="store_const", const=True, help="give Claude placeholders for personal data")
    add("--lift", metavar="PATTERN", action="append", default=[], help="drop a rule that a resumed conversation keeps")
    _add_claude_codes_options(parser.add_argument)
    return parser


def command_parser(options: Parser) -> tuple[Parser, list[str]]:
    usage = "turnstile [OPTIONS] [PROMPT]\n       turnstile [OPTIONS] COMMAND ..."
    parser = Parser(prog="turnstile", usage=usage, description=DESCRIPTION, epilog=EXAMPLES, parents=[options])
    parser.add_argument("--version", action="store_const", dest="run", const="about:version", help="print the version")
    top = parser.add_subparsers(title="commands", metavar="COMMAND", prog="turnstile")

    def command(group: Any, name: str, run: str | None, summary: str, example: str = "") -> Any:
        epilog = f"example:\n  turnstile {example}" if example else None
        sub = group.add_parser(name, help=summary, description=summary, epilog=epilog)
        sub.set_defaults(run=run)
        return sub.add_argument if run else sub.add_subparsers(metavar="ACTION", required=True)

    add = command(top, "tools", "tools:show", "list the tools as Claude gets them", "tools --json")
    add("--json", action="store_true", help="print the definitions")
    example = """call loans.get_application '{"application_id": "APP-000123"}'"""
    add = command(top, "call", "tools:call", "make one call, with no model", example)
    add("tool", metavar="SERVER.TOOL")
    add("arguments", metavar="JSON", nargs="?", default="{}", help="the arguments, or - to read them from stdin")
    add = command(top, "pending", "pending:show", "list the calls that wait, in all conversations", "pending --json")
    add("--json", action="store_true", help="print them as JSON")
    for answer in ("approve", "deny"):
        add = command(
            top, answer, f"answer:{answer}", f"{answer} a job's waiting calls; the job goes on", f"{answer} ID"
        )
        add("id", metavar="ID", help="as the job or `turnstile pending` printed it")
        add("--call", metavar="CALL", help="only the call with this id")
        add("--reason", default="", metavar="TEXT", help="for the record; Claude is told why a call was denied")
        if answer == "approve":
            add("--arguments", metavar="JSON", help="run a single call with these arguments instead")
    example = "batch queue.csv --prompt 'Review {Application}' --output reviews.csv"
    add = command(top, "batch", "batch:run", "run a prompt for each row of a file; run it again to go on", example)
    add("file", metavar="FILE", help="a CSV file, a workbook, JSON Lines, or text with a {line} for each row")
    add("--prompt", dest="template", required=True, metavar="TEXT", help="{Column} stands for a row's cell")
    add("--output", metavar="FILE", help="a .jsonl or .csv file; default: JSON Lines on stdout")
    add("--jobs", type=int, metavar="N", help="rows at once")
    add("--total-budget-usd", type=float, metavar="X", help="for all rows; --max-budget-usd is for each")
    add("--label", default="", metavar="TEXT", help="with a new label, every row is done anew")
    add("--sheet", metavar="NAME", help="of a workbook")

    mcp = command(top, "mcp", None, "add, list and remove servers")
    add = command(mcp, "add", "servers:add", "add a server", "mcp add git -- uvx mcp-server-git")
    add("name", metavar="NAME")
    add("url", metavar="URL | -- COMMAND...", nargs="?")
    add("-e", "--env", action="append", default=[], metavar="KEY=VALUE", help="a variable for the command")
    add("-H", "--header", action="append", default=[], metavar="'NAME: VALUE'", help="a header for the URL")
    add("--trusted", action="store_true", help="believe its read-only hints")
    add("--sandbox", action="store_true", help="keep the command from your files and the network")
    add("--read", action="append", default=[], metavar="PATH", help="what it may read in the sandbox")
    add("--write", action="append", default=[], metavar="PATH", help="where it may write in the sandbox")
    add("--network", action="append", default=[], metavar="DOMAIN", help="what it may reach from the sandbox")
    command(mcp, "list", "servers:show", "list the configured servers")
    command(mcp, "remove", "servers:remove", "remove a server")("name", metavar="NAME")
    add = command(mcp, "import", "servers:import_file", "take over another host's servers", "mcp import .mcp.json")
    add("file", metavar="FILE", nargs="?", help="default: the usual files of other hosts")
    command(mcp, "login", "server_login:login", "sign in to a server with OAuth")("name", metavar="NAME")
    command(mcp, "logout", "server_login:logout", "forget a server's tokens")("name", metavar="NAME")

    auth = command(top, "auth", None, "keep the API key and other secrets in the keyring")
    command(auth, "login", "auth:login", "store an API key, typed or piped in")
    command(auth, "logout", "auth:logout", "remove the stored API key")
    command(auth, "status", "auth:status", "say where the key comes from")
    add = command(auth, "secret", "auth:secret", "store a value for ${keyring:NAME}", "auth secret tracker")
    add("name", metavar="NAME")
    add("--delete", action="store_true", help="remove it instead")

    reports = command(top, "report", None, "list decisions or total costs, over all conversations")
    add = command(reports, "decisions", "reports:decisions", "list decisions", "report decisions --since 7d")
    _add_report_options(add)
    add("--tool", metavar="PATTERN", help="only these tools; one tool's arguments become columns")
    add("--verdict", choices=["allowed", "denied"])
    add("--person", metavar="NAME", help="only what this account decided")
    add("--reads", action="store_true", help="also list the trusted reads")
    _add_report_options(command(reports, "cost", "reports:cost", "total by day and model", "report cost --since 30d"))

    sessions = command(top, "sessions", None, "list, show, replay, export and delete conversations")
    add = command(sessions, "list", "sessions:show_all", "list conversations, newest first", "sessions list bakery")
    add("search", metavar="WORDS", nargs="*", help="only those that hold these words")
    add("--json", action="store_true", help="print them as JSON")
    command(sessions, "show", "sessions:show", "print a conversation")("id", metavar="ID")
    command(sessions, "replay", "replay:replay", "step through it, with no model or server")("id", metavar="ID")
    command(sessions, "delete", "sessions:delete", "delete it, with its results and trace")("id", metavar="ID")
    add = command(sessions, "export", "sessions:export", "print it in a format", "sessions export ID --format trace")
    add("id", metavar="ID")
    add("--format", choices=["markdown", "json", "trace", "decisions"], default="markdown")

    command(top, "doctor", "doctor:doctor", "check the key, endpoint, keyring, config and servers")
    add = command(top, "completion", "about:completion", "print a shell completion script", "completion bash")
    add("shell", choices=["bash", "zsh", "tcsh", "fish"])
    return parser, list(top.choices)


def _add_report_options(add: Any) -> None:
    add("--since", metavar="WHEN", help="a time ago, such as 12h or 7d, or a date")
    add("--until", metavar="WHEN", help="likewise; a date counts whole")
    add("--format", choices=["table", "csv", "json"])
