"""Measures placeholders: their reach on the bundled servers, their speed and their recall. See docs/privacy.md."""

import argparse
import asyncio
import csv
import io
import json
import os
import re
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.fakes.api import FakeAPI, call
from tests.fakes.memory import MemoryJournal
from turnstile.core.hiding.values import HiddenValues
from turnstile.core.options import HidingOptions
from turnstile_servers.helpdesk.directory import USERS
from turnstile_servers.loans import cases

LOCALES = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "nl_NL", "pl_PL", "pt_BR", "en_IN", "ja_JP")
LABELS = ("PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "STREET_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "US_SSN")
CONFIG = """
[privacy]
hide_from_model = true
[servers.helpdesk]
enabled = true
[limits]
turns = 1000
usd = 1000
[context]
compact_tokens = 900000
turn_tokens = 200000
"""


def new_values():
    values = HiddenValues(MemoryJournal(), lambda _: None, ())
    values.follow(HidingOptions(everywhere=True))
    return values


def hidden(values, text):
    values.learn_from(text, "")
    return values.hide(text)


async def reach(home, applications):
    """Reads every record and then every document through the real host. Returns the requests and what they show."""
    from turnstile import Host

    api = FakeAPI()
    os.environ.update(TURNSTILE_HOME=str(home), ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY="dummy-key")
    (home / "config.toml").write_text(CONFIG)
    numbers = range(1, applications + 1)
    records = [call("loans__get_application", application_id=f"APP-{n:06}") for n in numbers]
    documents = [call("loans__read_document", document_id=f"DOC-{n:06}-{k}") for n in numbers for k in range(1, 6)]
    rounds = [calls[at : at + 100] for calls in (records, documents) for at in range(0, len(calls), 100)]
    api.will([call("helpdesk__lookup_user", query="n"), call("helpdesk__lookup_user", query="i")], *rounds, "Done.")
    try:
        async with Host() as host:
            end = await host.open().run("Read everything.")
    finally:
        api.close()
    assert end.status == "answered", end.text
    with sqlite3.connect(next(home.rglob("loans*.db"))) as book:
        contacts = book.execute("SELECT contact, email FROM profiles").fetchall()
    names = {name for name, _ in contacts} | {name for name, *_ in USERS}
    real = {*names, *(part for name in names for part in name.split()), *(email for _, email in contacts)}
    pattern = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(map(re.escape, real))})(?![a-z])")
    # Each request holds all the earlier ones, unless there was a compaction.
    messages = {json.dumps(message).replace("\\n", " ") for body in api.bodies for message in body["messages"]}
    return len(api.bodies), len(real), [found for message in messages for found in pattern.findall(message)]


def speed():
    def record(case):
        email = f"{case.contact.replace(' ', '.').lower()}.{case.number}@mail.example"
        notes = [
            {"at": "2026-09-01", "text": f"Called {case.contact}, who puts the weak month down to a late invoice."}
        ]
        return {"id": case.number, "business": case.business, "contact": case.contact, "email": email, "notes": notes}

    records = [record(cases.draw(number)) for number in range(1, 1501)]
    forms = {
        "JSON": json.dumps,
        "prose": lambda part: "\n".join(
            f"{r['notes'][0]['text']} Write to {r['email']} at {r['business']}." for r in part
        ),
    }
    for name, write in forms.items():
        values, times = new_values(), []
        for text in (write(records[at : at + 50]) for at in range(0, len(records), 50)):
            start = time.process_time()
            hidden(values, text)
            times.append((time.process_time() - start) * 1000 * 10_000 / len(text))
        print(f"{name}: median {statistics.median(times):.1f} ms of CPU for 10 kB, at most {max(times):.1f}")


def is_gone(value, text):
    """No word of three letters or digits may be left of it, except one that a placeholder is made of."""
    left = set(re.findall(r"\w{3,}", re.sub(r"\[[A-Z_\d]+\]", " ", text)))
    return value not in text and not left & set(re.findall(r"\w{3,}", value))


def report(title, found, total):
    print(f"\n{title}")
    for kind, count in total.items():
        print(f"  {kind}: {found[kind] / count:.0%} of {count}")


def recall_in_prose(path):
    found, total = Counter(), Counter()
    for sample in json.loads(path.read_text()):
        text = hidden(new_values(), sample["full_text"])
        for span in (span for span in sample["spans"] if span["entity_type"] in LABELS):
            total[span["entity_type"]] += 1
            found[span["entity_type"]] += is_gone(span["entity_value"], text)
    report("Labelled sentences, with no record read before", found, total)


def recall_in_records():
    from faker import Faker

    def as_csv(profile):
        table = io.StringIO()
        csv.writer(table).writerows([profile.keys(), profile.values()])
        return table.getvalue()

    forms = {
        "JSON": lambda profile: json.dumps(profile, ensure_ascii=False),
        "CSV": as_csv,
        "lines of key: value": lambda profile: "\n".join(f"{key}: {value}" for key, value in profile.items()),
        "prose": lambda profile: " ".join(f"We also have {value} on file." for value in profile.values()),
    }
    Faker.seed(1)
    profiles = [
        fake.profile(["name", "address", "mail", "ssn"])
        | {"phone_number": fake.phone_number(), "credit_card_number": fake.credit_card_number(), "iban": fake.iban()}
        for fake in map(Faker, LOCALES)
        for _ in range(50)
    ]
    for name, write in forms.items():
        found, total = Counter(), Counter()
        for profile in profiles:
            text = hidden(new_values(), write(profile))
            total.update(profile.keys())
            found.update(key for key, value in profile.items() if is_gone(value, text))
        report(f"Faker's profiles as {name}", found, total)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["reach", "speed", "recall"])
    parser.add_argument("sentences", nargs="?", type=Path, help="presidio-research's data/synth_dataset_v2.json")
    args = parser.parse_args()
    if args.measure == "reach":
        with tempfile.TemporaryDirectory() as scratch:
            requests, values, shown = asyncio.run(reach(Path(scratch), 500))
        print(f"{requests} requests show {len(shown)} of {values} names, parts of names and addresses: {shown[:10]}")
    elif args.measure == "speed":
        speed()
    else:
        recall_in_records()
        if args.sentences:
            recall_in_prose(args.sentences)
