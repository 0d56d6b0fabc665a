"""Hides secrets and personal data in what leaves a conversation: traces, spans, the decision record and the log.

Every pattern here starts only where a word does and never backtracks far, so the time is linear in the text.
"""

import re
from collections.abc import Iterable
from typing import Any

from turnstile.privacy.secrets import SECRET, is_secret, names_secret, redact, words_of

PERSONAL = "[masked]"
DEEPEST = 100

# Keys are compared as lower-case words joined by "_".
PERSONAL_KEY = re.compile(
    r"(?:^|_)(?:e_?mail|phone|telephone|tel|mobile|fax|iban|ssn|sin|nino|tin|ein|passport|dob|address(?:_line)?|street"
    r"|(?:card|account|acct|routing|security|insurance|licen[cs]e|id)_?(?:number|num|no)|(?:credit|debit)_?card"
    r"|bank_account|sort_code|national_id|tax_id|date_of_birth|birth_?(?:date|day))(?:e?s|_(?:number|num|no)s?)?$"
)

SECRET_SHAPE = re.compile(
    r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"
    r"|(?<=\b[Bb]earer )(?![a-z]{1,15}\b[^\w-])[\w.~+/=-]{8,}+"
    r"|(?<=://)[^\s/@:\"']{0,200}+:[^\s/\"']{1,200}(?=@)"
)
# As in `key=value`, `"key": "value"` (with its quotes escaped, too) and `--key value`.
KEY_IN_TEXT = re.compile(r"(?<![\w-])(?:([\w-]{1,64}+)\\?[\"']?[ \t]{0,4}[:=][ \t]{0,4}|--([\w-]{1,64}+) (?!-))")
VALUE_IN_TEXT = re.compile(
    r"""\\"(?P<escaped>(?:[^\\\n]|\\(?!"))*+)|b?"(?P<double>(?:[^"\\\n]|\\.)*+)|b?'(?P<single>(?:[^'\\\n]|\\.)*+)"""
    r"""|(?P<nested>\[[^\]\n]*+\]?|\{[^}\n]*+\}?)"""
    r"""|(?!(?:true|false|null|None|True|False)\b)(?P<bare>(?:(?:Bearer|Basic|Token) )?[^\s"'&,}]++(?:(?<=;) \S++)*+)"""
)

EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.%+-]{1,64}+)?@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}+")
# A number that is part of an id, a date or a decimal is none of these.
ALONE = r"(?<!\w)(?<!\w[-.])(?<![$€£¥])(?:{})(?!\w|[-.]\d|-\w)"
IBAN = re.compile(ALONE.format(r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)"))
CARD = re.compile(ALONE.format(r"[2-6]\d{3}(?:\d{9,15}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5})"))
NATIONAL_ID = re.compile(ALONE.format(r"\d{3}([ -])\d\d\1\d{4}|[A-CEGHJ-PR-TW-Z]{2}( ?)\d\d\2\d\d\2\d\d\2[A-D]"))
PHONE = re.compile(
    ALONE.format(
        r"\+[1-9](?:\d{9,14}|\d{0,2}[ .-](?:[ .()-]{0,2}\d){7,13}|\d{0,2}\(\d{1,4}\)(?:[ .-]?\d){6,10})"
        r"|(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}"
        r"|(?:\(0\d{1,4}\)|0\d{1,4})[ -]\d{3,4}[ -]\d{3,4}|0\d{2,4} \d{6,8}|0\d(?:[ .]\d\d){4}"
    )
)
LABELLED_NUMBER = re.compile(
    r"(?i)(\b(?:account|acct|routing|sort code|ssn|social security|passport|national id|tax id|ein|phone|mobile|tel)"
    r"\b\.?(?: (?:number|no\.?))?(?: is)?[ :#]{1,3})(?!\d{4}-\d\d-\d\d\b)[A-Z]{0,2}\d(?:[ -]?\d){5,20}+(?!\w|[.,]\d)"
)


class Masker:
    """Secrets are always masked. The rest is masked if `personal`."""

    def __init__(
        self,
        *,
        personal: bool = True,
        keys: Iterable[str] = (),
        patterns: Iterable[str] = (),
    ) -> None:
        self._personal = personal
        self._keys = tuple(f"_{words_of(key)}" for key in keys)
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def text(self, text: str) -> str:
        text = SECRET_SHAPE.sub(SECRET, redact(text))
        if self._personal:
            for pattern in self._patterns:
                text = pattern.sub(lambda match: match[0] and PERSONAL, text)
            text = _without_personal_shapes(text)
        return self._without_keyed_values(text)

    def value(self, value: Any, depth: int = 0) -> Any:
        """A masked copy of a JSON value."""
        match value:
            case list() | tuple() | dict() if depth == DEEPEST:
                return PERSONAL
            case str():
                return self.text(value)
            case list() | tuple():
                return [self.value(item, depth + 1) for item in value]
            case dict():
                return self._object(value, depth + 1)
            case int() if (masked := self.text(str(value))) != str(value):
                return masked
        return value

    def _object(self, fields: dict[str, Any], depth: int) -> dict[str, Any]:
        masked: dict[str, Any] = {}
        for place, (key, value) in enumerate(fields.items()):
            # Headers and variables often come as {"name": ..., "value": ...}.
            name = fields.get("name", fields.get("key", key)) if key == "value" else key
            mark = self._mark(key, value) or self._mark(str(name), value)
            shown = self.text(key)
            hide = mark and value is not None and not isinstance(value, bool)
            masked[f"{shown} {place}" if shown in masked else shown] = mark if hide else self.value(value, depth)
        return masked

    def _mark(self, key: str, value: object) -> str | None:
        words = words_of(key)
        plain = words.rstrip("_0123456789")
        if names_secret(key) or (isinstance(value, str) and is_secret(key, value)):
            return SECRET
        if self._personal and (PERSONAL_KEY.search(plain) or f"_{words}".endswith(self._keys)):
            return PERSONAL
        return None

    def _without_keyed_values(self, text: str) -> str:
        parts, done = [], 0
        for key in KEY_IN_TEXT.finditer(text):
            value = key.start() >= done and VALUE_IN_TEXT.match(text, key.end())
            if value and (mark := self._mark(key[1] or key[2], value[value.lastgroup or 0])):
                start, end = value.span(value.lastgroup or 0)
                parts += [text[done:start], mark]
                done = end
        return "".join([*parts, text[done:]])


def _without_personal_shapes(text: str) -> str:
    text = EMAIL.sub("[email]", text)
    text = IBAN.sub(_masked_iban, text)
    text = CARD.sub(lambda match: "[card]" if _passes_luhn(match[0]) else match[0], text)
    text = NATIONAL_ID.sub("[national id]", text)
    text = PHONE.sub("[phone]", text)
    return LABELLED_NUMBER.sub(rf"\1{PERSONAL}", text)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _masked_iban(match: re.Match[str]) -> str:
    """The last groups may be the words that follow it, such as a currency."""
    candidate = match[0]
    while len(plain := candidate.replace(" ", "")) >= 15:
        if int("".join(str(int(character, 36)) for character in plain[4:] + plain[:4])) % 97 == 1:
            return "[bank account]" + match[0][len(candidate) :]
        candidate = candidate.rpartition(" ")[0]
    return match[0]
