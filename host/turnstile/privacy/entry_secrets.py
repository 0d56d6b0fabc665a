"""Finds the secrets that are written out in a server's entry: in its words, variables, headers and address."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from turnstile.base.wire import Json
from turnstile.privacy.secrets import SECRET, URL_PASSWORD, is_secret, names_secret, shapes_in
from turnstile.privacy.texts import Unescaped, replaced, without_overlaps

WHOLE = re.compile(r"\s*(?:(?:bearer|basic|token|apikey)\s+)?(?P<value>.*)", re.IGNORECASE | re.DOTALL)
ASSIGNMENT = re.compile(r"(?P<name>[\w-]+)(=|:(?!//)\s*)")
# Named values in a longer text. Each pattern starts at a delimiter, so that a search takes linear time.
NAMED = [
    re.compile(r"""[?&;,\s](?P<name>[\w-]++)=(?P<quote>["'])?(?P<value>(?(quote)[^"']+|[^\s&;#"']+))"""),
    re.compile(r"""\s(?P<name>--[\w-]++) +["']?(?P<value>[^\s"'-][^\s"']*)"""),
    re.compile(r"'(?P<name>[\w-]++)'\s*:\s*'(?:Bearer )?(?P<value>[^']+)'"),
]
JSON_TEXT = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*+)"')
PACKED_JSON = re.compile(r"(?<![\w%])(?:%7[Bb][^\s&\"']++|ey[AJ][\w+/%-]{8,}+=*)")


class Found(NamedTuple):
    """Where a secret stands in a text, and what it is called there."""

    start: int
    end: int
    label: str


def swap_in_entry(entry: Json, swap: Callable[[str, str], str]) -> Json:
    """Puts `swap(label, secret)` for each secret."""

    def swapped(text: str, name: str) -> str:
        return replaced(text, [(start, end, swap(label, text[start:end])) for start, end, label in _find(text, name)])

    return map_named_texts(entry, swapped)


def without_secrets(entry: Json) -> Json:
    """With the marker for each secret, however short."""
    return swap_in_entry(entry, lambda _label, _secret: SECRET)


def literal_secrets(entry: Json) -> dict[str, str]:
    """Each secret, with its label."""
    found: dict[str, str] = {}
    swap_in_entry(entry, lambda label, secret: found.setdefault(secret, label))
    return found


def map_named_texts(entry: Json, change: Callable[[str, str], str]) -> Json:
    """`change` gets each text with the name of the variable, header or option whose value it is."""

    def changed(value: object, name: str) -> object:
        if isinstance(value, dict):
            return {key: changed(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [changed(word, _option(before, word)) for before, word in zip(("", *value), value, strict=False)]
        return change(value, name) if isinstance(value, str) else value

    return {key: changed(value, "") for key, value in entry.items()}


def _find(text: str, name: str) -> list[Found]:
    return without_overlaps(_candidates(text, name))


def _candidates(text: str, name: str) -> Iterator[Found]:
    parts = list(_parts(text))
    assigned = ASSIGNMENT.match(text)
    for label, start in [(name, 0), *([(assigned["name"], assigned.end())] if assigned else [])]:
        whole = WHOLE.fullmatch(text.rstrip(), start)
        # Of a database's address under a doubtful name, only the password is secret.
        if whole and is_secret(label, whole["value"]) and (names_secret(label) or not parts):
            yield Found(*whole.span("value"), label)
    yield from parts
    yield from (Found(start, end, "token") for start, end in shapes_in(text))


def _parts(text: str) -> Iterator[Found]:
    for pattern in NAMED:
        for match in pattern.finditer(text):
            if is_secret(match["name"], match["value"]):
                yield Found(*match.span("value"), match["name"])
    for match in URL_PASSWORD.finditer(text):
        if is_secret("password", match["value"]):
            yield Found(*match.span("value"), "password")
    for match in PACKED_JSON.finditer(text):
        if inner := _find(_unpacked(match[0]), ""):
            yield Found(*match.span(), inner[0].label)
    yield from _in_json(text)


def _in_json(text: str) -> Iterator[Found]:
    """Each quoted text is searched like a word of the entry, so JSON within JSON is read to any depth."""
    before = ""
    before_end = 0
    pair_name = ""
    for match in JSON_TEXT.finditer(text):
        inner = Unescaped(match["text"])
        is_member = text[before_end : match.start()].strip() == ":"
        name = before if is_member else _option(before, inner.text)
        if name in ("name", "key"):  # Headers and variables often come as {"name": ..., "value": ...}.
            pair_name = inner.text
        for found in _find(inner.text, pair_name if name == "value" else name):
            start, end = inner.original_span(found.start, found.end)
            yield Found(match.start("text") + start, match.start("text") + end, found.label)
        before, before_end = inner.text, match.end()


def _unpacked(packed: str) -> str:
    """JSON goes into an address with percent signs, or as Base64."""
    text = unquote(packed)
    if text.startswith("{"):
        return text
    with suppress(ValueError):
        return base64.urlsafe_b64decode(text + "==").decode()
    return ""


def _option(before: object, word: object) -> str:
    """The option that a command's word is the value of."""
    is_option = isinstance(before, str) and before.startswith("-") and "=" not in before
    return str(before) if is_option and not str(word).startswith("-") else ""
