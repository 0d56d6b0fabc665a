"""What counts as a secret, for the configuration, results and traces alike, and the values known to be one."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from turnstile.privacy.texts import map_texts, replaced

SECRET = "[secret]"
SECRET_NOTE = (
    f"[Turnstile puts {SECRET} where a result holds a key or a password. The source still has the real value. A call "
    f"that carries {SECRET} is not sent, so change only the parts around it, or ask the user.]"
)
SHORTEST = 8  # Replacing a shorter value wherever it occurs would garble ordinary text.
EVERYDAY = {"postgres", "password", "changeme", "localhost", "database", "clickhouse"}  # As would these.

# Names are compared as lower-case words joined by "_".
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
SECRET_WORD = (
    r"(?:[a-z]*(?:token|secret|password|passwd)|secrets|passwords|pass|passphrase|passcode|pwd|pat|credentials?"
    r"|auth|authorization|bearer|jwt|cookies?|pin|t?otp|cv[vc]|(?:recovery|backup|security|mfa|verification)_codes?"
    r"|(?:api|access|secret|private|signing|encryption|licen[cs]e|master|subscription)_?keys?)"
)
SECRET_NAME = re.compile(
    rf"(?:^|_){SECRET_WORD}(?:_(?:\d+|value|code|header|hash|confirm|confirmation|prod|production|staging|dev|test))*$"
)
DOUBTFUL_NAME = re.compile(rf"(?:^|_)(?:{SECRET_WORD}|keys?|dsn|sig|signature)(?:_|$)")
OTHER_NAME = re.compile(
    # Things about a secret, such as TOKEN_FILE.
    r"_(?:file|path|dir|url|uri|endpoint|host|port|sock|id|arn|name|user|username|type|mode|method|scopes?|limit|ttl"
    r"|env|field|column|prefix|domain)$|^(?:no|use|max|enable|disable|allow|skip)_"
    # Keys and tokens that point at data.
    r"|(?:partition|sort|primary|foreign|hash|range|row|shard|routing|cache|object|idempotency|project|issue|public)_keys?$"
    r"|(?:page|next|continuation|pagination|cursor|sync)_?token$"
)
LONG_RUN = re.compile(r"[A-Za-z0-9]{10,}")
READABLE = re.compile(r"(?:[A-Z]{1,20}|[A-Z]?[a-z]{1,20}+(?:[A-Z][a-z]{1,20}+)*+(?:ID)?)\d{0,2}")
SWITCH = re.compile(r"true|false|yes|no|on|off|none|null|[01]|bearer|basic|token|oauth2?", re.IGNORECASE)
PATH = re.compile(r"(~|\.\.?|[A-Za-z]:)[/\\].*|[^{\n]*\.(json|pem|key|p12|txt)")

# Each choice starts with a plain letter, which makes the search three times as fast.
TOKEN = re.compile(
    r"(?:sk-|sk_live_|sk_test_|rk_live_|rk_test_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza(?=[\w-]{35})|ya29\."
    r"|hf_(?=[^\W_]{30})|n(?:pm|tn)_(?=[^\W_]{30})|A[KS]IA(?=[A-Z2-7]{16}\b(?<!EXAMPLE)))(?P<body>[\w-]{16,}+)",
    re.ASCII,
)
"""The keys of well-known services, by their prefixes."""
# An AWS key's id is a public part of a signed link, which would not work without it.
TOKEN_START = re.compile(r"(?<![A-Za-z0-9])(?<!Credential=)(?<!AccessKeyId=)|(?<=\\[nrt])")
SLUG_PART = re.compile(r"(?:[a-z]{0,15}|[A-Z]{1,15}|[A-Za-z][a-z]{2,15}+(?:[A-Z][a-z]{2,15}+)*+)\d{0,6}|[xX]+")
"""A word or a short number, as in a class name, an id or an example that only starts like a token."""
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?!,? [a-z]{1,15} )"
    r"(?:(?:[\w+/=\s\\:,]|-(?!----)){4,}+-----END [A-Z ]{1,50}-----|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{40,}+)++)"
)
URL_PASSWORD = re.compile(r"://[^\s/:@\"'\\,|<>?#]{0,200}+:(?P<value>[^\s/\"\\]{1,200})@(?!sha256:)")
NO_PASSWORD = re.compile(
    # What stands in for one in code and examples.
    r"[$<{\[*]|#\{|%[(s]|%\w+%$|(?:your|my)?[_-]?(?:password|token)(?:[_-]?here)?$"
    # A port, with an e-mail address further on in the row or the query.
    r"|\d{1,5}[,;|?#'<>)\]]",
    re.IGNORECASE,
)

_known: tuple[str, ...] = ()


@lru_cache(4096)
def words_of(name: str) -> str:
    """`apiKey`, `API-KEY` and `--api-key` all give `api_key`."""
    return "_".join(WORD.findall(name)).lower()


@lru_cache(4096)
def names_secret(name: str) -> bool:
    """Whether the name alone says so, as `password` and `GITHUB_TOKEN` do."""
    return bool(SECRET_NAME.search(words_of(name))) and not OTHER_NAME.search(words_of(name))


@lru_cache(4096)
def may_name_secret(name: str) -> bool:
    return bool(DOUBTFUL_NAME.search(words_of(name))) and not OTHER_NAME.search(words_of(name))


def is_secret(name: str, value: str) -> bool:
    """Where the name leaves it open, as `STRIPE_KEY` and `LOOKUP_KEY` do, a secret is what does not read as words."""
    if not may_name_secret(name) or not _is_literal(value):
        return False
    return names_secret(name) or not all(map(READABLE.fullmatch, LONG_RUN.findall(value)))


def shapes_in(text: str) -> Iterator[tuple[int, int]]:
    """The places of the secrets that need no name: well-known tokens and private keys."""
    for token in TOKEN.finditer(text):
        parts = re.split("[_-]", token["body"])
        if TOKEN_START.match(text, token.start()) and not all(map(SLUG_PART.fullmatch, parts)):
            yield token.span()
    for key in PRIVATE_KEY.finditer(text):
        yield key.span()


def remember(value: str) -> None:
    """From now on `redact` takes this value out."""
    global _known
    value = value.strip()
    if _is_distinctive(value) and value not in _known:
        forms = {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}
        # The longest first, since one may hold another.
        _known = tuple(sorted({*_known, *forms}, key=len, reverse=True))


def redact(text: str) -> str:
    """With the marker in place of each remembered value, well-known token, private key and password in a URL."""
    for secret in _known:
        text = text.replace(secret, SECRET)
    passwords = [
        match.span("value")
        for match in URL_PASSWORD.finditer(text)
        if _is_distinctive(match["value"]) and not NO_PASSWORD.match(match["value"])
    ]
    return replaced(text, [(start, end, SECRET) for start, end in (*shapes_in(text), *passwords)])


def redact_value(value: Any) -> Any:
    """The same for each text in a JSON value."""
    return map_texts(value, redact)


def _is_distinctive(value: str) -> bool:
    return len(value) >= SHORTEST and value.lower() not in EVERYDAY


def _is_literal(value: str) -> bool:
    if not value or "${" in value or value == SECRET or SWITCH.fullmatch(value) or PATH.fullmatch(value):
        return False
    # Some keys start with a slash, so only the disk can tell. Unlike Path's, this test never raises.
    return not ((root := re.match("/[^/]+", value)) and os.path.exists(root[0]))  # noqa: PTH110
