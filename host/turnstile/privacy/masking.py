"""Hides secrets and personal data in what leaves a conversation: traces, spans, the decision record and the log."""

import hmac
import re
from collections.abc import Iterator
from typing import Any

from turnstile.base.wire import dumps
from turnstile.privacy.detector import ANY_VALUE, Detector, keys_in, name_of_value
from turnstile.privacy.keys import describes_person
from turnstile.privacy.secrets import SECRET, is_secret, may_name_secret, names_secret, redact
from turnstile.privacy.shapes import Kind
from turnstile.privacy.texts import replaced

MASKED = "[masked]"
MARKS = {
    Kind.EMAIL: "[email]",
    Kind.PHONE: "[phone]",
    Kind.CARD: "[card]",
    Kind.ACCOUNT: "[bank account]",
    Kind.NATIONAL_ID: "[national id]",
}
TAG_LENGTH = 8
DEEPEST = 100

# Results keep these, since a server may hand one out to have it back, as in a cursor or a link.
CREDENTIAL = re.compile(
    r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"
    r"|(?<=\b[Bb]earer )(?![a-z]{1,15}\b[^\w-])[\w.~+/=-]{8,}+"
    r"|(?<=://)[^\s/@:\"']{0,200}+:[^\s/\"']{1,200}(?=@)"
)


class Masker:
    """Masks secrets always, and personal data if it has a detector.

    A masked personal value ends in a tag that is the same for the same value and `tag_key`, and tells nothing else.
    """

    def __init__(self, detector: Detector | None, tag_key: bytes) -> None:
        self._detector = detector
        self._tag_key = tag_key

    def text(self, text: str) -> str:
        text = CREDENTIAL.sub(SECRET, redact(text))
        text = replaced(text, _named_secrets(text))
        if not self._detector:
            return text
        changes = [
            (start, end, self._tagged(MASKED if labelled else MARKS.get(kind, MASKED), text[start:end]))
            for start, end, kind, labelled in self._detector.places(text)
        ]
        return replaced(text, changes)

    def value(self, value: Any, key: str = "", depth: int = 0) -> Any:
        """A masked copy of a JSON value."""
        match value:
            case list() | tuple() | dict() if depth == DEEPEST:
                return MASKED
            case str():
                return self.text(value)
            case list() | tuple():
                return [self._field(key, item, depth + 1, in_person=False) for item in value]
            case dict():
                return self._object(value, key, depth + 1)
            case int() if (masked := self.text(str(value))) != str(value):
                return masked
        return value

    def _object(self, fields: dict[str, Any], parent_key: str, depth: int) -> dict[str, Any]:
        masked: dict[str, Any] = {}
        in_person = describes_person(parent_key, fields)
        for place, (key, value) in enumerate(fields.items()):
            shown = self.text(key)
            unique = f"{shown} {place}" if shown in masked else shown
            masked[unique] = self._field(name_of_value(fields, key), value, depth, in_person=in_person)
        return masked

    def _field(self, key: str, value: Any, depth: int, *, in_person: bool) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if _holds_secret(key, value):
            return SECRET
        if self._detector and self._detector.keys.kind(key, value, in_person=in_person):
            return self._tagged(MASKED, value if isinstance(value, str) else dumps(value, sort_keys=True))
        return self.value(value, key, depth)

    def _tagged(self, mark: str, value: str) -> str:
        digest = hmac.digest(self._tag_key, value.encode(errors="replace"), "sha256")
        return f"{mark}#{digest.hex()[:TAG_LENGTH]}"


class RememberingMasker(Masker):
    """For one job over many records that are alike. It misses a secret that becomes known meanwhile."""

    def __init__(self, detector: Detector | None, tag_key: bytes) -> None:
        super().__init__(detector, tag_key)
        self._texts: dict[str, str] = {}
        self._fields: dict[tuple[str, str, bool], object] = {}

    def text(self, text: str) -> str:
        if text not in self._texts:
            self._texts[text] = super().text(text)
        return self._texts[text]

    def _field(self, key: str, value: Any, depth: int, *, in_person: bool) -> Any:
        field = (key, repr(value), in_person)
        if field not in self._fields:
            self._fields[field] = super()._field(key, value, depth, in_person=in_person)
        return self._fields[field]


def _holds_secret(key: str, value: object) -> bool:
    return names_secret(key) or (isinstance(value, str) and is_secret(key, value))


def _named_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    done = 0
    for words, start in keys_in(text):
        key = words.rpartition(" ")[2]
        if start >= done and may_name_secret(key) and (value := ANY_VALUE.match(text, start)):
            start, done = value.span(value.lastgroup or 0)
            if _holds_secret(key, text[start:done]):
                yield start, done, SECRET
