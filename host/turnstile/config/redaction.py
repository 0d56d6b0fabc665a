"""Telling secrets from other settings, and keeping the known ones out of what we write."""

import json
import os
import re
from collections.abc import Callable
from urllib.parse import quote

from turnstile.base.wire import Json
from turnstile.config.references import REFERENCE, from_environment
from turnstile.privacy.secret_shapes import SECRET, TOKEN

SHORTEST = 8  # Masking a shorter value would garble ordinary text.
EVERYDAY = {"postgres", "password", "changeme", "localhost", "database", "clickhouse"}  # As would these.

SECRET_WORD = re.compile(
    r"(token|secret|password|passwd|passphrase|apikey|credentials?|authorization|cookie)(_|$)"
    r"|(^|_)(key|pass|pat|auth|jwt|bearer|dsn)(_|$)|_pwd$"
)
# Names of things about a secret, such as TOKEN_FILE.
ABOUT_WORD = re.compile(
    r"_(file|path|dir|url|uri|endpoint|host|port|sock|id|name|user|username|type|mode|method|scopes?|limit|ttl|env)$"
    r"|^(no|use|max|enable|disable|allow|skip)_|(project|public|primary|sort)_key$"
)
SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|[01]|bearer|basic|token|oauth2?", re.IGNORECASE)
WHOLE = re.compile(r"\s*((bearer|basic|token|apikey)\s+)?(?P<value>.*)", re.IGNORECASE | re.DOTALL)
PATH = re.compile(r"(~|\.\.?|[A-Za-z]:)[/\\].*|[^{\n]*\.(json|pem|key|p12|txt)")
ASSIGNMENT = re.compile(r"(?P<name>[\w-]+)(=|:(?!//)\s*)")
# Secrets in a longer text. Each pattern starts at a delimiter, so that a search takes linear time.
EMBEDDED = [
    ("password", re.compile(r"://[^\s/:@]*:(?P<value>[^\s/]+)@")),
    ("", re.compile(r"[?&;](?P<name>[\w-]+)=(?P<value>[^\s&;#]+)")),
    ("", re.compile(r'"(?P<name>[\w-]+)"\s*:\s*"(?:Bearer )?(?P<value>[^"\\]+)"')),
    ("token", re.compile(rf"(?<![\w-])(?P<value>{TOKEN})")),
]

_known: tuple[str, ...] = ()


def remember(value: str) -> None:
    global _known
    value = value.strip()
    if len(value) >= SHORTEST and value not in _known and value.lower() not in EVERYDAY:
        forms = {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}
        # The longest first, since one may hold another.
        _known = tuple(sorted({*_known, *forms}, key=len, reverse=True))


def remember_entry(entry: Json) -> None:
    """Its secrets, whether they are written out or in the variables that it refers to."""
    variables: dict[str, str] = {}

    def fill(reference: re.Match[str]) -> str:
        if reference["variable"] and (value := from_environment(reference)) is not None:
            variables[reference["variable"]] = value
            return value
        return reference[0]

    filled = _each_text(entry, lambda text, _: REFERENCE.sub(fill, text))
    for secret in literal_secrets({**filled, "variables": variables}):
        remember(secret)


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, SECRET)
    return text


def _looks_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).strip("_").lower()
    return bool(SECRET_WORD.search(words)) and not ABOUT_WORD.search(words)


def _swap_secrets(text: str, name: str, swap: Callable[[str, str], str]) -> str:
    assigned = ASSIGNMENT.match(text)
    for label, start in [(name, 0), *([(assigned["name"], assigned.end())] if assigned else [])]:
        if _looks_secret(label) and (whole := WHOLE.fullmatch(text.rstrip(), start)) and _is_literal(whole["value"]):
            return text[: whole.start("value")] + swap(label, whole["value"])
    for label, pattern in EMBEDDED:
        for match in reversed(list(pattern.finditer(text))):
            if (label or _looks_secret(match["name"])) and _is_literal(match["value"]):
                start, end = match.span("value")
                text = text[:start] + swap(label or match["name"], match["value"]) + text[end:]
    return text


def swap_in_entry(entry: Json, swap: Callable[[str, str], str]) -> Json:
    """Puts `swap(label, secret)` for each secret that is written out in a server's entry."""
    return _each_text(entry, lambda text, name: _swap_secrets(text, name, swap))


def _each_text(entry: Json, change: Callable[[str, str], str]) -> Json:
    """`change` gets each text with the name of the variable, header or option whose value it is."""

    def changed(value: object, name: str) -> object:
        if isinstance(value, dict):
            return {key: changed(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [changed(word, _option(before, word)) for before, word in zip(("", *value), value, strict=False)]
        return change(value, name) if isinstance(value, str) else value

    return {key: changed(value, "") for key, value in entry.items()}


def literal_secrets(entry: Json) -> dict[str, str]:
    """Each secret that is written out in a server entry, with its label."""
    found: dict[str, str] = {}

    def note(label: str, secret: str) -> str:
        found.setdefault(secret, label)
        return "${}"

    swap_in_entry(entry, note)
    return found


def _option(before: str, word: str) -> str:
    """The option that a command's word is the value of."""
    return before if before.startswith("-") and "=" not in before and not word.startswith("-") else ""


def _is_literal(value: str) -> bool:
    if not value or "${" in value or value == SECRET or SWITCH.fullmatch(value) or PATH.fullmatch(value):
        return False
    # Some keys start with a slash, so only the disk can tell. Unlike Path's, this test never raises.
    return not ((root := re.match("/[^/]+", value)) and os.path.exists(root[0]))  # noqa: PTH110
