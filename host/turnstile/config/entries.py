"""A server's entry, from the words that a person types and back into words."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from os.path import lexists
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, dumps

BARE_ADDRESS = re.compile(r"[\w.-]+:\d+(/.*)?|(localhost|[\w-]+(\.[\w-]+)+)/.*")


def server_entry(words: Sequence[str]) -> Json:
    """From a URL, or from a command with its arguments."""
    if not words or not words[0].strip():
        raise UsageError("Give the server's URL, or its command with the arguments.")
    first, *rest = command_words(words[0]) if len(words) == 1 else words
    if re.match(r"[A-Za-z][\w+.-]*://", first):
        if rest:
            raise UsageError("A server's URL takes no arguments.")
        return {"url": first}
    if BARE_ADDRESS.fullmatch(first) and not _is_here(first):
        raise UsageError("That looks like an address. Start it with https:// or http://.")
    entry: Json = {"command": first} | ({"args": rest} if rest else {})
    # Started from another folder, a relative path would mean nothing, or a stranger's file.
    if Path(first).name != first and _is_here(first):
        entry["command"] = str(Path(first).absolute())
    if any(map(_is_here, rest)):
        entry["cwd"] = str(Path.cwd())
    return entry


def command_words(command: str) -> list[str]:
    """A whole command line is often given in one piece. A path with spaces is not one."""
    if re.match(r"[\w.-]+ +\S", command) and "\\" not in command:
        with suppress(ValueError):
            return shlex.split(command)
    return [command]


def address(entry: object) -> Json:
    """Its command or URL. An entry with neither only adjusts a server of another layer."""
    return {key: entry[key] for key in ("command", "url") if key in entry} if isinstance(entry, dict) else {}


def describe(entry: Json) -> str:
    """All that the server would run or reach, a line for each part. The entry need not be a valid one."""
    lines = [command_line(entry)]
    lines += [f"in {_quoted(entry['cwd'])}"] if "cwd" in entry else []
    for part, form in (("env", "env {}={}"), ("headers", "header {}: {}"), ("oauth", "oauth {} {}")):
        if isinstance(values := entry.get(part), dict):
            lines += [form.format(_quoted(name), _quoted(value)) for name, value in values.items()]
    if isinstance(sandbox := entry.get("sandbox"), dict):
        lines += [f"sandbox {dumps(sandbox)}"]
    return "\n".join(lines)


def command_line(entry: Json) -> str:
    args = entry.get("args") or []
    words = [entry.get("command"), *(args if isinstance(args, list | tuple) else [args]), entry.get("url")]
    return " ".join(_quoted(word) for word in words if word is not None)


def _quoted(word: object) -> str:
    # As JSON, a line break cannot pass for the start of another part.
    if not isinstance(word, str) or "\n" in word:
        return dumps(word)
    return word if re.fullmatch(r"[^\s'\"]+", word) else shlex.quote(word)


def _is_here(word: str) -> bool:
    return word != "." and not Path(word).is_absolute() and lexists(word)
