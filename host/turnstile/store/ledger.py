"""Every decision and every reply's cost, kept beside the events so that a report need not read them.

A fork's copied events keep their times, by which they are known and counted only once.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection

from turnstile.base.wire import Json, well_formed
from turnstile.core.events import CallDecided, CallFinished, CallStarted, CallWaiting, Event, ReplyReceived
from turnstile.core.gate.policy import TRUSTED_READ
from turnstile.core.spend import TOKEN_KINDS

TABLES = (
    """CREATE TABLE decisions (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        call TEXT NOT NULL,
        at REAL NOT NULL,
        allowed INTEGER NOT NULL,
        trusted_read INTEGER NOT NULL,
        outcome TEXT NOT NULL,
        proposed_event INTEGER NOT NULL,
        decided_event INTEGER NOT NULL,
        PRIMARY KEY (at, call, allowed)
    ) WITHOUT ROWID""",
    "CREATE INDEX decisions_by_call ON decisions (conversation, call)",
    f"""CREATE TABLE replies (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        at REAL NOT NULL,
        seconds REAL NOT NULL,
        model TEXT NOT NULL,
        cost REAL,
        {", ".join(f"{kind} INTEGER NOT NULL" for kind in TOKEN_KINDS)},
        PRIMARY KEY (at, seconds, model)
    ) WITHOUT ROWID""",
)
QUARTER_HOUR = 900
"""Every time zone's days start on one."""


@dataclass(frozen=True, kw_only=True)
class SavedDecision:
    """One decision on a call, unmasked. Its events are parsed only if they are looked at."""

    conversation: str
    outcome: str
    """As in the decision record of one conversation."""
    proposed_text: str
    decided_text: str

    @cached_property
    def proposed(self) -> Json:
        """The fields of its CallProposed."""
        return dict(json.loads(self.proposed_text))

    @cached_property
    def decided(self) -> Json:
        """The fields of its CallDecided. The sources, which are most of it, are left out unless one has a warning."""
        return dict(json.loads(self.decided_text))


@dataclass(frozen=True, kw_only=True)
class Spent:
    """The requests to one model in a quarter of an hour."""

    start: float
    model: str
    requests: int
    unpriced_requests: int
    known_cost: float
    usage: dict[str, int]


def create(connection: Connection) -> None:
    """Makes the tables, and fills them from the events that are there."""
    for statement in TABLES:
        connection.execute(statement)
    events = connection.execute(
        """SELECT conversation, number, json FROM events WHERE call NOTNULL OR json LIKE '{"type":"reply_received"%' """
        "ORDER BY number"
    )
    for conversation, number, text in events:
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # A damaged conversation fails alone.
            note(connection, conversation, number, Event.from_json(json.loads(text)))


def note(connection: Connection, conversation: str, number: int | None, event: Event) -> None:
    """`number` is the event's own."""
    match event:
        case ReplyReceived():
            tokens = [event.usage.get(kind) or 0 for kind in TOKEN_KINDS]
            row = (conversation, event.at, event.seconds, well_formed(event.model), event.cost, *tokens)
            connection.execute(f"INSERT OR IGNORE INTO replies VALUES ({', '.join('?' * len(row))})", row)
        case CallDecided():
            _set_outcome(connection, conversation, event.call_id, "superseded")
            _add_decision(connection, conversation, number, event)
        case CallWaiting():
            _set_outcome(connection, conversation, event.call_id, "superseded")
        case CallStarted():
            _set_outcome(connection, conversation, event.call_id, "unknown")
        case CallFinished():
            _set_outcome(connection, conversation, event.call_id, event.outcome)


def decisions(connection: Connection, *, since: float, until: float, with_reads: bool) -> list[SavedDecision]:
    """The oldest first."""
    rows = connection.execute(
        "SELECT decisions.conversation, outcome, proposed.json, "
        """iif(instr(decided.json, '"warning":true'), decided.json, json_remove(decided.json, '$.sources')) """
        "FROM decisions "
        "JOIN events AS proposed ON proposed.number = proposed_event "
        "JOIN events AS decided ON decided.number = decided_event "
        "WHERE at >= ? AND at < ? AND (? OR NOT trusted_read) ORDER BY at",
        (since, until, with_reads),
    )
    return [
        SavedDecision(conversation=conversation, outcome=outcome, proposed_text=proposed, decided_text=decided)
        for conversation, outcome, proposed, decided in rows
    ]


def spending(connection: Connection, *, since: float, until: float) -> Iterator[Spent]:
    rows = connection.execute(
        f"SELECT min(at), model, count(*), count(*) - count(cost), total(cost), sum({'), sum('.join(TOKEN_KINDS)}) "
        f"FROM replies WHERE at >= ? AND at < ? GROUP BY CAST(at / {QUARTER_HOUR} AS INTEGER), model",
        (since, until),
    )
    for start, model, requests, unpriced, cost, *tokens in rows:
        usage = dict(zip(TOKEN_KINDS, tokens, strict=True))
        yield Spent(
            start=start, model=model, requests=requests, unpriced_requests=unpriced, known_cost=cost, usage=usage
        )


def _add_decision(connection: Connection, conversation: str, number: int | None, event: CallDecided) -> None:
    # A rule is named even where it only allows a trusted read, which is then the one kind of call with no sources.
    may_be_trusted_read = event.allowed and (event.who == TRUSTED_READ or (event.by == "rule" and not event.sources))
    connection.execute(
        "INSERT OR IGNORE INTO decisions "
        "SELECT conversation, call, :at, :allowed, :read AND json_extract(json, '$.read_only'), :outcome, "
        "number, :number FROM events WHERE conversation = :conversation AND call = :call AND number < :number "
        """AND json LIKE '{"type":"call_proposed"%' ORDER BY number DESC LIMIT 1""",
        {
            "conversation": conversation,
            "call": well_formed(event.call_id),
            "number": number,
            "at": event.at,
            "allowed": event.allowed,
            "read": may_be_trusted_read,
            "outcome": "not_started" if event.allowed else "denied",
        },
    )


def _set_outcome(connection: Connection, conversation: str, call_id: str, outcome: str) -> None:
    connection.execute(
        "UPDATE decisions SET outcome = ? WHERE conversation = ? AND call = ? AND outcome != 'superseded'",
        (outcome, conversation, well_formed(call_id)),
    )
