"""Changes to the user's config. Its comments stay, and a change that would not load is never written."""

import codecs
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json
from turnstile.config import files
from turnstile.config.entries import address
from turnstile.config.load import Layer, defaults, kept_from, settings_from
from turnstile.config.paths import state_dir, user_config
from turnstile.config.validation import Invalid, build_server, spell, suggestion
from turnstile.privacy.entry_secrets import literal_secrets

LOCK_SECONDS = 10


def set_values(values: Mapping[tuple[str, ...], object]) -> None:
    """None removes a key."""
    with _editing() as draft:
        for key, value in values.items():
            draft.set(key, value)


def add_server(name: str, entry: Json) -> None:
    """An entry with a secret written out must go through `extract_secrets` first."""
    if labels := literal_secrets(entry).values():
        raise UsageError(
            f"'{name}' holds a secret ({', '.join(labels)}). Write ${{VARIABLE}} in its place, "
            "or add the server with `turnstile mcp add`, which moves secrets to the keyring."
        )
    with _editing() as draft:
        check_new_server(name, entry)
        if isinstance(own := own_servers().get(name), dict):
            entry = entry | {key: value for key, value in kept_from(own).items() if key not in entry}
        if name in _bundled():  # That one may be switched off.
            entry = entry | {"enabled": entry.get("enabled", True)}
        draft.set(("servers", name), entry)


def check_new_server(name: str, entry: Json) -> None:
    try:
        build_server(name, defaults().values["server_defaults"] | entry)
    except Invalid as error:
        raise UsageError(str(error)) from None
    if address(own_servers().get(name)):
        raise UsageError(f"There is already a server '{name}'. Choose another name, or remove that one first.")


def remove_server(name: str) -> None:
    """A bundled server is switched off instead."""
    with _editing() as draft:
        own = own_servers()
        if name not in own | _bundled():
            raise UsageError(f"There is no server '{name}' in {draft.path}. {suggestion(name, own | _bundled())}")
        entry = own.get(name, {})
        if name not in _bundled() or not isinstance(entry, dict) or address(entry):
            draft.set(("servers", name), None)
        if name in _bundled():
            draft.set(("servers", name, "enabled"), False)


def own_servers() -> Json:
    """The entries of the user's file, as written."""
    servers = files.read_toml(user_config()).get("servers") if user_config().exists() else None
    return servers if isinstance(servers, dict) else {}


def _bundled() -> Json:
    servers: Json = defaults().values.get("servers", {})
    return servers


@contextmanager
def _editing() -> Iterator[_Draft]:
    import filelock

    try:
        with filelock.FileLock(state_dir() / "config.lock", timeout=LOCK_SECONDS):
            draft = _Draft()
            yield draft
            draft.save()
    except filelock.Timeout as error:
        raise TurnstileError(f"Another Turnstile is busy changing {user_config()}. Try again.") from error
    except OSError as error:
        raise UsageError(f"Cannot change {user_config()}: {error}.") from error


class _Draft:
    """Each change is made twice, to the text and to plain values, and the two must agree in the end."""

    def __init__(self) -> None:
        self.path = user_config()
        self._saved = files.read_bytes(self.path) if self.path.exists() else b""
        self._text = files.decode(self._saved, self.path)
        self._values = files.parse_toml(self._text, self.path)
        self._servers: set[str] = set()

    def set(self, key: tuple[str, ...], value: object) -> None:
        value = list(value) if isinstance(value, tuple) else value
        table = self._values
        for depth, name in enumerate(key[:-1], 1):
            if value is None and name not in table:
                return
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise UsageError(f"{self.path}: {spell(key[:depth])} must be a table of names and values.")
        if value is not None:
            table[key[-1]] = value
            self._servers.update(key[1:2] if key[0] == "servers" else ())
        elif table.pop(key[-1], None) is None:
            return
        self._text = _with_value(self._text, key, value)

    def save(self) -> None:
        broken = settings_from([defaults(), Layer(str(self.path), self._values)]).broken_servers
        for name in self._servers & broken.keys():
            if self._values["servers"][name].get("enabled") is not False:  # Switching off a bad one is no harm.
                raise UsageError(broken[name])
        try:
            agrees = _pruned(files.parse_toml(self._text, self.path)) == _pruned(self._values)
        except UsageError:
            agrees = False
        if not agrees:
            raise UsageError(f"The layout of {self.path} does not allow this change. Make it there by hand.")
        text = self._text.replace("\n", "\r\n") if b"\r\n" in self._saved else self._text
        files.replace(self.path, text.encode("utf-8-sig" if self._saved.startswith(codecs.BOM_UTF8) else "utf-8"))


def _with_value(text: str, key: tuple[str, ...], value: object) -> str:
    import tomlkit
    from tomlkit.items import InlineTable

    document = tomlkit.parse(text if not text or text.endswith("\n") else text + "\n")
    table: Any = document
    for depth, name in enumerate(key):
        if name not in table or depth == len(key) - 1:
            break
        table = table[name]
    for inner in reversed(key[depth + 1 :]):
        value = {inner: value}
    if value is None:
        del table[name]
    elif not isinstance(value, dict):
        table[name] = value
    elif isinstance(table, InlineTable) or key[:depth] not in ((), ("servers",)):
        table[name] = _inline(value)
    else:
        # A new section goes at the end. tomlkit would put it between the next one and the comment above that.
        table.pop(name, None)
        section = {"servers": {name: value}} if depth else {name: value}
        if "servers" in section:
            entries = section["servers"].items()
            section = {"servers": {server: {k: _inline(v) for k, v in entry.items()} for server, entry in entries}}
        rest = _with_comments(text, document.as_string()).rstrip("\n")
        return (f"{rest}\n\n" if rest else "") + tomlkit.dumps(section)
    return _with_comments(text, document.as_string())


def _inline(value: object) -> object:
    import tomlkit

    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({name: _inline(item) for name, item in value.items()})
    return table


def _with_comments(before: str, after: str) -> str:
    """tomlkit drops the comments below a table with it, though they are mostly about the next one."""
    import difflib

    old = before.split("\n")
    new = after.split("\n")
    lines = []
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if change == "delete":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[new_start:new_end]
    return "\n".join(lines)


def _pruned(values: Json) -> Json:
    """Without empty tables, which a text may or may not spell out."""
    pruned = {name: _pruned(value) if isinstance(value, dict) else value for name, value in values.items()}
    return {name: value for name, value in pruned.items() if value != {}}
