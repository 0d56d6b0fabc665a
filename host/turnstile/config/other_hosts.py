"""The server files of Claude Desktop, Claude Code, Cursor and VS Code, turned into our entries."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, dumps
from turnstile.config import files
from turnstile.config.entries import command_words
from turnstile.config.validation import Invalid, Key, table

PROJECT_FILE = ".mcp.json"
# Our key, and what other hosts call it. All else is left out, above all what they trust or approve.
SPELLINGS = {
    "command": ("command",),
    "args": ("args",),
    "env": ("env", "environment"),
    "cwd": ("cwd",),
    "url": ("url", "serverUrl", "httpUrl"),
    "headers": ("headers",),
    "tools": ("includeTools",),
    "disabled_tools": ("disabledTools", "excludeTools"),
}
OAUTH_SPELLINGS = {"client_id": ("clientId", "CLIENT_ID"), "client_secret": ("clientSecret", "CLIENT_SECRET")}
TRANSPORTS = {"http": "http", "streamablehttp": "http", "sse": "sse", "stdio": None, "local": None, "remote": None}
UNSUPPORTED = {
    "envFile": "Put its variables in env, as ${NAME}, and export them.",
    "headersHelper": "Put the headers in headers, with ${NAME} for a token.",
}


@dataclass
class HostServers:
    entries: dict[str, Json] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)


def usual_files() -> list[Path]:
    """The person's own. Files in the working directory may be a stranger's, so they must be named."""
    home, applications = Path.home(), platformdirs.user_config_path(roaming=True)
    paths = (
        applications / "Claude" / "claude_desktop_config.json",
        home / ".claude.json",
        home / ".cursor" / "mcp.json",
        applications / "Code" / "User" / "mcp.json",
        applications / "Code" / "User" / "settings.json",
    )
    return [path for path in paths if path.is_file()]


def read(path: Path, here: Path | None = None) -> HostServers:
    """`here` stands in for the working directory."""
    return parse(files.read_bytes(path), path, here)


def parse(data: bytes, path: Path, here: Path | None = None) -> HostServers:
    here = here or Path.cwd()
    servers, folder = HostServers(), _workspace(path) or here
    for name, entry in _listed(files.parse_json(data, path) if data.strip() else {}, path, here).items():
        try:
            servers.entries[name] = _translate(entry, ("servers", name), folder)
        except Invalid as error:
            servers.broken[name] = f"{path}: {error}"
    return servers


def anchored(entry: Json, path: Path) -> Json:
    """A project's command runs in that project, wherever Turnstile is started."""
    folder = _workspace(path)
    if not (folder and "command" in entry) or str(cwd := entry.get("cwd", "")).startswith(("~", "$")):
        return entry
    return entry | {"cwd": str(folder / cwd) if isinstance(cwd, str) else cwd}


def _workspace(path: Path) -> Path | None:
    folder = path.absolute().parent
    if folder.name in (".vscode", ".cursor") and folder.parent != Path.home():
        return folder.parent
    return folder if path.name == PROJECT_FILE else None


def _listed(document: object, path: Path, here: Path) -> Json:
    if not isinstance(document, dict):
        raise UsageError(f'{path} must hold an object, such as {{"mcpServers": {{...}}}}.')
    places = [("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",)]
    places.append(("projects", here.as_posix(), "mcpServers"))  # Claude Code's servers for this folder.
    found = {place: servers for place in places if (servers := _at(document, place)) is not None}
    if not found:  # The servers alone, as in a plugin's file.
        return {name: entry for name, entry in document.items() if _at(entry, ("command",)) or _at(entry, ("url",))}
    for place, servers in found.items():
        if not isinstance(servers, dict):
            raise UsageError(f"{path}: {'.'.join(place)} must be an object with a member for each server.")
    return {name: entry for servers in found.values() for name, entry in servers.items()}


def _at(value: Any, place: tuple[str, ...]) -> Any:
    for name in place:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _translate(value: object, key: Key, folder: Path) -> Json:
    theirs = table(value, key)
    for name, advice in UNSUPPORTED.items():
        if theirs.get(name):
            raise Invalid((*key, name), f"is not supported. {advice}")
    entry = _respelled(theirs, SPELLINGS)
    kind = theirs.get("type") or theirs.get("transport") or theirs.get("transportType") or "stdio"
    if (transport := re.sub(r"[\W_]", "", str(kind)).lower()) not in TRANSPORTS:
        raise Invalid((*key, "type"), "must be stdio, http or sse.")
    if "url" in entry and "command" not in entry:
        entry = {name: item for name, item in entry.items() if name not in ("args", "env", "cwd")}
        oauth = theirs.get("oauth") or theirs.get("auth")
        client = _respelled(oauth, OAUTH_SPELLINGS) if isinstance(oauth, dict) else None
        entry |= {name: item for name, item in (("transport", TRANSPORTS[transport]), ("oauth", client)) if item}
    elif (command := entry.get("command")) and isinstance(command, str | list) and "args" not in entry:
        first, *rest = command_words(command) if isinstance(command, str) else command
        entry |= {"command": first} | ({"args": rest} if rest else {})
    entry = {name: _rewritten(item, folder) for name, item in entry.items()}
    if theirs.get("disabled") in (True, "true") or theirs.get("enabled") in (False, "false"):
        entry["enabled"] = False
    return entry | {"trusted": False}


def _respelled(theirs: Json, spellings: Mapping[str, tuple[str, ...]]) -> Json:
    return {
        ours: theirs[name].strip() if isinstance(theirs[name], str) else theirs[name]
        for ours, names in spellings.items()
        for name in reversed(names)
        if theirs.get(name) or (ours == "tools" and theirs.get(name) == [])
    }


def _rewritten(value: object, folder: Path, *, nested: bool = False) -> object:
    """With their variables in our spelling, and the numbers and switches in args, env and headers as text."""
    if isinstance(value, str):
        return re.sub(r"\$\{([^{}]+)\}", lambda match: _variable(match[1], folder), value)
    if nested:
        return dumps(value) if isinstance(value, int | float) else value
    if isinstance(value, dict):
        return {name: _rewritten(item, folder, nested=True) for name, item in value.items() if item is not None}
    return [_rewritten(item, folder, nested=True) for item in value] if isinstance(value, list) else value


def _variable(name: str, folder: Path) -> str:
    if name.startswith("input:"):  # VS Code asks for these and keeps the answers.
        return "${keyring:" + re.sub(r"[^\w.-]", "-", name.removeprefix("input:")) + "}"
    known = {
        "workspaceFolder": str(folder),
        "workspaceRoot": str(folder),
        "workspaceFolderBasename": folder.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    return known.get(name, "${" + name.removeprefix("env:") + "}")
