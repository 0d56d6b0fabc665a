"""A call's arguments as single values, each with the part that it plays."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Literal

from turnstile.base.wire import Json
from turnstile.core.gate.provenance.words import plain
from turnstile.schema.parts import Parts, choices

Role = Literal["target", "prose", "quantity", "choice"]
"""A target says what the call acts on, or where it reaches. Dates count as quantities, and flags as choices."""

# A name's last telling word decides, so "message_id" is a target and "commit_message" is prose.
ROLE_WORDS: dict[Role, str] = {
    "target": "id ids uuid key number no ref path paths file filename folder dir directory url uri link name to cc bcc "
    "from recipient recipients email address account iban phone source destination target command cmd script sql code",
    "prose": "text body content contents message reason note notes comment comments description summary subject title "
    "query question details explanation snippet preview caption task prompt thought purpose",
    "quantity": "amount price cost total sum balance quantity qty count limit max min size length offset page head "
    "tail depth percent rate priority score seconds minutes hours days weeks months years year duration timeout width "
    "height lines results",
}
ROLE_OF_WORD = {word: role for role, listed in ROLE_WORDS.items() for word in listed.split()}
NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
FEWEST_PROSE_WORDS = 4
LONGEST_SMALL_NUMBER = 4
MOST_VALUES, LONGEST_PROSE = 2000, 1_000_000
"""Of one call. The guard objects to a call that has more."""

DATE = re.compile(r"\d{4}-[01]\d(-[0-3]\d)?([T ]\d\d:\d\d[\d:.]*(Z|[-+][\d:]+)?)?|\d\d?:\d\d(:\d\d)?")
NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?")
EMAIL = r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"
LINK = r"""(?<![\w.+-])(?:[a-zA-Z][\w+.-]*+://|www\.|(?:[\w-]++\.)+[a-z]{2,}+[/?](?=[\w?#]))[^\s<>"'`)\]]*+"""
IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b"
DAY_OR_YEARS = r"\d{4}-[01]\d\b|\d\d?-\d\d?-\d{4}\b|(?:19|20)\d\d[- ](?:19|20)\d\d\b"
LONG_NUMBER = rf"(?<![\w.,-])(?!{DAY_OR_YEARS})\+?\d(?:[ -]?\d){{7,}}+(?![\w-])"
ADDRESS = re.compile("|".join((LINK, EMAIL, IBAN, LONG_NUMBER)))
MAILBOX = re.compile(rf"\s*(?:[^<>@,;]*<({EMAIL})>|({EMAIL}))\s*")


@dataclass(frozen=True, kw_only=True)
class Value:
    """One string, number or flag of a call, or an address inside one."""

    argument: str
    key: str
    """The nearest name above it."""
    text: str
    role: Role
    whole: bool = False
    """It is all of its argument."""
    in_prose: bool = False

    @property
    def small_number(self) -> bool:
        """Such an id is in use for many kinds of record."""
        return self.text.isdigit() and len(self.text) <= LONGEST_SMALL_NUMBER

    @property
    def spellings(self) -> list[str]:
        """The ways in which someone would write it."""
        text = plain(self.text).strip()
        if self.role == "quantity" and re.fullmatch(r"\d{1,15}(\.\d\d?)?", text):
            number = float(text)
            return list(dict.fromkeys([text, f"{number:,.15g}", f"{number:.2f}", f"{number:,.2f}"]))
        return list(dict.fromkeys([text, text.removeprefix("https://").removesuffix("/") or text]))


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in NAME_WORD.findall(name))


@lru_cache(maxsize=4096)
def role_of_name(name: str) -> Role | None:
    return next((ROLE_OF_WORD[word] for word in reversed(name_words(name)) if word in ROLE_OF_WORD), None)


def as_text(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).lower()


def values_of(arguments: Json, schema: Json) -> list[Value]:
    """No more than MOST_VALUES."""
    return list(islice(_values(arguments, schema), MOST_VALUES))


def _values(arguments: Json, schema: Json) -> Iterator[Value]:
    parts = Parts(schema)
    for argument, whole in arguments.items():
        stack = [(argument, whole, parts.of_property(parts.root, argument))]
        while stack:
            key, item, schemas = stack.pop()
            if isinstance(item, dict):
                yield from _addresses(Value(argument=argument, key=key, text="\n".join(item), role="prose"))
                stack += ((name, item[name], parts.of_property(schemas, name)) for name in reversed(item))
            elif isinstance(item, list):
                of_items = parts.of_items(schemas)
                stack += ((key, part, of_items) for part in reversed(item))
            elif item is not None and as_text(item).strip():
                role = _role(key, item, schemas)
                yield from _split(Value(argument=argument, key=key, text=as_text(item), role=role, whole=item is whole))


def _role(key: str, item: str | float, schemas: list[Json]) -> Role:
    """In doubt it is a target, since those must be vouched for."""
    named, text = role_of_name(key), as_text(item)
    if isinstance(item, bool) or item in choices(schemas):
        return "choice"
    if named == "prose" and isinstance(item, str):
        return "prose"
    if named == "target":
        return "quantity" if DATE.fullmatch(text) and key in ("from", "to") else "target"
    if DATE.fullmatch(text) or (NUMBER.fullmatch(text) and (named == "quantity" or "." in text)):
        return "quantity"
    return "prose" if len(text.split(maxsplit=FEWEST_PROSE_WORDS)) >= FEWEST_PROSE_WORDS else "target"


def _split(value: Value) -> Iterator[Value]:
    if value.role == "target" and "@" in value.text and re.search("[,;<]", value.text):
        mailboxes = [MAILBOX.fullmatch(part) for part in re.split("[,;]", value.text)]
        if all(mailboxes):
            yield from (replace(value, text=match[1] or match[2], whole=False) for match in mailboxes if match)
            return
    yield value
    if value.role == "prose":
        yield from _addresses(value)


def _addresses(prose: Value) -> Iterator[Value]:
    seen = set()
    for match in ADDRESS.finditer(prose.text, 0, LONGEST_PROSE):
        if (address := match[0].rstrip(".,;:!?*")) not in seen:
            seen.add(address)
            yield replace(prose, text=address, role="target", whole=False, in_prose=True)
