"""The SQLite file: its format, its connections, and what its failures mean for the person."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.core.events import FORMAT
from turnstile.store import ledger, search
from turnstile.store.migrations import migrate

if TYPE_CHECKING:
    from filelock import BaseFileLock

APPLICATION_ID = int.from_bytes(b"TURN")
BUSY_SECONDS = 30
BRIEF_SECONDS = 0.01
RETRY_SECONDS = 0.02
SMALL_FILE_BYTES = 20_000_000
MOVE_IT = "It was left as it is. Move it away to start afresh, or set TURNSTILE_HOME to another folder."
CHECK_THE_DISK = "Check that the disk is not full and that you may write there, or set TURNSTILE_HOME."

# `events`, `results` and `grants` are the record. The other tables are read from the events as they are saved.
# Before you add a table, or change or delete a row, see erasing.py.
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT,
    updated REAL NOT NULL,
    prompts INTEGER NOT NULL DEFAULT 0,
    cost REAL DEFAULT 0,
    folder TEXT
) WITHOUT ROWID;
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    call TEXT,
    json TEXT NOT NULL
);
CREATE INDEX events_by_conversation ON events (conversation);
CREATE INDEX events_by_call ON events (conversation, call) WHERE call NOTNULL;
CREATE TABLE results (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    call TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, call)
);
CREATE TABLE grants (conversation TEXT, json TEXT NOT NULL);
CREATE INDEX grants_by_conversation ON grants (conversation);
CREATE TABLE waiting (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    call TEXT NOT NULL,
    PRIMARY KEY (conversation, call)
) WITHOUT ROWID;
CREATE TABLE prompts (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    at REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX prompts_by_time ON prompts (at);
{";".join(search.TABLES + ledger.TABLES)};
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
SETTINGS = """
PRAGMA synchronous = NORMAL;
PRAGMA fullfsync = ON;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 8000000;
"""


class Locked(TurnstileError):
    """Another writer holds the database."""


class Database:
    """Has one connection for writing and one for reading, so that a search never holds up a running job."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "conversations.db"
        self._writing, self._reading = threading.Lock(), threading.Lock()
        self._writer_settings: tuple[float, bool, bool] | None = None
        with self.explained():
            if not (self.path.exists() and self._ready()):
                with self.lock("setup").acquire(timeout=BUSY_SECONDS):
                    self._set_up()
            self._writer, self._reader = self._connect(), self._connect()
            self._keep_private()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent view."""
        with self._reading, self.explained(), self._reader as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def write(
        self, *, durable: bool = False, patient: bool = True, foreign_keys: bool = True
    ) -> Iterator[sqlite3.Connection]:
        """All or nothing. It survives a kill once it has ended, and if `durable` a power cut too.

        Unless `patient`, it raises Locked at once where it would have to wait.
        """
        seconds = BUSY_SECONDS if patient else BRIEF_SECONDS
        if not self._writing.acquire(timeout=seconds):
            raise self.locked()
        try:
            with self.explained(), self._writer as connection:
                self._configure_writer(seconds, durable=durable, foreign_keys=foreign_keys)
                connection.execute("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writing.release()

    def locked(self) -> Locked:
        return Locked(
            f"Cannot use {self.path}: another program has kept it locked for {BUSY_SECONDS} seconds. "
            "Close that one, then go on."
        )

    def scrub(self) -> None:
        """Empties the write-ahead log, which holds earlier states of rows. A small file is also made compact."""
        with self._writing, self.explained():
            self._configure_writer(BUSY_SECONDS)
            if self.path.stat().st_size < SMALL_FILE_BYTES:
                self._writer.execute("VACUUM")
            is_blocked, *_ = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_blocked:
            raise self.locked()

    def lock(self, name: str) -> BaseFileLock:
        """One that the operating system releases when its process dies."""
        from filelock import FileLock

        folder = self.path.with_name("locks")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(folder / name, mode=0o600, thread_local=False)

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                raise self.locked() from error
            raise TurnstileError(f"Cannot use {self.path}: {_cause(error)}") from error
        except OSError as error:
            cause = error.strerror or "another program keeps it locked"
            raise TurnstileError(f"Cannot use {self.path}: {cause}. {CHECK_THE_DISK}") from error

    def _configure_writer(self, seconds: float, *, durable: bool = False, foreign_keys: bool = True) -> None:
        if self._writer_settings != (seconds, durable, foreign_keys):
            self._writer.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")
            self._writer.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._writer.execute(f"PRAGMA foreign_keys = {foreign_keys}")
            self._writer_settings = (seconds, durable, foreign_keys)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _ready(self) -> bool:
        with closing(self._connect()) as connection:
            return self._format(connection) == FORMAT and connection.execute("PRAGMA journal_mode").fetchone() == (
                "wal",
            )

    def _set_up(self) -> None:
        with suppress(FileExistsError):
            self.path.touch(mode=0o600, exist_ok=False)
        with closing(self._connect()) as connection:
            if self._format(connection):
                migrate(connection)
            else:
                connection.executescript(SCHEMA)
            connection.execute("PRAGMA journal_mode = WAL")

    def _format(self, connection: sqlite3.Connection) -> int:
        """0 for an empty file. Refuses a file that this release must not write to."""
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or version or tables):
            raise TurnstileError(f"Cannot use {self.path}: it is another program's database. {MOVE_IT}")
        if version > FORMAT:
            raise TurnstileError(
                f"Cannot use {self.path}: a newer Turnstile wrote it (format {version}; this one reads {FORMAT}). "
                "It was left as it is. Upgrade, or set TURNSTILE_HOME to another folder."
            )
        return int(version) if tables else 0

    def _keep_private(self) -> None:
        """A file that came back from a backup may be open to others."""
        for file in self.path.parent.glob(f"{self.path.name}*"):
            with suppress(OSError):
                file.chmod(file.stat().st_mode & 0o700)


async def when_unlocked(write: Callable[[], object]) -> None:
    """Tries an impatient write until it is through, with the event loop free in between."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            write()
            return
        except Locked:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(RETRY_SECONDS)


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _cause(error: sqlite3.Error) -> str:
    match _code(error):
        case sqlite3.SQLITE_FULL:
            return "the disk is full. Free some space, then go on; what was saved before is intact."
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return f"it is damaged ({error}). {MOVE_IT}"
    return f"{error}. {CHECK_THE_DISK}"
