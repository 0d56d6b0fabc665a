import csv
import io
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from turnstile.base.wire import text_block
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallStarted, PromptSent, ReplyReceived
from turnstile.store import ledger
from turnstile.store.conversations import Store

DAY = datetime(2026, 10, 2, 12).timestamp()
WARNING = {"argument": "to", "origin": "text", "note": "from the text of D-1", "warning": True, "call_id": "r"}


def decided(id, tool, arguments, at, *, allowed=True, by="person", who="ada", **fields):
    return [
        CallProposed(id, "bank", tool, arguments, read_only=tool == "lookup", at=at),
        CallDecided(id, allowed, by, who, at=at, **fields),
        *([CallStarted(id, tool == "lookup", at=at)] if allowed else []),
        CallFinished(id, "done" if allowed else "denied", [text_block("x")], at=at),
    ]


def reply(model, cost, at):
    return ReplyReceived(model, [], "end_turn", {"input_tokens": 100, "output_tokens": 10}, cost, 1.0, at=at)


@pytest.fixture
def saved(home):
    """Two conversations, and a fork of the first that spends nothing itself."""
    first = [
        *(reply("opus", 0.5, DAY), reply("opus", 0.25, DAY + 3600), reply("local", None, DAY + 1)),
        *decided("a", "lookup", {}, DAY, by="mode", who="trusted read"),
        *decided("b", "lookup", {}, DAY + 1, by="rule", who="rule: allow *"),
        *decided("c", "pay", {"amount": 5, "reason": "=1+1"}, DAY + 2, edited={"amount": 6, "reason": "=1+1"}),
        *decided("d", "pay", {"to": "eve@y.org"}, DAY + 3, allowed=False, who="bob", sources=[WARNING]),
    ]
    now = time.time()
    second = [reply("opus", 2.0, now), *decided("e", "close", {}, now, allowed=False, by="rule", who="rule: deny *")]
    with closing(Store(home.path)) as store:
        ids = []
        for events in (first, second):
            with closing(store.create()) as journal:
                for event in (PromptSent("Go"), *events):
                    journal.append(event)
                ids.append(journal.id)
        store.fork(ids[0])
    return ids


def report(cli, *argv):
    done = cli("report", *argv, "--format", "json")
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ((), "cde"),
        (("--reads",), "abcde"),
        (("--since", "7d"), "e"),
        (("--since", "2026-10-02", "--until", "2026-10-02"), "cd"),
        (("--until", "2026-10-01"), ""),
        *((("--tool", tool), "cd") for tool in ("bank.pay", "pay", "*.p*", "mcp__bank__pay")),
        (("--verdict", "denied"), "de"),
        (("--person", "Bob"), "d"),
    ],
)
def test_decisions_are_filtered_and_count_once(cli, saved, options, calls):
    assert "".join(row["call_id"] for row in report(cli, "decisions", *options)) == calls


def test_one_tools_arguments_are_columns_that_are_masked_and_safe(cli, saved):
    edit, denial = csv.DictReader(io.StringIO(cli("report", "decisions", "--tool", "pay", "--format", "csv").out))
    assert [edit[name] for name in ("session_id", "amount", "args.reason", "outcome")] == [
        saved[0],
        "6",
        "'=1+1",
        "done",
    ]
    assert json.loads(edit["edited_from"])["amount"] == 5
    assert "eve" not in denial["to"] and "D-1" in denial["warnings"]
    table = cli("report", "decisions", "--tool", "pay").out.splitlines()
    assert table[0].split() == ["TIME", "ID", "VERDICT", "BY", "amount", "reason", "to"] and "denied!" in table[2]


def test_cost_is_totalled_by_day_and_model(cli, saved, monkeypatch):
    rows = [(row["model"], row["requests"], row["input_tokens"], row["cost_usd"]) for row in report(cli, "cost")]
    assert rows == [("local", 1, 100, None), ("opus", 2, 200, 0.75), ("opus", 1, 100, 2.0)]
    assert "$2.75+" in (table := cli("report", "cost").out) and "█" not in table
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert f"2026-10-02  {'█' * 19} " in cli("report", "cost").out


def test_the_tables_can_be_filled_from_events_alone_and_follow_a_delete(cli, saved, home):
    before = report(cli, "decisions", "--reads"), report(cli, "cost")
    with closing(sqlite3.connect(home.path / "conversations.db")) as connection, connection:
        connection.executescript("DROP TABLE decisions; DROP TABLE replies")
        ledger.create(connection)
    assert (report(cli, "decisions", "--reads"), report(cli, "cost")) == before
    cli("sessions", "delete", saved[1])
    assert report(cli, "decisions", "--since", "1h") == report(cli, "cost", "--since", "today") == []


def test_a_time_that_cannot_be_read_is_explained(cli):
    done = cli("report", "cost", "--since", "02/10/2026")
    assert done.status == 2 and "7d" in done.err and "2026-10-02" in done.err
