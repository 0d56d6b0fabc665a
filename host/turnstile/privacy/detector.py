"""Finds personal data, for the masking of traces and for placeholders alike. It knows forms and keys, not language."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from turnstile.privacy.keys import Keys, describes_person, may_hold_name
from turnstile.privacy.shapes import NAME, Kind, Place, shapes_in
from turnstile.privacy.texts import Unescaped

Finding = tuple[Kind, str]

# As in `key=value`, `Two words: value`, `"key": "value"` (its quotes may be escaped), `--key value` and `<key>value`.
KEY_IN_TEXT = re.compile(
    r"(?<![\w-])(?:([\w-]{1,64}+(?: [A-Za-z]{1,12}+){0,2}?)(?:\\?[\"']|\*\*)?[ \t]{0,4}[:=](?:\*\*)?[ \t]{0,4}"
    r"|--([\w-]{1,64}+) (?!-)|(?<=<)([\w-]{1,64}+)>)"
)
QUOTED_VALUE = (
    r"""\\"(?P<escaped>(?:[^\\\n]|\\(?!"))*+)|b?"(?P<double>(?:[^"\\\n]|\\.)*+)|b?'(?P<single>(?:[^'\\\n]|\\.)*+)"""
    r"""|(?P<nested>\[[^\]\n]{0,2000}+\]?|\{[^}\n]{0,2000}+\}?)"""
)
ANY_VALUE = re.compile(
    QUOTED_VALUE + r"""|(?!(?:true|false|null|None|True|False)\b)"""
    r"""(?P<bare>(?:(?:Bearer|Basic|Token) )?[^\s"'&,<}]++(?:(?<=;) \S++)*+)"""
)
NAME_VALUE = re.compile(rf"{QUOTED_VALUE}|(?P<bare>{NAME})")
NUMBER_VALUE = re.compile(
    rf"{QUOTED_VALUE}|(?P<bare>(?:[A-Z]{{1,4}}[ -]?)?[+(]?\d(?:[ ()./-]{{0,2}}[\dA-Z]++\b)*+\w*+)"
)
LINE_VALUE = re.compile(rf"{QUOTED_VALUE}|(?P<bare>[\dA-Z][^\n\"\\;|&=:<}}]{{0,200}}(?<![\s.,])(?![\w=:]| [=|]))")
VALUES = {Kind.NAME: NAME_VALUE, Kind.ADDRESS: LINE_VALUE, Kind.EMAIL: ANY_VALUE, Kind.PRIVATE: ANY_VALUE}
NEARBY = 200
NOT_OF_THE_VALUE = re.compile(r"(?i)(?:^|_)(?:type|kind|label|id|status|format|country|state|description)(?:_|$)")
DELIMITERS = ",;\t|"
HEADER_LINES = 20


class Detector:
    """Finds personal data by its form, by the key that it stands under, and by the user's own keys and patterns."""

    def __init__(self, keys: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        self.keys = Keys(keys)
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def places(self, text: str) -> Iterator[Place]:
        """Where it stands in a text. Places may overlap."""
        yield from self._keyed_places(text)
        yield from self._unkeyed_places(text)

    def marked_places(self, text: str) -> Iterator[Place]:
        """Only the single values that a key or one of the user's patterns marks."""
        yield from self._own_places(text)
        yield from self._single_keyed_places(text)

    def findings(self, text: str) -> Iterator[Finding]:
        """The values in a text, which is read as JSON or as a table if it is one."""
        if text.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                yield from self._in_value(json.loads(text, parse_float=str))
                return
        yield from self._in_table(text)
        plain = Unescaped(text).text
        yield from ((kind, plain[start:end]) for start, end, kind, _ in self._unkeyed_places(plain))
        yield from ((kind, Unescaped(text[start:end]).text) for start, end, kind, _ in self._single_keyed_places(text))

    def _in_value(self, value: object) -> Iterator[Finding]:
        texts: dict[str, None] = {}
        yield from self._in_fields(value, "", None, texts)
        # One search of all the short texts takes far less time than one for each.
        joined = "\0\n".join(text for text in texts if not _has_structure(text))
        yield from ((kind, joined[start:end]) for start, end, kind, _ in self._unkeyed_places(joined))
        for text in filter(_has_structure, texts):
            yield from self.findings(text)

    def _in_fields(self, value: object, key: str, kind: Kind | None, texts: dict[str, None]) -> Iterator[Finding]:
        """Collects every text in `texts`. What stands under a personal key is personal to any depth."""
        if isinstance(value, dict):
            in_person = describes_person(key, value)
            for name, item in value.items():
                texts[name] = None
                inherited = None if kind is None or NOT_OF_THE_VALUE.search(name) else kind
                label = name_of_value(value, name)
                own = self.keys.kind(label, item, in_person=in_person)
                yield from self._in_fields(item, label, own or inherited, texts)
            yield from self._in_rows(value.get("columns"), value.get("rows", value.get("data")))
        elif isinstance(value, list):
            yield from self._in_rows(value[0] if value else None, value[1:])
            for item in value:
                yield from self._in_fields(item, key, kind or self.keys.kind(key, item), texts)
        elif value is not None and not isinstance(value, bool):
            texts[str(value)] = None
            if kind:
                yield kind, str(value)

    def _in_table(self, text: str) -> Iterator[Finding]:
        """Cells under a telling heading, in CSV and its kin or in Markdown. A title may stand above the table."""
        lines = io.StringIO(text, newline="")
        for line in islice(lines, HEADER_LINES):
            delimiter = max(DELIMITERS, key=line.count)
            headings = [heading.strip(' "*\r\n') for heading in line.split(delimiter)]
            if any(":" in heading or heading.count(" ") > 5 for heading in headings):
                continue
            if len(headings) > 1 and self._are_telling(headings):
                with suppress(csv.Error):
                    yield from self._in_rows(headings, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
                return

    def _in_rows(self, headings: object, rows: object) -> Iterator[Finding]:
        """Nothing unless they make a table. Databases and spreadsheets give theirs as lists in JSON."""
        if not isinstance(headings, list) or not isinstance(rows, Iterable):
            return
        headings = [str(heading.get("name") if isinstance(heading, dict) else heading) for heading in headings]
        in_person = describes_person("", headings)
        for row in rows if self._are_telling(headings) else ():
            # Some leave out the empty cells at the end of a row.
            is_row = isinstance(row, list) and 1 < len(row) <= len(headings)
            for heading, cell in zip(headings, row, strict=False) if is_row else ():
                if cell and (kind := self.keys.kind(heading, cell, in_person=in_person)):
                    yield kind, str(cell).strip()

    def _are_telling(self, headings: list[str]) -> bool:
        in_person = describes_person("", headings)
        return any(self.keys.kind(heading, "Some Name", in_person=in_person) for heading in headings)

    def _unkeyed_places(self, text: str) -> Iterator[Place]:
        yield from self._own_places(text)
        yield from shapes_in(text)

    def _own_places(self, text: str) -> Iterator[Place]:
        for pattern in self._patterns:
            yield from (Place(*match.span(), Kind.PRIVATE) for match in pattern.finditer(text) if match[0])

    def _single_keyed_places(self, text: str) -> Iterator[Place]:
        """What is nested under a key has keys and forms of its own."""
        return (place for place in self._keyed_places(text) if not text.startswith(("[", "{"), place.start))

    def _keyed_places(self, text: str) -> Iterator[Place]:
        done = 0
        for key, start in keys_in(text):
            kind = self.keys.kind(key, None)
            if start < done or not (kind or may_hold_name(key)):
                continue
            if not (value := VALUES.get(kind or Kind.NAME, NUMBER_VALUE).match(text, start)):
                continue
            start, end = value.span(value.lastgroup or 0)
            if not kind:
                nearby = (key for key, _ in keys_in(text[max(0, start - NEARBY) : start + NEARBY]))
                kind = self.keys.kind(key, text[start:end], in_person=describes_person("", nearby))
            if kind:
                done = start if value["nested"] else end
                yield Place(start, end, kind, labelled=True)


def keys_in(text: str) -> Iterator[tuple[str, int]]:
    """Each key in a text, with the place where its value starts."""
    if ":" in text or "=" in text or "--" in text or "<" in text:  # This only saves time.
        for match in KEY_IN_TEXT.finditer(text):
            yield match[match.lastindex or 0], match.end()


def name_of_value(fields: dict[str, object], key: str) -> str:
    """Headers, variables and custom fields often come as {"name": ..., "value": ...}."""
    return str(fields.get("name", fields.get("key", key))) if key == "value" else key


def _has_structure(text: str) -> bool:
    return "\n" in text or "=" in text or ": " in text or '":' in text
