import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnstile.privacy.detector import Detector
from turnstile.privacy.masking import Masker
from turnstile.privacy.secrets import remember


class Untagged(Masker):
    def __init__(self, **own):
        super().__init__(Detector(**own), b"key")

    def _tagged(self, mark, value):
        return mark


PERSONAL = [
    ("ada.o'neil+loans@mail.example.co.uk", "[email]"),
    ("zoë@bäckerei.example", "[email]"),
    ("+1 415 555 0100", "[phone]"),
    ("+14155550100", "[phone]"),
    ("+1 (415) 555-0100", "[phone]"),
    ("+44 (0)20 7946 0958", "[phone]"),
    ("+49 30 901820", "[phone]"),
    ("(415) 555-0100", "[phone]"),
    ("415-555-0100", "[phone]"),
    ("1-800-555-0100", "[phone]"),
    ("415.555.0100", "[phone]"),
    ("020 7946 0958", "[phone]"),
    ("07700 900123", "[phone]"),
    ("06 12 34 56 78", "[phone]"),
    ("4111 1111 1111 1111", "[card]"),
    ("5555-5555-5555-4444", "[card]"),
    ("4111111111111111", "[card]"),
    ("3782 822463 10005", "[card]"),
    ("GB82 WEST 1234 5698 7654 32", "[bank account]"),
    ("DE89370400440532013000", "[bank account]"),
    ("BE68 5390 0754 7034 EUR", "[bank account] EUR"),
    ("account number 000123456789", "account number [masked]"),
    ("sort code 12-34-56", "sort code [masked]"),
    ("123-45-6789", "[national id]"),
    ("AB 12 34 56 C", "[national id]"),
    ("SSN 123456789", "SSN [masked]"),
    ("Ms Ada King-Noel", "Ms [masked]"),
    ("12 Old Mill Square, London SW1Y 4JH", "[masked]"),
    ("4 Privet Drive", "[masked]"),
    ("Hauptstraße 12a, 10115 Berlin", "[masked]"),
    ("Date of birth: 02/01/1980", "Date of birth: [masked]"),
    ("phone 010-2026-0042", "phone [masked]"),
    ('{"date_of_birth": "1980-01-02"}', '{"date_of_birth": "[masked]"}'),
]
# Joined here, so that no scanner takes this file for a leak.
SECRETS = [
    ("sk-ant-" + "api03-Ab_9" * 4, "[secret]"),
    ("ghp_" + "a1B2" * 9, "[secret]"),
    ("AKIA" + "A2B3" * 4, "[secret]"),
    ("eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2ln", "[secret]"),
    ("-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----", "[secret]"),
    ("Bearer abc123def456", "Bearer [secret]"),
    ("Authorization: Basic dXNlcjpwdw==", "Authorization: [secret]"),
    ("Cookie: a=1; b=2", "Cookie: [secret]"),
    ("postgres://ada:hun@ter2@db.example/x", "postgres://[secret]@db.example/x"),
    ("https://x.example/?access_token=abc&page=2", "https://x.example/?access_token=[secret]&page=2"),
    ("DB_PASSWORD=hunter2", "DB_PASSWORD=[secret]"),
    ("login --password hunter2 --verbose", "login --password [secret] --verbose"),
    ("{'x-api-key': 'a b', 'n': 1}", "{'x-api-key': '[secret]', 'n': 1}"),
    (r'"{\"clientSecret\": \"a b\"}"', r'"{\"clientSecret\": \"[secret]\"}"'),
    ('{"tokens_used": 5, "secrets": ["a", "b"]}', '{"tokens_used": 5, "secrets": [secret]}'),
]
HARMLESS = [
    *("APP-000123", "INV-2026-000123", "ORD-415-555-0100", "toolu_01A09q90qw90lq917835lq9", "req_4111111111111111"),
    *("123e4567-e89b-12d3-a456-426614174000", "2026-09-01", "2026-09-01T12:30:45.123+02:00", "01-02-2026 1030"),
    *("1790000000", "1790000000123", "20260901123045", "25000", "$1,250,000.00", "+25000000", "1 250 000.50"),
    *("0.4111111111111111", "4111111111111112", "192.168.100.200", "v1.20.3", "react@18.2.0", "GB00WEST12345698765432"),
    *("max_tokens=32000", "account 2026-09-01", "the bearer instrument", "risk-assessment-for-the-bakery"),
    *("http://127.0.0.1:8080/@me", "password_required: true", "010-2026-0042", "001-0042-2025", "email: true"),
]


@pytest.mark.parametrize("frame", ["{}", "See ({} ).", "a\n{}\nb"])
def test_personal_data_and_secrets_are_masked_in_text(frame):
    cases = PERSONAL + SECRETS
    assert [Untagged().text(frame.format(text)) for text, _ in cases] == [frame.format(masked) for _, masked in cases]


def test_secrets_are_masked_even_with_masking_off():
    remember("opensesame")
    mask = Masker(None, b"key")
    assert [mask.text(text) for text, _ in SECRETS] == [masked for _, masked in SECRETS]
    assert [mask.text(text) for text, _ in PERSONAL] == [text for text, _ in PERSONAL]
    assert mask.value({"pin": 1234, "nickname": "opensesame!"}) == {"pin": "[secret]", "nickname": "[secret]!"}


def test_ids_dates_and_amounts_stay_as_they_are():
    assert [Untagged().text(f"See {text} now") for text in HARMLESS] == [f"See {text} now" for text in HARMLESS]


@given(st.dates(), st.uuids(), st.integers(-(10**12), 10**12), st.decimals(0, 10**10, places=2))
def test_no_date_uuid_or_amount_is_mangled(date, uuid, whole, amount):
    values = [str(date), f"{date:%d.%m.%Y}", f"{date:%m/%d/%Y}", str(uuid), whole, f"{amount:+}", f"{amount:,}"]
    assert Untagged().value(values) == values


@pytest.mark.parametrize("key", ["password", "newPassword2", "X-API-Key", "apikey", "refresh_token", "AWS_SECRET_KEY"])
def test_values_under_secret_keys_are_masked_whatever_they_are(key):
    given = {"items": [{key: {"any": "thing"}}, {"name": key, "value": "x"}]}
    assert Untagged().value(given) == {"items": [{key: "[secret]"}, {"name": key, "value": "[secret]"}]}


def test_values_under_personal_keys_are_masked_and_lookalikes_are_not():
    hidden = dict.fromkeys(["email", "phoneNumber", "account_number", "SSN", "home_address", "address_line1"], "x")
    kept = dict.fromkeys(["max_tokens", "application_id", "author", "key", "shipping", "passed", "account"], "x")
    kept |= {"send_email": True, "token": None}
    assert Untagged().value(hidden | kept) == dict.fromkeys(hidden, "[masked]") | kept


def test_a_bare_name_is_masked_only_in_the_record_of_a_person():
    given = {"product": {"name": "Deck Oven"}, "owner": {"name": "Ada"}, "row": {"name": "Ada", "dob": "1815"}}
    masked = {"owner": {"name": "[masked]"}, "row": {"name": "[masked]", "dob": "[masked]"}}
    assert Untagged().value(given) == given | masked


def test_keys_and_numbers_are_masked_without_losing_entries():
    given = {"a@x.example": 4111111111111111, "b@x.example": 2}
    assert Untagged().value(given) == {"[email]": "[card]", "[email] 1": 2}


def test_the_users_own_keys_and_patterns_are_masked():
    mask = Untagged(keys=["patient_name", "氏名"], patterns=[r"MRN-\d+", "x*"])
    given = {"patientName": "Ada", "氏名": "Ada", "note": "See MRN-77", "ward": "Ada"}
    assert mask.value(given) == {"patientName": "[masked]", "氏名": "[masked]", "note": "See [masked]", "ward": "Ada"}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(JSON)
def test_any_value_can_be_masked_and_the_original_is_untouched(value):
    given = {"other": value, "deep": [value, "ada@x.example"]}
    before = json.dumps(given)
    assert "ada@x.example" not in json.dumps(Untagged().value(given))
    assert json.dumps(given) == before


def test_a_value_nested_too_deeply_is_masked_whole():
    nested = json.loads('{"a":[' * 300 + '"ada@x.example"' + "]}" * 300)
    assert json.dumps(Untagged().value(nested)) == '{"a": [' * 50 + '"[masked]"' + "]}" * 50


def test_masked_values_can_be_told_apart_but_not_guessed():
    accounts = ["GB82WEST12345698765432", "DE89370400440532013000", "GB82WEST12345698765432"]
    payments = [{"to": account, "account_number": account, "memo": f"Pay {account}"} for account in accounts]
    first, other, again = Masker(Detector(), b"key").value(payments)
    assert first == again
    assert all(first[key] != other[key] for key in first)
    assert re.fullmatch(r"\[bank account\]#[0-9a-f]{8}", first["to"])
    assert Masker(Detector(), b"another key").value(payments[0]) != first


@pytest.mark.parametrize("number", ["AB 12 34 56 C", "account 1-2-3-4-5-6", "+1 ()2()3()4()5()6()7()8", "(01) 234 567"])
def test_the_numbers_with_the_fewest_digits_and_the_widest_gaps_are_found(number):
    assert [place.end for place in Detector().places(number)] == [len(number)]
