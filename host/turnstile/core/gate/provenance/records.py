"""The fields of structured results: whole values, each with the record that holds it."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Generator
from typing import NamedTuple

from turnstile.base.wire import Json, shorten
from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.values import DATE, Value, as_text, name_words, role_of_name
from turnstile.core.gate.provenance.words import BREAK, plain, word_count

LONGEST_FIELD, LONGEST_NAME = 500, 80
MOST_FIELDS = 30
"""For one value."""
VALUES_IN_A_STEP = 1000
ID_WORDS = ("id", "ids", "uuid", "key", "number", "no", "ref")
NAME_KEYS = ("name", "displayname", "fullname", "title", "subject", "label", "summary")
JOINT = re.compile(r"(?<=[a-zA-Z]{2})[-_](?=[a-zA-Z]{2})")
FEWEST_JOINTS = 4
"""A name with so many, such as "please_delete_the_old_files.txt", is a sentence too."""
JSON_START = re.compile(r"\s*(?=[\[{])")


class Field(NamedTuple):
    """One place where a result holds a value."""

    place: Place
    key: str
    within: str
    """The name of the list or object that its record stands in."""
    echo: bool
    """The call was given this value, so its result does not vouch for it."""
    record: str
    """The record's name, if the value is its id."""

    def could_be(self, value: Value) -> bool:
        """The number 13 as a total, or as a user's id, says nothing about ticket 13."""
        if value.role != "target" or not value.small_number:
            return True
        kinds = [word.removesuffix("s") for word in name_words(value.key) if word not in ID_WORDS]
        if _is_bare_id(self.key):
            return not kinds or any(kind in f"{self.within} {self.place.tool}".lower() for kind in kinds)
        return _is_id(self.key) if not kinds else any(kind in self.key.lower() for kind in kinds)


class Records:
    """Finds the fields that hold a value."""

    def __init__(self) -> None:
        self._fields: dict[str, list[Field]] = defaultdict(list)

    def add(self, place: Place, data: object, given: Container[str]) -> Generator[None, None, list[str]]:
        """Yields now and then. Returns the strings that have to be read as text too."""
        texts: list[str] = []
        stack: list[tuple[object, str, str, str]] = [(data, "", "", "")]
        steps = 0
        while stack:
            item, key, within, record = stack.pop()
            if isinstance(item, dict):
                id_key, name = _identity(item)
                stack += ((item[k], k, key, name if k == id_key else "") for k in reversed(item))
                stack += ((k, "id", key, "") for k in item if not k.isidentifier())
            elif isinstance(item, list):
                stack += ((part, key, within, "") for part in reversed(item))
            elif isinstance(item, str) and role_of_name(key) == "prose":
                if len(item) > LONGEST_FIELD or plain(item).strip() not in given:
                    texts.append(item.replace(BREAK, " "))
            elif isinstance(item, str | int | float) and not isinstance(item, bool):
                text = as_text(item)
                if len(text) <= LONGEST_FIELD:
                    spelt = plain(text).strip()
                    self._keep(spelt, Field(place, key, within, spelt in given, record))
                    if len(JOINT.findall(text)) >= FEWEST_JOINTS:
                        text = JOINT.sub(" ", text)
                if len(text) > LONGEST_FIELD or word_count(text, 2) == 2:
                    texts.append(f"{BREAK}{text.replace(BREAK, ' ')}{BREAK}")
            steps += 1
            if steps % VALUES_IN_A_STEP == 0:
                yield
        return texts

    def holding(self, value: Value) -> list[Field]:
        """The earliest first."""
        return [field for field in self._fields.get(plain(value.text).strip(), ()) if field.could_be(value)]

    def _keep(self, value: str, field: Field) -> None:
        known = self._fields[value]
        if len(known) < MOST_FIELDS and not any(o[1:] == field[1:] and o.place.is_like(field.place) for o in known):
            known.append(field)


def leading_json(text: str) -> tuple[list[object], str]:
    """The objects and lists that a text starts with, and the rest of it."""
    found: list[object] = []
    position = 0
    while start := JSON_START.match(text, position):
        try:
            data, position = json.JSONDecoder().raw_decode(text, start.end())
        except ValueError, RecursionError:
            break
        found.append(data)
    return found, text[position:]


def _identity(record: Json) -> tuple[str, str]:
    """The key of a record's own id, and what a person would call the record."""
    id_keys = [key for key in record if _is_id(key)]
    if not id_keys:
        return "", ""
    strings = {key: text for key, text in record.items() if isinstance(text, str) and key not in id_keys}
    by_key = {"".join(name_words(key)): text for key, text in strings.items()}
    named = (by_key[key] for key in NAME_KEYS if by_key.get(key))
    # Failing such a key: the first field that is written like a name.
    like_names = (text for key, text in strings.items() if role_of_name(key) != "prose" and _is_like_name(text))
    name = next(named, "") or next(like_names, "")
    return next(filter(_is_bare_id, id_keys), id_keys[0]), shorten(" ".join(name[:LONGEST_FIELD].split()), LONGEST_NAME)


def _is_like_name(text: str) -> bool:
    if len(text) > LONGEST_NAME or " " not in text or "@" in text or DATE.fullmatch(text):
        return False
    pieces = text.split()
    return 2 * sum(piece.islower() for piece in pieces) < len(pieces)


def _is_id(key: str) -> bool:
    return bool(words := name_words(key)) and words[-1] in ID_WORDS


def _is_bare_id(key: str) -> bool:
    return _is_id(key) and len(name_words(key)) == 1
