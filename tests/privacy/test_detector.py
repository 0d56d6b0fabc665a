import json

import pytest

from turnstile.privacy.detector import Detector
from turnstile.privacy.known_values import KnownValues, is_plausible
from turnstile.privacy.shapes import Kind
from turnstile.privacy.texts import replaced

RECORD = {"id": 7, "name": "Zoë O'Neil", "dob": "1980-01-02", "address": "Flat 2, Mill House", "plan": "Gold Plus"}


def found(text):
    return {value for kind, value in Detector().findings(text) if is_plausible(kind, value)}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([RECORD]),
        json.dumps({"body": json.dumps(RECORD)}),
        f"Found one:\n{json.dumps(RECORD, indent=1)}",
        f"{json.dumps(RECORD)}\n{json.dumps(RECORD)}",
        repr(RECORD),
        "\n".join(f"{key}: {value}" for key, value in RECORD.items()),
        "- **Name:** Zoë O'Neil\n- **Date of birth**: 1980-01-02\n- **Home address:** Flat 2, Mill House",
        'id,name,dob,address,plan\r\n7,Zoë O\'Neil,1980-01-02,"Flat 2, Mill House",Gold Plus\r\n',
        "| Name | DOB | Address |\n|---|---|---|\n| Zoë O'Neil | 1980-01-02 | Flat 2, Mill House |",
        "<row><name>Zoë O'Neil</name><dob>1980-01-02</dob><address>Flat 2, Mill House</address></row>",
        json.dumps({"columns": list(RECORD), "rows": [list(RECORD.values())]}),
        json.dumps([list(RECORD), list(RECORD.values())]),
    ],
)
def test_a_record_gives_the_same_values_in_any_form(text):
    assert found(text) == {"Zoë O'Neil", "1980-01-02", "Flat 2, Mill House"}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"name": "Quarterly Report", "file_name": "Plan B", "owner": "Acme Trading Ltd"}),
        json.dumps({"status": {"from": "In Progress", "to": "Code Review"}, "sort_by": "created", "email": None}),
        json.dumps({"phone": "n/a", "server_address": "db.example", "addresses_checked": 3}),
        "class User:\n    email: str\n    first_name: str\n    address: Address | None = None",
        "Case 010-2026-0042 of 2026-09-01 asks for 25000 over 36 months.",
    ],
)
def test_what_is_not_personal_is_left(text):
    assert found(text) == set()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("No mailbox for Ada van Dijk <ada@x.org>.", {"Ada van Dijk", "ada@x.org"}),
        ('reply to "Dijk, Ada" <ada@x.org>', {"Dijk, Ada", "ada@x.org"}),
        ("raised by Ada Dijk (ada@x.org), on (+44) 2079460958", {"Ada Dijk", "ada@x.org", "(+44) 2079460958"}),
        ("Write <ada@x.org> in Main Menu (top left)", {"ada@x.org"}),
    ],
)
def test_a_name_is_found_by_the_address_behind_it(text, values):
    assert found(text) == values


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Ask Bill Hart's bank for the bill, BILL HART.", "Ask #'s bank for the bill, #."),
        ("bill.hart, Bill_Hart.pdf and Mr Hart; not Hartley", "#, #.pdf and Mr #; not Hartley"),
        ("crm://people/Bill%20Hart?mail=ann%40x.org", "crm://people/#?mail=#"),
        ("ann@x.org and joann@x.org", "# and joann@x.org"),
        ("+44 20 7946 0958, 44-20-7946-0958 or 442079460958", "#, # or #"),
        (r'"a\nBill\u0020Hart\n"', r'"a\n#\n"'),
        ("山田太郎さんに連絡", "#さんに連絡"),
    ],
)
def test_a_known_value_is_recognised_as_whole_words_in_any_spelling(text, hidden):
    known = KnownValues()
    values = {"Bill Hart": Kind.NAME, "山田 太郎": Kind.NAME, "ann@x.org": Kind.EMAIL, "+44 20 7946 0958": Kind.PHONE}
    for value, kind in values.items():
        known.learn(kind, value, "")
    assert replaced(text, [(match.start, match.end, "#") for match in known.matches(text)]) == hidden
