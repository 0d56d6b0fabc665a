"""The saved conversations. Each is an append-only log of events, with one writer at a time."""

import base64
import builtins
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from sqlite3 import Connection

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import well_formed
from turnstile.core.calls import Call, CallEvent, value_id
from turnstile.core.events import CallFinished, CallProposed, Event, Forked, RunStarted
from turnstile.store import erasing, ledger, media
from turnstile.store import search as index
from turnstile.store.database import Database, when_unlocked
from turnstile.store.grants import StoredGrants
from turnstile.store.journal import Busy, StoredJournal, add_conversation, read_result, save_event


@dataclass(frozen=True)
class Summary:
    """A conversation as it is listed."""

    id: str
    title: str
    """The start of the first prompt. It is outside text."""
    updated: float
    prompts: int
    cost: float | None
    """None if a model in it has no known price."""
    waiting: bool
    """Whether a call waits for approval."""


class Store:
    """Lists, opens, copies and deletes conversations. Any thread may use it. A failure raises TurnstileError."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(folder)
        self.grants = StoredGrants(self._database)

    def create(self, id: str | None = None) -> StoredJournal:
        """Nothing is saved until its first event. A given `id` must be free, and fit to name a file."""
        journal = StoredJournal(self._database, id or new_id(), saved=False)
        if id:
            journal.claim()
            if self.has(id):
                journal.close()
                raise _taken(id)
        return journal

    def has(self, id: str) -> bool:
        with self._database.read() as connection:
            return _exists(connection, id)

    def open(self, id: str) -> StoredJournal:
        """Makes the caller its one writer, or raises Busy. Read its events after this, so as to have them all."""
        with self._database.read() as connection:
            _require(connection, id)
        journal = StoredJournal(self._database, id, saved=True)
        journal.claim()
        return journal

    def events(self, id: str) -> list[Event]:
        with self._database.read() as connection:
            rows = connection.execute("SELECT json FROM events WHERE conversation = ? ORDER BY number", (id,))
            return _parsed(self._database, id, (text for (text,) in rows))

    def history(self, id: str) -> list[Event]:
        """The events, to resume or show. Their images and PDFs are `Unloaded`, and so need this store to be open."""
        events: list[Event] = []
        with self._database.read() as connection:
            rows = connection.execute("SELECT number, json FROM events WHERE conversation = ? ORDER BY number", (id,))
            for with_media, run in groupby(rows, key=lambda row: media.BASE64 in row[1]):
                if with_media:
                    with _explained(self._database, id):
                        events += [media.parse(text, self._database, id, number) for number, text in run]
                else:
                    events += _parsed(self._database, id, (text for _, text in run))
        return events

    def result(self, id: str, call_id: str) -> str | None:
        """A finished call's whole text."""
        return read_result(self._database, id, call_id)

    def resolve(self, prefix: str) -> str:
        start = well_formed(prefix).strip().lower()
        with self._database.read() as connection:
            rows = connection.execute(
                "SELECT id FROM conversations WHERE id BETWEEN ? AND ? LIMIT 6", (start, f"{start}~")
            )
            ids: list[str] = [id for (id,) in rows]
        if not (start and ids):
            raise _unknown(prefix)
        if len(ids) > 1:
            raise UsageError(f"Several conversations start with '{start}', such as {', '.join(ids)}. Type more of it.")
        return ids[0]

    def latest(self, folder: str) -> str:
        """Among the conversations whose last run was in that folder."""
        query = "SELECT id FROM conversations WHERE prompts AND folder = ? ORDER BY updated DESC"
        with self._database.read() as connection:
            row = connection.execute(query, (well_formed(folder),)).fetchone()
        if not row:
            raise UsageError(
                "There is no conversation to continue in this folder. Start one without --continue, "
                "or name one from `turnstile sessions list` with --resume ID."
            )
        return str(row[0])

    def last_run(self, id: str) -> RunStarted | None:
        query = "SELECT json FROM events WHERE conversation = ? AND json LIKE ? ORDER BY number DESC"
        with self._database.read() as connection:
            row = connection.execute(query, (id, f'{{"type":"{RunStarted.kind}"%')).fetchone()
        event = _parsed(self._database, id, [row[0]])[0] if row else None
        return event if isinstance(event, RunStarted) else None

    def prompt_history(self, limit: int) -> list[str]:
        """Newest first, and each only once."""
        history: dict[str, None] = {}
        query = "SELECT text FROM prompts ORDER BY at DESC, rowid DESC"
        with self._database.read() as connection, closing(connection.execute(query)) as rows:
            while len(history) < limit and (row := rows.fetchone()):
                if row[0].strip():
                    history[row[0]] = None
        return list(history)

    def list(self, search: str = "", limit: int | None = None) -> builtins.list[Summary]:
        """Newest first. Those with neither a prompt nor a call are left out."""
        with self._database.read() as connection:
            found = index.find(connection, search) if search.strip() else None
            waiting = {id for (id,) in connection.execute("SELECT conversation FROM waiting")}
            rows = connection.execute(
                "SELECT id, title, updated, prompts, cost FROM conversations WHERE title NOTNULL ORDER BY updated DESC"
            ).fetchall()
        wanted = (row for row in rows if found is None or row[0] in found)
        return [
            Summary(id, title, updated, prompts, cost, id in waiting)
            for id, title, updated, prompts, cost in islice(wanted, limit)
        ]

    def waiting(self, only: str | None = None) -> dict[str, builtins.list[Call]]:
        """The calls that wait for an answer, by conversation, oldest first."""
        with self._database.read() as connection:
            rows = connection.execute(
                "SELECT conversation, json FROM waiting CROSS JOIN events USING (conversation, call) "
                "WHERE conversation = coalesce(?, conversation) ORDER BY number",
                (only,),
            ).fetchall()
        found: dict[str, dict[str, Call]] = {}
        for id, text in rows:
            calls, event = found.setdefault(id, {}), Event.from_json(json.loads(text))
            if isinstance(event, CallProposed):
                calls.setdefault(event.call_id, Call.proposed_as(event))
            if isinstance(event, CallEvent) and event.call_id in calls:
                calls[event.call_id].advance(event)
        return {id: [*calls.values()] for id, calls in found.items()}

    async def until_writable(self) -> None:
        """For an event loop, before a write that would block it while another program has the database locked."""

        def write_nothing() -> None:
            with self._database.write(patient=False):
                pass

        await when_unlocked(write_nothing)

    def decisions(self, *, since: float, until: float, with_reads: bool) -> builtins.list[ledger.SavedDecision]:
        with self._database.read() as connection:
            return ledger.decisions(connection, since=since, until=until, with_reads=with_reads)

    def spending(self, *, since: float, until: float) -> builtins.list[ledger.Spent]:
        with self._database.read() as connection:
            return list(ledger.spending(connection, since=since, until=until))

    def fork(self, id: str, before_prompt: int | None = None, copy_id: str | None = None) -> str:
        """Returns the copy's id. Grants that were given for the original alone stay with it."""
        from turnstile.store.forks import forked

        events, copy = [*forked(self.history(id), before_prompt), Forked(id)], copy_id or new_id()
        finished = [event.call_id for event in events if isinstance(event, CallFinished)]
        stored = [(copy, id, key) for call in finished for key in (call, value_id(call))]
        with self._database.write() as connection:
            _require(connection, id)
            if _exists(connection, copy):
                raise _taken(copy)
            add_conversation(connection, copy)
            for event in events:
                save_event(connection, copy, event)
            connection.executemany(
                "INSERT OR IGNORE INTO results SELECT ?, call, text FROM results WHERE conversation = ? AND call = ?",
                stored,
            )
        return copy

    def delete(self, id: str) -> None:
        try:
            journal = self.open(id)
        except Busy:
            raise Busy(f"Conversation {id} is open in a running Turnstile. Leave it there, then delete it.") from None
        with closing(journal), self._database.write(foreign_keys=False) as connection:
            erasing.erase(connection, id)
        try:
            self._database.scrub()
        except TurnstileError as error:
            raise TurnstileError(
                f"{id} is deleted, but scraps of it may stay until the next delete. {error}"
            ) from error

    def close(self) -> None:
        self._database.close()


def _parsed(database: Database, id: str, texts: Iterable[str]) -> list[Event]:
    with _explained(database, id):
        # As one document, the events share their keys, and are parsed in half the time.
        return list(map(Event.from_json, json.loads(f"[{','.join(texts)}]")))


@contextmanager
def _explained(database: Database, id: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TurnstileError(
            f"Conversation {id} in {database.path} is damaged, or a newer Turnstile wrote it. "
            "It was left as it is. Upgrade, or start another conversation."
        ) from error


def new_id() -> str:
    return base64.b32encode(os.urandom(5)).decode().lower()


def _exists(connection: Connection, id: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM conversations WHERE id = ?", (id,)).fetchone())


def _require(connection: Connection, id: str) -> None:
    if not _exists(connection, id):
        raise _unknown(id)


def _taken(id: str) -> UsageError:
    return UsageError(f"There is a conversation {id} already. Go on with it by --resume {id}, or choose another id.")


def _unknown(id: str) -> UsageError:
    return UsageError(f"There is no conversation '{id}'. See `turnstile sessions list`.")
