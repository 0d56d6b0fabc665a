"""`turnstile mcp add`, `list`, `remove` and `import`. None of them starts a server."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.cli.columns import print_columns
from turnstile.cli.flags import settings_for
from turnstile.cli.output import print_json
from turnstile.config import editing, other_hosts, project
from turnstile.config.entries import address, command_line, server_entry
from turnstile.config.load import load_settings
from turnstile.config.paths import user_config
from turnstile.config.references import keyring_names
from turnstile.config.settings import ServerSettings
from turnstile.privacy.entry_secrets import without_secrets
from turnstile.render.safe import exact, one_line


async def add(args: Namespace) -> int:
    words = [*([args.url] if args.url else []), *args.after_dashes]
    options = {
        "env": _pairs(args.env, "=", "--env takes KEY=VALUE."),
        "headers": _pairs(args.header, ":", "--header takes 'NAME: VALUE'."),
        "trusted": args.trusted,
        "sandbox": _sandbox(args),
    }
    options = {name: value for name, value in options.items() if value}
    if not words and not options and args.name in settings_for(args).servers:
        editing.set_values({("servers", args.name, "enabled"): True})
        _say(f"Switched on {args.name}.")
        return 0
    if not words:
        raise UsageError("Give a URL or a command: `turnstile mcp add NAME URL` or `... add NAME -- COMMAND`.")
    load_settings()  # A fault in the file must stop it before a secret is stored.
    notes = await _save(args.name, server_entry(words) | options)
    notes += _sandbox_notes(args.name)
    _say(f"Added {args.name} to {user_config()}.", *notes, "`turnstile doctor` tries it out.")
    return 0


def show(args: Namespace) -> int:
    here = project.find(Path.cwd())
    settings = settings_for(args, here.path if here and here.consented else None)
    rows = [(name, _state(server), _shown(asdict(server))) for name, server in settings.servers.items()]
    rows += [(name, "broken", one_line(reason)) for name, reason in settings.broken_servers.items()]
    if here and not here.consented:
        rows += [(name, "needs consent", f"in {here.path.name}; the chat offers it") for name in here.commands]
    if args.output_format != "text":
        print_json([{"name": name, "state": state, "detail": detail} for name, state, detail in sorted(rows)])
        return 0
    rows = [("SERVER", "STATE", "COMMAND OR URL"), *((one_line(row[0]), row[1], row[2]) for row in sorted(rows))]
    print_columns(rows)
    return 0


def remove(args: Namespace) -> int:
    kept = keyring_names(editing.own_servers().get(args.name))
    editing.remove_server(args.name)
    if args.name in editing.own_servers():
        _say(f"Switched off {args.name}, which comes with Turnstile.", f"`turnstile mcp add {args.name}` undoes that.")
    else:
        notes = [f"A secret stays in the keyring: `turnstile auth secret {name} --delete` removes it." for name in kept]
        _say(f"Removed {args.name} from {user_config()}.", *notes)
    return 0


async def import_file(args: Namespace) -> int:
    paths = [Path(args.file).expanduser()] if args.file else other_hosts.usual_files()
    if not paths:
        raise UsageError("Found no file of Claude Desktop, Claude Code, Codex, Cursor, opencode or VS Code. Name one.")
    load_settings()
    outcomes: list[bool] = []
    for path in paths:
        try:
            found = other_hosts.read(path)
        except UsageError as error:
            if args.file:
                raise
            found = other_hosts.HostServers(broken={path.name: str(error)})
        for name, entry in found.entries.items():
            try:
                await _import(name, other_hosts.anchored(entry, path), path)
                outcomes.append(True)
            except UsageError as error:
                found.broken[name] = f"{path}: {error}"
        for name, reason in found.broken.items():
            print(one_line(f"Skipped {name}. {reason}"), file=sys.stderr)
            outcomes.append(False)
    if not outcomes:
        raise UsageError(f'There are no servers, such as under "mcpServers", in {", ".join(map(str, paths))}.')
    return 0 if all(outcomes) else 1


async def _import(name: str, entry: Json, path: Path) -> None:
    if address(own := editing.own_servers().get(name, {})):
        _say(f"Kept your own {name}: {_shown(own)}")
        return
    notes = await _save(name, entry)
    notes += [await _how_to_give(secret) for secret in keyring_names(entry)]
    notes += _sandbox_notes(name)
    _say(f"Imported {name} from {path}: {_shown(entry)}", *notes)


async def _how_to_give(secret: str) -> str:
    from turnstile.config import keyring_store, secrets

    try:
        await keyring_store.get(secret)
    except keyring_store.NoKeyring as error:
        return f"It needs the secret {secret}. {error} {secrets.without_keyring(secret)}"
    return f"It needs a secret: `turnstile auth secret {secret}` stores it."


async def _save(name: str, entry: Json) -> list[str]:
    from turnstile.config.extract_secrets import extract_secrets

    editing.check_new_server(name, entry)  # Nothing goes into the keyring for a server that cannot be added.
    entry, notes = await extract_secrets(name, entry)
    editing.add_server(name, entry)
    return notes


def _sandbox(args: Namespace) -> Json:
    """Any of its options asks for one."""
    if not (args.sandbox or args.read or args.write or args.network):
        return {}
    return {"read": list(map(_whole, args.read)), "write": list(map(_whole, args.write)), "network": args.network}


def _whole(path: str) -> str:
    return path if path.startswith(("~", "$")) else str(Path(path).absolute())


def _sandbox_notes(name: str) -> list[str]:
    from turnstile.mcp_client.sandbox.runtime import obstacle

    server = load_settings().servers.get(name)
    if not (server and server.sandbox):
        return []
    notes = [f"In its sandbox it {server.sandbox}. To change that, edit its `sandbox` in your config."]
    if missing := obstacle():
        notes.append(f"It will not start until there is a sandbox. {missing}")
    return notes


def _pairs(words: list[str], separator: str, usage: str) -> dict[str, str]:
    pairs = [word.partition(separator) for word in words]
    if not all(name.strip() and found for name, found, _ in pairs):
        raise UsageError(usage)
    return {name.strip(): value.strip() if separator == ":" else value for name, _, value in pairs}


def _state(server: ServerSettings) -> str:
    marks = {"on" if server.enabled else "off": True, "trusted": server.trusted, "sandboxed": server.sandbox}
    return ", ".join(mark for mark, applies in marks.items() if applies)


def _shown(entry: Json) -> str:
    return exact(command_line(without_secrets(entry)))


def _say(line: str, *notes: str) -> None:
    print(one_line(line), *(f"  {one_line(note)}" for note in notes), sep="\n")
