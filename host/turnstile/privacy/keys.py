"""What a field's key says about its value. Keys are compared as lower-case words joined by "_"."""

import re
from collections.abc import Iterable
from functools import lru_cache

from turnstile.privacy.secrets import words_of
from turnstile.privacy.shapes import NAME, Kind

ROLES = (
    "contact|customer|client|person|people|user|member|patient|applicant|borrower|guarantor|employee|staff|manager"
    "|owner|author|assignee|reporter|requester|reviewer|approver|sender|recipient|payee|payer|beneficiary|holder"
    "|cardholder|director|candidate|student|tenant|guest|passenger|attendee|participant|caller|spouse|kin|signatory"
)
NUMBER = "_?(?:number|num|no)"
NOT_POSTAL = "".join(f"(?<!{word}_)" for word in ("server", "host", "remote", "bind", "listen", "base"))
KEYS = {
    Kind.EMAIL: "e_?mail(?:_address)?",
    Kind.PHONE: "(?:tele|cell)?phone|tel|mobile|fax|msisdn",
    Kind.CARD: f"card{NUMBER}|(?:credit|debit)_?card",
    Kind.ACCOUNT: f"iban|(?:account|acct|routing){NUMBER}|bank_account|sort_code",
    Kind.NATIONAL_ID: (
        f"ssn|sin|nino|tin|ein|passport|national_id|tax_id|(?:security|insurance|licen[cs]e|id|nhs){NUMBER}"
    ),
    Kind.BIRTH_DATE: "dob|date_of_birth|birth_?(?:date|day)",
    Kind.ADDRESS: f"{NOT_POSTAL}addr(?:ess)?(?:_line)?|residence|street|post(?:al)?_?code|zip(?:_?code)?",
    Kind.NAME: f"(?!user)(?:first|last|full|given|family|middle|maiden|sur|fore|real|preferred|{ROLES})_?name",
}
KEY = re.compile(
    "(?:^|_)(?:" + "|".join(f"(?P<{kind}>{keys})" for kind, keys in KEYS.items()) + f")(?:e?s|{NUMBER}s?)?$"
)
ROLE = re.compile(rf"(?:^|_)(?:(?:{ROLES})s?|by|operator|user_name)$")
ANY_NAME = ("name", "display_name", "legal_name")
WHOLE_NAME = re.compile(rf"{NAME}(?:, {NAME})?")
COMPANY = re.compile(r"\b(?:Ltd|Limited|Inc|LLC|LLP|PLC|Corp|Corporation|GmbH|AG|Company|Group|Bank|Team)\b")


class Keys:
    """Tells the fields that hold personal data, by our keys and the user's own."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self._own = tuple(f"_{words_of(key)}" for key in own)

    def kind(self, key: str, value: object, *, in_person: bool = False) -> Kind | None:
        """A bare `name` is often no person's, so it counts only `in_person`: in a record that describes one."""
        words = words_of(key)
        if f"_{words}".endswith(self._own):
            return Kind.PRIVATE
        if kind := _telling_kind(words):
            return kind
        if not isinstance(value, str):
            return None
        if words in ANY_NAME:
            is_name = in_person and not COMPANY.search(value)
        else:
            is_name = (
                _is_role(words)
                and " " in value
                and bool(WHOLE_NAME.fullmatch(value.strip()))
                and not COMPANY.search(value)
            )
        return Kind.NAME if is_name else None


def describes_person(parent_key: str, keys: Iterable[str]) -> bool:
    """Whether a record with these keys, found under `parent_key`, is about a person."""
    return _is_role(words_of(parent_key)) or any(map(_is_personal, keys))


def may_hold_name(key: str) -> bool:
    return words_of(key) in ANY_NAME or _is_role(words_of(key))


@lru_cache(4096)
def _is_personal(key: str) -> bool:
    return bool(_telling_kind(words_of(key))) or words_of(key) in ("username", "user_name", "login")


@lru_cache(4096)
def _telling_kind(words: str) -> Kind | None:
    match = KEY.search(words.rstrip("_0123456789"))
    return Kind(match.lastgroup or "") if match else None


@lru_cache(4096)
def _is_role(words: str) -> bool:
    return bool(ROLE.search(words))
