"""Saves one conversation's events, and keeps the list and the search in step with them."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import dumps, shorten, text_of, well_formed
from turnstile.core.calls import CallEvent
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    CallWaiting,
    Event,
    Forked,
    PromptSent,
    ReplyReceived,
    RunStarted,
)
from turnstile.store import erasing, ledger, search
from turnstile.store.database import RETRY_SECONDS, Database, Locked, when_unlocked

if TYPE_CHECKING:
    from filelock import BaseFileLock

TITLE_LENGTH = 100

Write = Callable[[Connection], object]


class Busy(TurnstileError):
    """The conversation has a writer."""


class StoredJournal:
    """The Journal port. It holds the conversation's lock from its first write, or from `claim`, until it is closed.

    While another program has the database locked, writes queue up here, so that the event loop stays free.
    """

    def __init__(self, database: Database, id: str, *, saved: bool) -> None:
        self.id = id
        self._database, self._saved = database, saved
        self._lock: BaseFileLock | None = None
        self._closed = False
        self._backlog: list[Write] = []
        self._durable = False
        self._retry: asyncio.TimerHandle | None = None

    def append(self, event: Event, *, durable: bool = False) -> None:
        self._write(lambda connection: save_event(connection, self.id, event), durable=durable)

    def store_result(self, call_id: str, text: str) -> None:
        row = (self.id, well_formed(call_id), well_formed(text))
        self._write(lambda connection: erasing.replace_result(connection, *row))

    async def flush(self) -> None:
        await when_unlocked(lambda: self._save_backlog(patient=False) if self._backlog else None)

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
        if self._retry:
            self._retry.cancel()
        try:
            if self._backlog:
                self._save_backlog(patient=True)
        finally:
            self._backlog.clear()
            self._release()

    def _release(self) -> None:
        if lock := self._lock:
            self._lock = None
            # Whoever has opened the file by now sees that it is gone, and makes another.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()

    def _write(self, write: Write, *, durable: bool = False) -> None:
        if self._closed:
            raise TurnstileError(f"Conversation {self.id} was closed. Open it again to go on.")
        if not self._lock:
            self.claim()
        self._backlog.append(write)
        self._durable |= durable
        if self._retry:
            return
        try:
            self._save_or_retry()
        except TurnstileError:
            self._backlog.pop()
            raise

    def _save_or_retry(self) -> None:
        self._retry = None
        try:
            self._save_backlog(patient=False)
        except Locked:
            try:
                self._retry = asyncio.get_running_loop().call_later(5 * RETRY_SECONDS, self._save_later)
            except RuntimeError:  # With no event loop, waiting holds nothing up.
                self._save_backlog(patient=True)

    def _save_later(self) -> None:
        with suppress(TurnstileError):  # The next write, flush or close meets it again, and reports it.
            self._save_or_retry()

    def _save_backlog(self, *, patient: bool) -> None:
        with self._database.write(durable=self._durable, patient=patient) as connection:
            if not self._saved:
                add_conversation(connection, self.id)
            for write in self._backlog:
                write(connection)
        self._saved, self._durable = True, False
        self._backlog.clear()
        if self._retry:
            self._retry.cancel()
            self._retry = None


def add_conversation(connection: Connection, id: str) -> None:
    connection.execute("INSERT INTO conversations (id, updated) VALUES (?, ?)", (id, time.time()))


def save_event(connection: Connection, id: str, event: Event) -> None:
    execute = connection.execute
    call = well_formed(event.call_id) if isinstance(event, CallEvent) else None
    number = execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", (id, call, dumps(event.to_json()))).lastrowid
    ledger.note(connection, id, number, event)
    match event:
        case ReplyReceived():
            # An unknown price is NULL, and so makes the sum unknown.
            execute("UPDATE conversations SET cost = cost + ?, updated = ? WHERE id = ?", (event.cost, event.at, id))
            if event.use == "kept" and not event.parent:
                search.add(connection, id, text_of(event.content, ""))
        case PromptSent(parent=None):
            execute(
                "UPDATE conversations SET title = iif(prompts, title, ?), prompts = prompts + 1, updated = ? "
                "WHERE id = ?",
                (_title(event.text) or "(attachments)", event.at, id),
            )
            execute("INSERT INTO prompts VALUES (?, ?, ?)", (id, event.at, well_formed(event.text)))
            search.add(connection, id, event.text)
        case RunStarted():
            execute("UPDATE conversations SET folder = ? WHERE id = ?", (well_formed(event.launch.get("cwd", "")), id))
        case Forked():
            execute("UPDATE conversations SET cost = 0, updated = ? WHERE id = ?", (event.at, id))
        case CallProposed(parent=None):
            title = _title(f"call {event.server}.{event.tool}")
            execute("UPDATE conversations SET title = ? WHERE id = ? AND title IS NULL", (title, id))
        case CallWaiting():
            execute("INSERT OR IGNORE INTO waiting VALUES (?, ?)", (id, call))
        case CallDecided() | CallFinished():
            execute("DELETE FROM waiting WHERE conversation = ? AND call = ?", (id, call))


def read_result(database: Database, id: str, call_id: str) -> str | None:
    key = (id, well_formed(call_id))
    with database.read() as connection:
        if row := connection.execute("SELECT text FROM results WHERE conversation = ? AND call = ?", key).fetchone():
            return str(row[0])
        row = connection.execute(
            "SELECT json FROM events WHERE conversation = ? AND call = ? ORDER BY number DESC", key
        ).fetchone()
    last = Event.from_json(json.loads(row[0])) if row else None
    return text_of(last.content) if isinstance(last, CallFinished) else None


def _title(text: str) -> str:
    return well_formed(shorten(" ".join(text.split(maxsplit=TITLE_LENGTH)), TITLE_LENGTH))
