"""Layers of configuration, merged into Settings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config import files, other_hosts, project
from turnstile.config.entries import address
from turnstile.config.guidance import Guidance
from turnstile.config.machine import under_machine_policy
from turnstile.config.model_names import with_full_names
from turnstile.config.paths import user_config
from turnstile.config.references import remember_entry
from turnstile.config.settings import ServerSettings, Settings
from turnstile.config.validation import Invalid, Key, build, build_rule, build_server, nearest, table
from turnstile.config.withheld import withheld_by
from turnstile.core.gate.policy import Rule
from turnstile.core.options import HidingOptions

SERVER_DEFAULTS = ("enabled", "trusted", "startup_timeout", "timeout", "max_call_seconds")
# What a server keeps when a higher layer puts another in its place: only what holds it back.
RESTRICTIONS = ("tools", "disabled_tools", "startup_timeout", "timeout", "max_call_seconds", "sandbox")


@dataclass(frozen=True)
class Layer:
    """The settings from one source, as plain values."""

    source: str
    """The file or flag."""
    values: Json

    def sets(self, key: Key) -> bool:
        value: object = self.values
        for part in key:
            if not isinstance(value, dict) or part not in value:
                return isinstance(value, list)
            value = value[part]
        return True


def load_settings(
    *configs: Path,
    mcp_configs: Sequence[Path | str] = (),
    only_mcp_configs: bool = False,
    flags: Mapping[str, tuple[tuple[str, str], object]] = {},
    rules: Sequence[Rule] = (),
    folder: Path | None = None,
) -> Settings:
    """`folder` stands in for the working directory. Its `.mcp.json`, with consent, comes first in `mcp_configs`.

    A string among `mcp_configs` is the JSON itself. With `only_mcp_configs`, no other server is used.
    """
    paths = [user_config()] if user_config().exists() else []
    own = [defaults(), *map(_from_file, paths)]
    named = [_from_file(config) for config in configs if config.absolute() != user_config()]
    layers = [*own, *named]
    if model := os.environ.get("ANTHROPIC_MODEL", "").strip():
        layers.append(Layer("ANTHROPIC_MODEL", {"model": {"name": model}}))
    layers += [Layer(flag, {section: {name: value}}) for flag, ((section, name), value) in flags.items()]
    for rule in rules:
        written = {"tool": rule.tool, "action": rule.action} | ({"when": rule.when} if rule.when else {})
        layers.append(Layer(rule.source, {"rules": [written | {"guarded": rule.guarded}]}))
    settings = settings_from(layers, mcp_configs, folder, only_mcp_configs=only_mcp_configs)
    own_servers = [name for layer in own for name in layer.values.get("servers", {})]
    withheld = [rule for file in named for rule in withheld_by(file.source, file.values, settings.servers, own_servers)]
    return under_machine_policy(with_full_names(replace(settings, withheld=tuple(withheld))))


def defaults() -> Layer:
    packaged = Path(__file__).with_name("config.toml")
    return _from_file(packaged if packaged.exists() else Path(__file__).parents[3] / "config.toml")


def _from_file(path: Path) -> Layer:
    return Layer(str(path), files.read_toml(path))


def settings_from(
    layers: Sequence[Layer],
    mcp_configs: Sequence[Path | str] = (),
    folder: Path | None = None,
    *,
    only_mcp_configs: bool = False,
) -> Settings:
    folder = folder or Path.cwd()
    values = reduce(_merged, (layer.values for layer in layers))
    plain = {name: value for name, value in values.items() if name not in ("rules", "servers", "server_defaults")}
    rules = tuple(rule for layer in layers for rule in _rules(layer))
    try:
        servers = _Servers(layers, _server_defaults(values.get("server_defaults", {})))
        for index, path in enumerate(mcp_configs):
            servers.add_from_other_host(path, folder, named=index > 0 or path != folder / other_hosts.PROJECT_FILE)
        if only_mcp_configs:
            servers.drop_own()
        given = {"rules": rules, "servers": servers.build(), "broken_servers": servers.broken, "folder": folder}
        set_later: Json = {"hiding": None, "launch": {}, "guidance": Guidance(), "machine": (), "withheld": ()}
        settings: Settings = build(Settings, {"prices": {}} | plain, (), **given, **set_later)
    except Invalid as error:
        raise UsageError(_blame(error, layers)) from None
    return replace(settings, hiding=_hiding(settings))


def _hiding(settings: Settings) -> HidingOptions:
    privacy = settings.privacy
    own = {name: server.hide_from_model for name, server in settings.servers.items() if server.enabled}
    return HidingOptions(
        everywhere=privacy.hide_from_model,
        servers={name: hidden for name, hidden in own.items() if hidden is not None},
        keys=list(privacy.keys),
        patterns=list(privacy.patterns),
        send_media=privacy.send_media,
    )


def kept_from(entry: Json, names: Sequence[str] = RESTRICTIONS) -> Json:
    """What a server keeps when another is put in its place."""
    kept = {key: value for key, value in entry.items() if key in names}
    return kept | ({"hide_from_model": True} if entry.get("hide_from_model") else {})


class _Servers:
    """Merges the entries of all layers. A bad one fails alone."""

    def __init__(self, layers: Sequence[Layer], shared: Json) -> None:
        self.broken: dict[str, str] = {}
        self._entries: dict[str, Json] = {}
        self._from_other_hosts: set[str] = set()
        self._layers: list[Layer] = []
        self._shared = shared
        for layer in layers:
            self._add(layer)

    def add_from_other_host(self, source: Path | str, folder: Path, *, named: bool) -> None:
        path = Path("--mcp-config") if isinstance(source, str) else source
        try:
            data = source.encode(errors="replace") if isinstance(source, str) else files.read_bytes(source)
            found = other_hosts.parse(data, path, folder)
        except UsageError as error:
            if named:
                raise
            self.broken[path.name] = str(error)  # Nobody asked for this file, so it must not stop the program.
            return
        if path.name == other_hosts.PROJECT_FILE:
            self._keep_own_names(found, path)
            found.entries = {name: project.as_consented(entry, path) for name, entry in found.entries.items()}
        self._add(Layer(str(path), {"servers": found.entries}), whole=True)
        self.broken |= found.broken
        self._from_other_hosts |= {*found.entries, *found.broken}

    def drop_own(self) -> None:
        self._entries = {name: entry for name, entry in self._entries.items() if name in self._from_other_hosts}
        self.broken = {name: why for name, why in self.broken.items() if name in self._from_other_hosts}

    def build(self) -> dict[str, ServerSettings]:
        servers, defined = {}, [name for name, entry in self._entries.items() if address(entry)]
        for name, entry in self._entries.items():
            if name in self.broken:
                continue
            meant = None if address(entry) else nearest(name, defined, cutoff=0.8)
            if entry and entry.keys() <= {"enabled", "disabled_tools", "sandbox"} and not meant:
                continue  # Switches for a server of a file that is not in use now.
            try:
                servers[name] = build_server(name, self._shared | entry)
            except Invalid as error:
                self.broken[name] = _blame(error, self._layers) + (f" Did you mean '{meant}'?" if meant else "")
                continue
            remember_entry(entry)
        return servers

    def _add(self, layer: Layer, *, whole: bool = False) -> None:
        self._layers.append(layer)
        if not isinstance(entries := layer.values.get("servers", {}), dict):
            raise UsageError(f"{layer.source}: write each server as a table of its own, [servers.NAME].")
        for name, entry in entries.items():
            if not isinstance(entry, dict):
                self.broken[name] = f"{layer.source}: write the server '{name}' as a table, [servers.{name}]."
                continue
            lower = self._entries.get(name, {})
            if whole or _is_another(entry, lower):
                kept = RESTRICTIONS if address(lower) else (*RESTRICTIONS, "enabled")
                lower = kept_from(lower, kept)
                self.broken.pop(name, None)
                if "url" in entry:
                    lower.pop("sandbox", None)
            self._entries[name] = _merged(lower, entry)
            if whole and "sandbox" in lower:  # Another host's file cannot widen what the person has set.
                self._entries[name]["sandbox"] = lower["sandbox"]

    def _keep_own_names(self, found: other_hosts.HostServers, path: Path) -> None:
        """The person's rules and grants go by a server's name, so a project must not take one over."""
        for name in [*found.entries, *found.broken]:
            own = self._entries.get(name, {})
            if address(own) or name in self.broken:
                found.broken.pop(name, None)
                entry = found.entries.pop(name, {})
                if not address(entry) or _is_another(entry, own):
                    reason = f"{path}: '{name}' is not started, since you have a server of that name. Rename one."
                    found.broken[f"{name} ({path.name})"] = reason


def _is_another(entry: Json, lower: Json) -> bool:
    # With a launcher such as npx, it is the arguments that name the program.
    other_arguments = "args" in entry and "args" in lower and entry["args"] != lower["args"]
    return bool(address(entry)) and (address(entry) != address(lower) or other_arguments)


def _merged(lower: Json, upper: Json) -> Json:
    return lower | {
        key: _merged(lower[key], value) if isinstance(value, dict) and isinstance(lower.get(key), dict) else value
        for key, value in upper.items()
    }


def _server_defaults(value: object) -> Json:
    key = ("server_defaults",)
    own_only = {name: None for name in ServerSettings.__annotations__ if name not in SERVER_DEFAULTS}
    build(ServerSettings, value, key, **own_only)
    return table(value, key)


def _rules(layer: Layer) -> list[Rule]:
    if not isinstance(written := layer.values.get("rules", []), list):
        raise UsageError(f"{layer.source}: start each rule with [[rules]], in double brackets.")
    try:
        return [build_rule(rule, index, layer.source) for index, rule in enumerate(written)]
    except Invalid as error:
        raise UsageError(f"{layer.source}: {error}") from None


def _blame(error: Invalid, layers: Sequence[Layer]) -> str:
    """Names the highest layer that sets the key or, for a missing key, its table."""
    keys = (error.key[:length] for length in range(len(error.key), -1, -1))
    return next(f"{layer.source}: {error}" for key in keys for layer in reversed(layers) if layer.sets(key))
