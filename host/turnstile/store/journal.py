"""Saves one conversation's events, and keeps the list and the search in step with them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import dumps, shorten, text_of, well_formed
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallWaiting, Event, PromptSent, ReplyReceived
from turnstile.store import search
from turnstile.store.database import Database

if TYPE_CHECKING:
    from filelock import BaseFileLock

TITLE_LENGTH = 100


class Busy(TurnstileError):
    """The conversation has a writer."""


class StoredJournal:
    """The Journal port. It holds the conversation's lock from its first write, or from `claim`, until it is closed."""

    def __init__(self, database: Database, id: str, *, saved: bool) -> None:
        self.id = id
        self._database, self._saved = database, saved
        self._lock: BaseFileLock | None = None
        self._closed = False

    def append(self, event: Event, *, durable: bool = False) -> None:
        with self._write(durable) as connection:
            save_event(connection, self.id, event)

    def store_result(self, call_id: str, text: str) -> None:
        with self._write(durable=False) as connection:
            connection.execute(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?)", (self.id, well_formed(call_id), well_formed(text))
            )

    def result(self, call_id: str) -> str | None:
        return read_result(self._database, self.id, call_id)

    def claim(self) -> None:
        with self._database.explained():
            lock = self._database.lock(self.id)
            try:
                lock.acquire(blocking=False)
            except TimeoutError:
                raise Busy(
                    f"Conversation {self.id} is open in another Turnstile. Close it there, "
                    f"or work on a copy: turnstile --resume {self.id} --fork-session"
                ) from None
        self._lock = lock

    def close(self) -> None:
        self._closed = True
        if lock := self._lock:
            self._lock = None
            # Whoever has opened the file by now sees that it is gone, and makes another.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    @contextmanager
    def _write(self, durable: bool) -> Iterator[Connection]:
        if self._closed:
            raise TurnstileError(f"Conversation {self.id} was closed. Open it again to go on.")
        if not self._lock:
            self.claim()
        with self._database.write(durable=durable) as connection:
            if not self._saved:
                add_conversation(connection, self.id)
            yield connection
        self._saved = True


def add_conversation(connection: Connection, id: str) -> None:
    connection.execute("INSERT INTO conversations (id, updated) VALUES (?, ?)", (id, time.time()))


def save_event(connection: Connection, id: str, event: Event) -> None:
    execute = connection.execute
    finished = well_formed(event.call_id) if isinstance(event, CallFinished) else None
    number = execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", (id, finished, dumps(event.to_json()))).lastrowid
    match event:
        case ReplyReceived():
            # An unknown price is NULL, and so makes the sum unknown.
            execute("UPDATE conversations SET cost = cost + ?, updated = ? WHERE id = ?", (event.cost, event.at, id))
            if event.use == "kept" and not event.parent:
                search.add(connection, number, text_of(event.content, ""))
        case PromptSent(parent=None):
            execute(
                "UPDATE conversations SET title = iif(prompts, title, ?), prompts = prompts + 1, updated = ? "
                "WHERE id = ?",
                (_title(event.text) or "(attachments)", event.at, id),
            )
            execute("INSERT INTO prompts VALUES (?, ?, ?)", (id, event.at, well_formed(event.text)))
            search.add(connection, number, event.text)
        case CallProposed(parent=None):
            title = _title(f"call {event.server}.{event.tool}")
            execute("UPDATE conversations SET title = ? WHERE id = ? AND title IS NULL", (title, id))
        case CallWaiting(parent=None):
            execute("INSERT OR IGNORE INTO waiting VALUES (?, ?)", (id, well_formed(event.call_id)))
        case CallDecided(parent=None) | CallFinished(parent=None):
            execute("DELETE FROM waiting WHERE conversation = ? AND call = ?", (id, well_formed(event.call_id)))


def read_result(database: Database, id: str, call_id: str) -> str | None:
    key = (id, well_formed(call_id))
    with database.read() as connection:
        if row := connection.execute("SELECT text FROM results WHERE conversation = ? AND call = ?", key).fetchone():
            return str(row[0])
        row = connection.execute(
            "SELECT json FROM events WHERE conversation = ? AND finished_call = ? ORDER BY number DESC", key
        ).fetchone()
    return text_of(json.loads(row[0])["content"]) if row else None


def _title(text: str) -> str:
    return well_formed(shorten(" ".join(text.split(maxsplit=TITLE_LENGTH)), TITLE_LENGTH))
