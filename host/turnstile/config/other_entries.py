"""One server's entry in another host's spelling, turned into ours."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from turnstile.base.wire import Json, dumps
from turnstile.config.entries import command_words
from turnstile.config.validation import Invalid, Key, table

# Our key, and what other hosts call it. All else is left out, above all what they trust or approve.
SPELLINGS = {
    "command": ("command",),
    "args": ("args",),
    "env": ("env", "environment"),
    "cwd": ("cwd",),
    "url": ("url", "serverUrl", "httpUrl"),
    "headers": ("headers", "http_headers"),
    "tools": ("includeTools", "enabled_tools"),
    "disabled_tools": ("disabledTools", "excludeTools", "disabled_tools"),
}
OAUTH_SPELLINGS = {
    "client_id": ("clientId", "CLIENT_ID", "client_id"),
    "client_secret": ("clientSecret", "CLIENT_SECRET", "client_secret"),
}
SANDBOX_SPELLINGS = {
    "read": ("allowRead",),
    "write": ("allowWrite",),
    "network": ("allowedDomains",),
    "deny_read": ("denyRead",),
    "deny_write": ("denyWrite",),
    "deny_network": ("deniedDomains",),
}
TRANSPORTS = {"http": "http", "streamablehttp": "http", "sse": "sse", "stdio": None, "local": None, "remote": None}
VARIABLE = re.compile(r"(?:\$\{|\{(?=env:))([^{}]+)\}")
UNSUPPORTED = {
    "envFile": "Put its variables in env, as ${NAME}, and export them.",
    "headersHelper": "Put the headers in headers, with ${NAME} for a token.",
}


def translate(value: object, key: Key, folder: Path) -> Json:
    """`folder` is the project that the entry belongs to."""
    theirs = _flattened(table(value, key))
    if "{file:" in str(theirs):
        raise Invalid(key, "reads a value with {file:...}, which is not supported. Write {env:NAME}, and export that.")
    for name, advice in UNSUPPORTED.items():
        if theirs.get(name):
            raise Invalid((*key, name), f"is not supported. {advice}")
    entry = _respelled(theirs, SPELLINGS)
    for part, separator in (("env", "="), ("headers", ":")):
        if isinstance(entry.get(part), list):
            entry[part] = dict(_pair(item, separator, (*key, part)) for item in entry[part])
    for part, references in _by_variable(theirs, key).items():
        if references:
            entry[part] = references | table(entry.get(part, {}), (*key, part))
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
    if theirs.get("sandboxEnabled") not in (None, False, "false") and "command" in entry:
        entry["sandbox"] = _sandbox(theirs.get("sandbox") or {}, (*key, "sandbox"), folder)
    if theirs.get("disabled") in (True, "true") or theirs.get("enabled") in (False, "false"):
        entry["enabled"] = False
    return entry | {"trusted": False}


def _sandbox(value: object, key: Key, folder: Path) -> Json:
    theirs = table(value, key)
    parts = {part: table(theirs.get(part) or {}, (*key, part)) for part in ("filesystem", "network")}
    lists = _respelled(parts["filesystem"] | parts["network"], SANDBOX_SPELLINGS)
    return {name: _rewritten(items, folder) for name, items in lists.items()}


def _flattened(theirs: Json) -> Json:
    """Some hosts keep the address or the command's parts in a table of their own."""
    flat = dict(theirs)
    if isinstance(theirs.get("transport"), dict):
        flat |= flat.pop("transport")
    if isinstance(command := flat.get("command"), dict):
        flat |= command | {"command": command.get("path")}
    return flat


def _pair(item: object, separator: str, key: Key) -> tuple[str, object]:
    """From a list of variables or headers. A name alone passes that variable on."""
    match item:
        case {"name": str(name), "value": value} | {"key": str(name), "value": value}:
            return name, value
        case str() if separator in item:
            name, _, text = item.partition(separator)
            return name.strip(), text.strip() if separator == ":" else text
        case str(name) | {"name": str(name)} if separator == "=":
            return name, f"${{{name}:-}}"
    raise Invalid(key, f'must be a table, or a list of "NAME{separator}value".')


def _by_variable(theirs: Json, key: Key) -> dict[str, Json]:
    """Codex has keys of its own for what comes from the environment."""
    passed_on = theirs.get("env_vars") or []
    if not isinstance(passed_on, list):
        raise Invalid((*key, "env_vars"), "must be a list of names.")
    variables = table(theirs.get("env_http_headers") or {}, (*key, "env_http_headers"))
    headers = {header: f"${{{variable}}}" for header, variable in variables.items()}
    if variable := theirs.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    elif token := theirs.get("bearer_token"):
        headers["Authorization"] = f"Bearer {token}"
    return {"env": dict(_pair(name, "=", (*key, "env_vars")) for name in passed_on), "headers": headers}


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
        return VARIABLE.sub(lambda match: _variable(match[1], folder), value)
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
        "CLAUDE_PROJECT_DIR": str(folder),
        "workspaceRoot": str(folder),
        "workspaceFolderBasename": folder.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    return known.get(name.partition(":-")[0], "${" + name.removeprefix("env:") + "}")
