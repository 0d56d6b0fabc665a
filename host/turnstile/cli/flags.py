"""From parsed arguments to the application's flags, and back to a command line."""

import shlex
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from turnstile.app import demo
from turnstile.app.flags import Flags, option
from turnstile.base.errors import UsageError
from turnstile.config.settings import Settings

NOT_REPEATED = ("model", "effort", "cwd", "demo")  # The conversation keeps these, and /model may change them.


def flags_of(args: Namespace) -> Flags:
    """Without the demo, whose data only a command that starts servers needs."""
    given = {flag.name: getattr(args, flag.name, None) for flag in fields(Flags) if flag.name != "demo"}
    return Flags(**{name: value for name, value in given.items() if value is not None})


def flags_to_start(args: Namespace) -> Flags:
    return replace(flags_of(args), demo=demo.new_scratch_database() if args.demo else None)


def settings_for(args: Namespace, project: Path | None = None) -> Settings:
    """`project` is a `.mcp.json` that the person has consented to."""
    return flags_of(args).load(project)


def check_resuming(args: Namespace) -> None:
    resumes = args.latest or args.resume is not None
    for name, given in (("--fork-session", args.fork_session), ("--lift", args.lift)):
        if given and not resumes:
            raise UsageError(f"{name} needs --continue or --resume ID.")
    if args.session_id and resumes and not args.fork_session:
        raise UsageError("--session-id names a new conversation, so with --continue or --resume add --fork-session.")
    if args.no_session_persistence and not args.print:
        raise UsageError("--no-session-persistence needs -p.")
    if args.json_schema is not None and not args.print:
        raise UsageError("--json-schema needs -p or batch.")


def resume_command(flags: Flags, conversation: str) -> str:
    """With the flags of this start, or it would go on with other servers, allow rules and limits."""
    words = ["turnstile", "--resume", conversation]
    for name, given in flags.to_json().items():
        if name not in NOT_REPEATED:
            for value in given if isinstance(given, list) else [given]:
                words += [option(name)] if value is True else [option(name), str(value)]
    return shlex.join(words)
