"""Personal data that can be told by its form alone.

Every pattern here starts only where a word does and never backtracks far, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """A kind of personal data. Its value is part of a placeholder."""

    NAME = "NAME"
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    ADDRESS = "ADDRESS"
    CARD = "CARD"
    ACCOUNT = "ACCOUNT"
    NATIONAL_ID = "NATIONAL_ID"
    BIRTH_DATE = "BIRTH_DATE"
    PRIVATE = "PRIVATE"
    """Under one of the user's own keys, or matching one of their patterns."""


class Place(NamedTuple):
    """Where personal data stands in a text."""

    start: int
    end: int
    kind: Kind
    labelled: bool = False
    """It is known by the key or word before it."""


EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.%+-]{1,64}+)?@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}+")
# A number that is part of an id, a date or a decimal is none of these. The look ahead only saves time.
ALONE = r"(?=[\d+(A-Z])(?<!\w)(?<!\w[-.])(?<![$€£¥])(?:{})(?!\w|[-.]\d|-\w)"
IBAN = re.compile(ALONE.format(r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)"))
LONG_NUMBER = re.compile(r"\d(?:[ .()-]{0,3}+\d){5}")
"""Part of every match of the four patterns below. Most texts have none, and are spared them."""
CARD = re.compile(ALONE.format(r"[2-6]\d{3}(?:\d{9,15}|([ -])\d{4}\1\d{4}\1\d{4}|([ -])\d{6}\2\d{4,5})"))
NATIONAL_ID = re.compile(ALONE.format(r"\d{3}([ -])\d\d\1\d{4}|[A-CEGHJ-PR-TW-Z]{2}( ?)\d\d\2\d\d\2\d\d\2[A-D]"))
PHONE = re.compile(
    ALONE.format(
        r"(?:\+[1-9](?:\d{9,14}|\d{0,2}[ .-](?:[ .()-]{0,2}\d){7,13}|\d{0,2}\(\d{1,4}\)(?:[ .-]?\d){6,10})"
        r"|\(\+[1-9]\d{0,2}\)(?:[ .-]?\d){7,12}"
        r"|(?:(?:00)?1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}"
        # With a year between hyphens it is the number of a case or an invoice.
        r"|(?!\d+-(?:\d+-)?(?:19|20)\d\d\b)(?:\(0\d{1,4}\) ?|0[1-9]\d{0,3}[ -])\d{3,4}[ -]\d{3,4}"
        r"|(?:\(0\d{2,4}\) ?|0\d{2,4} )\d{6,8}|0\d(?:[ .]\d\d){4})(?: ?(?:x|ext\.? ?)\d{1,5})?"
    )
)
NUMBER_LABELS = {
    Kind.ACCOUNT: "account|acct|routing|sort code",
    Kind.NATIONAL_ID: "ssn|social security|passport|national id|tax id|ein",
    Kind.PHONE: "phone|telephone|mobile|tel|fax",
}
LABELLED_NUMBER = re.compile(
    r"(?i)\b(?:" + "|".join(f"(?P<{kind}>{labels})" for kind, labels in NUMBER_LABELS.items()) + r")\b"
    r"\.?(?: (?:number|no\.?))?(?: is)?[ :#]{1,3}(?!\d{4}-\d\d-\d\d\b)([A-Z]{0,2}\d(?:[ -]?\d){5,20}+)(?!\w|[.,]\d)"
)

CAPITAL = "[" + "".join(letter for letter in map(chr, range(0x530)) if letter.isupper()) + "]"
NAME_WORD = rf"{CAPITAL}(?:\.|[^\W\d_]{{0,30}}+(?:['’-](?!s\b)[^\W\d_]{{1,30}}+){{0,2}}+)"
PARTICLES = "van|von|der|den|de|del|della|di|da|dos|du|la|le|bin|al"
NAME = rf"{NAME_WORD}(?: (?:(?:{PARTICLES}) ){{0,2}}{NAME_WORD}){{0,3}}(?!\w)"
TITLES = "Mrs?|Ms|Mx|Miss|Dr|Prof|Herr|Frau|Mme"
INTRODUCED_NAME = re.compile(rf"\b(?:(?:{TITLES})\.? |[Mm]y name is |(?:From|To|Cc): \"?(?=[^\n<]{{1,60}}<))({NAME})")
MAILBOX_NAME = re.compile(
    rf"(?<!\w)(?={NAME_WORD},? \w)((?:(?<=\"){NAME_WORD}, )?{NAME})\\?\"? [<(](?=[\w.%+'-]{{1,64}}+@)"
)
"""A name of several words in front of its e-mail address, as mail programs and git write them."""
STREET_WORDS = (
    "Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Boulevard|Blvd|Way|Court|Ct|Place|Pl|Square|Terrace|Close|Crescent"
    "|Gardens|Highway|Parkway|Circle|Row|Mews|Walk|Trail"
)
TOWN = rf"{CAPITAL}[\w'-]{{1,30}}+(?: {CAPITAL}[a-z][\w'-]{{0,30}}+){{0,2}}"
UK_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"
ADDRESS = re.compile(
    rf"(?<![\w.,-])(?:\d{{1,5}}[A-Za-z]?,? (?:(?:(?:{NAME_WORD}|\d{{1,3}}(?:st|nd|rd|th)) ){{1,3}}(?:{STREET_WORDS})\b"
    rf"|(?:rue|avenue|boulevard|chemin) (?:(?:{PARTICLES}|des) ){{0,2}}{TOWN})"
    rf"|{CAPITAL}[\w-]{{1,40}}?(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|allee|straat|laan) \d{{1,4}}[a-z]?\b)"
    r"(?:,? (?:Apt|Suite|Unit|Flat)\.? \w{1,6})?"
    rf"(?:(?:, |\n)(?:\d{{4,5}} {TOWN}|{TOWN},? (?:[A-Z]{{2}} \d{{5}}(?:-\d{{4}})?|{UK_POSTCODE})\b))?"
)


def shapes_in(text: str) -> Iterator[Place]:
    """They may overlap."""
    if "@" in text:
        yield from (Place(*match.span(), Kind.EMAIL) for match in EMAIL.finditer(text))
        yield from (Place(*match.span(1), Kind.NAME, labelled=True) for match in MAILBOX_NAME.finditer(text))
    for match in IBAN.finditer(text):
        if length := _iban_length(match[0]):
            yield Place(match.start(), match.start() + length, Kind.ACCOUNT)
    if LONG_NUMBER.search(text):
        yield from _long_numbers_in(text)
    for match in ADDRESS.finditer(text):
        yield Place(*match.span(), Kind.ADDRESS)
    for match in INTRODUCED_NAME.finditer(text):
        yield Place(*match.span(1), Kind.NAME, labelled=True)


def _long_numbers_in(text: str) -> Iterator[Place]:
    for match in CARD.finditer(text):
        if _passes_luhn(match[0]):
            yield Place(*match.span(), Kind.CARD)
    for kind, pattern in ((Kind.NATIONAL_ID, NATIONAL_ID), (Kind.PHONE, PHONE)):
        for match in pattern.finditer(text):
            yield Place(*match.span(), kind)
    for match in LABELLED_NUMBER.finditer(text):
        kind = next(kind for kind in NUMBER_LABELS if match[kind])
        yield Place(*match.span(len(NUMBER_LABELS) + 1), kind, labelled=True)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _iban_length(candidate: str) -> int:
    """The last groups may be the words that follow it, such as a currency."""
    while len(plain := candidate.replace(" ", "")) >= 15:
        if int("".join(str(int(character, 36)) for character in plain[4:] + plain[:4])) % 97 == 1:
            return len(candidate)
        candidate = candidate.rpartition(" ")[0]
    return 0
