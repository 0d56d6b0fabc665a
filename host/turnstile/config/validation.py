"""Plain values to typed settings, by walking the dataclasses' type hints."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from turnstile.base.web_address import is_web_address
from turnstile.base.wire import Json, shorten
from turnstile.config.references import REFERENCE
from turnstile.config.settings import ServerSettings
from turnstile.core.gate import conditions
from turnstile.core.gate.policy import Rule
from turnstile.core.tools.tool import HOST

Key = tuple[str | int, ...]

LARGEST = 10**15
MAY_BE_ZERO = ("limits", "prices")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
DOMAIN = re.compile(r"((\*\.)?[\w-]+(\.[\w-]+)+|localhost|\[[\da-fA-F:]+\])(:\d{1,5})?")

_hints: Callable[[Any], Json] = cache(get_type_hints)


class Invalid(Exception):
    """Whoever catches it knows which file or flag set `key`. It repeats no free text, which could be a secret."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(f"{spell(key)} {problem}")
        self.key = key


def spell(key: Key) -> str:
    """As in TOML, with the items of a list counted from 1."""
    parts = (
        f"[{part + 1}]"
        if isinstance(part, int)
        else "." + (part if re.fullmatch(r"[\w-]+", part) else json.dumps(part))
        for part in key
    )
    return "".join(parts).removeprefix(".")


def nearest(name: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), list(names), n=1, cutoff=cutoff)), None)


def suggestion(name: str, names: Iterable[str]) -> str:
    names = list(names)
    return f"Did you mean '{close}'?" if (close := nearest(name, names)) else f"Choose from: {', '.join(names)}."


def build(hint: Any, value: object, key: Key, **given: object) -> Any:
    """`given` holds the fields of a dataclass that no file can set."""
    origin, arguments = get_origin(hint), get_args(hint)
    if type(None) in arguments:
        return build(arguments[0], value, key)
    if is_dataclass(hint):
        return _record(hint, table(value, key), key, given)
    if origin is dict:
        return {name: build(arguments[1], item, (*key, name)) for name, item in table(value, key).items()}
    if origin is tuple:
        if not isinstance(value, list):
            raise Invalid(key, "must be a list, in square brackets.")
        return tuple(build(arguments[0], item, (*key, index)) for index, item in enumerate(value))
    if origin is Literal:
        if value not in arguments:
            raise Invalid(key, f"cannot be {shorten(repr(value), 30)}. {suggestion(str(value), arguments)}")
        return value
    if hint is bool:
        if not isinstance(value, bool):
            raise Invalid(key, "must be true or false, without quotes.")
        return value
    return _text(value, key) if hint is str else _number(hint, value, key)


def table(value: object, key: Key) -> Json:
    if not isinstance(value, dict):
        raise Invalid(key, "must be a table of names and values.")
    return value


def build_rule(written: object, index: int, source: str) -> Rule:
    rule: Rule = build(Rule, written, ("rules", index), source=source, spared=())
    if rule.guarded and rule.action != "allow":
        raise Invalid(("rules", index, "guarded"), 'is only for a rule with action = "allow".')
    return rule


def build_server(name: str, entry: Json) -> ServerSettings:
    key = ("servers", name)
    if name == HOST:
        raise Invalid(key, "has the name of Turnstile's own tools. Choose another.")
    if not name or name != name.strip() or not name.isprintable() or "*" in name:
        raise Invalid(key, "needs a name of visible characters, without '*'.")
    server: ServerSettings = build(ServerSettings, entry, key)
    if bool(server.command) == bool(server.url):
        raise Invalid(key, "has both a command and a url. Keep one." if server.url else "needs a command or a url.")
    for field in ("args", "env", "cwd", "sandbox") if server.url else ("headers", "transport", "oauth"):
        if getattr(server, field):
            raise Invalid((*key, field), f"is only for a server with a {'command' if server.url else 'url'}.")
    for header in server.headers:
        if not HEADER_NAME.fullmatch(header):
            raise Invalid((*key, "headers"), "has a name with a space, a colon or the like.")
    # A command's words may be meant for a shell, but here it would go out in place of a secret.
    for place, text in [(("url",), server.url or ""), *((("headers", h), v) for h, v in server.headers.items())]:
        if "${" in REFERENCE.sub("", text):
            raise Invalid((*key, *place), "has a ${...} that is not ${VAR}, ${VAR:-default} or ${keyring:name}.")
    if any(not variable or "=" in variable or "\0" in variable for variable in server.env):
        raise Invalid((*key, "env"), "has a name that is empty or holds '='.")
    return server


def _record(kind: Any, values: Json, key: Key, given: Json) -> Any:
    hints = {name: hint for name, hint in _hints(kind).items() if name not in given}
    for name in values:
        if name not in hints:
            raise Invalid((*key, name), f"is not a setting. {_advice(name, hints, key)}")
    built = {name: build(hints[name], value, (*key, name)) for name, value in values.items()} | given
    for field in fields(kind):
        if field.name not in built and field.default is MISSING and field.default_factory is MISSING:
            raise Invalid((*key, field.name), "is missing.")
    return kind(**built)


def _advice(name: str, hints: Json, key: Key) -> str:
    if key:
        return suggestion(name, hints)
    for section, hint in hints.items():
        if is_dataclass(hint) and name in _hints(hint):
            return f"Put it under [{section}]."
    return suggestion(name, [*hints, "servers", "server_defaults", "rules"])


def _number(kind: type, value: object, key: Key) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Invalid(key, "must be a number, without quotes.")
    zero = key[0] in MAY_BE_ZERO
    if not (value > 0 or (zero and value == 0)):
        raise Invalid(key, f"must be {'0 or more' if zero else 'more than 0'}, not {value}.")
    if value > LARGEST:
        raise Invalid(key, f"must be at most {LARGEST:.0e}.")
    if kind is int and value != int(value):
        raise Invalid(key, f"must be a whole number, not {value}.")
    return kind(value)


def _text(value: object, key: Key) -> str:
    if not isinstance(value, str):
        raise Invalid(key, "must be text, in quotes.")
    if re.search("[\0\ud800-\udfff]", value):
        raise Invalid(key, "holds a character that is not text.")
    if (check := _check_for(key)) and (problem := check(value) if value.strip() else "is empty"):
        raise Invalid(key, f"{problem.rstrip('. ')}.")
    return value


def _check_for(key: Key) -> Callable[[str], str | None] | None:
    match key:
        case ("model", "base_url"):
            return _address_fault
        case ("servers", _, "url"):
            # What a reference stands for is known only when the server connects.
            return lambda url: None if "${" in url else _address_fault(url)
        case ("servers", _, "sandbox", "network" | "deny_network" as part, _):
            return lambda domain: None if (part, domain) == ("deny_network", "*") else _domain_fault(domain)
        case ("servers", _, "sandbox", _, _):
            return lambda _: None
        case ("privacy", "patterns", _):
            return _pattern_fault
        case ("rules", _, "when"):
            return conditions.fault
        case ("model", "name" | "fallback") | ("subagent", "model") | ("rules", _, "tool"):
            return lambda _: None
    return None


def _address_fault(url: str) -> str | None:
    if is_web_address(url):
        return None
    return "must be an address that starts with https:// or http://, such as http://127.0.0.1:8080"


def _domain_fault(domain: str) -> str | None:
    if DOMAIN.fullmatch(domain):
        return None
    return "must be a host such as api.example.com, *.example.com or 127.0.0.1:8080, with no scheme or path"


def _pattern_fault(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return f"is not a valid regular expression: {error}"
    return None
