"""version_2.sql stands for what users have on their disks: once released, never change it to make a test pass."""

import json
import math
from dataclasses import fields
from pathlib import Path

import pytest

from tests.fakes.world import ask
from tests.store.test_database import query, run_sql
from turnstile.audit.exports import FORMATS, export
from turnstile.config.settings import Privacy
from turnstile.core.events import EVENT_TYPES, FORMAT
from turnstile.core.gate.policy import Grant
from turnstile.store.conversations import Store


@pytest.fixture(autouse=True)
def path(home):
    path = home.path / "conversations.db"
    run_sql(path, Path(__file__).with_name("version_2.sql").read_text(encoding="utf-8"))
    return path


def names(kind):
    return {field.name for field in fields(kind)}


def test_the_fixture_holds_every_table_event_and_field_of_the_format(path, tmp_path):
    """If this fails, the format has changed: raise its version, migrate, and check a new fixture here."""
    Store(tmp_path).close()
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    assert query(path, "PRAGMA user_version") == [FORMAT]
    assert query(path, schema) == query(tmp_path / path.name, schema)
    for table in query(path, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        assert query(path, f"SELECT 1 FROM {table}"), table
    events = map(json.loads, query(path, "SELECT json FROM events WHERE json != ''"))
    stored = {event.pop("type"): set(event) for event in events}
    assert stored == {name: names(kind) for name, kind in EVENT_TYPES.items() if kind.saved}
    assert {name for text in query(path, "SELECT json FROM grants") for name in json.loads(text)} == names(Grant)


def test_a_version_2_database_opens_whole(store):
    assert [summary.id for summary in store.list()] == ["varied02", "hidden02", "program2"]
    assert [summary.title for summary in store.list("cafe")] == ["Who owns the café?"]
    assert store.prompt_history(2) == ["Count the roses in Kew", "Unanswered words"]
    assert store.latest("/home/ada") == "varied02"
    grants = [(grant.when, grant.arguments, grant.guarded) for grant in store.grants.list("varied02")]
    assert grants == [("args.amount < 10", None, True), (None, {"amount": 7}, False)]

    [call] = store.waiting()["program2"]
    assert (call.proposal.parent, call.proposal.arguments, call.draft) == ("p1", {"amount": 20}, {"amount": 19})
    [decision] = store.decisions(since=0, until=math.inf, with_reads=False)
    assert (decision.proposed["arguments"], decision.outcome) == ({"amount": 10}, "done")
    assert sum(spent.requests for spent in store.spending(since=0, until=math.inf)) == 6
    for id, word in {"program2": "pay", "hidden02": "lookup"}.items():
        for format in FORMATS:
            assert word in export(store.events(id), format, Privacy(True, (), ()), lambda id: None)


async def test_a_version_2_program_that_waits_goes_on_and_repeats_no_call(bank, start, api):
    api.will("All is paid.")
    host = await start("--resume", "program2")
    assert (await host.session.run()).text == "All is paid."
    assert bank.calls() == [("pay", {"amount": 20})]
    assert api.results()[0]["text"].startswith("paid 10\n")


async def test_a_version_2_conversation_keeps_its_placeholders(bank, start, api):
    api.will("Write to [EMAIL_1].")
    assert (await ask(await start("--resume", "hidden02"))).text == "Write to ada@engine.example."
    assert "[NAME_1]" in str(api.bodies) and "Lovelace" not in str(api.bodies)


async def test_a_version_2_conversation_with_mishaps_and_a_large_input_goes_on(bank, start, api):
    api.will("Carrying on.")
    assert (await ask(await start("--resume", "varied02"))).text == "Carrying on."
    sent = str(api.bodies[0]["messages"])
    assert "rose…" in sent and "Answer with JSON only." in sent and "Refused words" not in sent
