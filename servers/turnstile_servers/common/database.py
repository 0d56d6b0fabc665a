"""A SQLite file that is private, versioned, and seeded in one transaction."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from turnstile_servers.common.errors import Refusal

CALL_WAIT_SECONDS = 10
START_WAIT_SECONDS = 600  # another server may be seeding a large database
CHECKED_BYTES = 20_000_000  # reading all of a larger file would slow each start; its damage shows on use
UNTOUCHED = "It was left as it is: move it away, or name another file with --db."

Seed = Callable[[sqlite3.Connection], None]


@dataclass(frozen=True)
class Format:
    name: str
    magic: bytes  # four bytes in the file's header that mark it as ours
    version: int
    schema: str

    @property
    def application_id(self) -> int:
        return int.from_bytes(self.magic)


@dataclass(frozen=True)
class Database:
    path: Path
    format: Format

    def prepare(self, seed: Seed, *, reset: bool = False) -> None:
        """Check the file, and seed it if it is new or `reset` is set."""
        try:
            self._prepare(seed, reset)
        except OSError as error:
            raise Refusal(f"Cannot use {self.path}: {error.strerror}. Name another file with --db.") from error

    @contextmanager
    def read(self, wait: float = CALL_WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        """One consistent view, through which nothing can be changed."""
        with self._connect(wait) as db:
            db.execute("PRAGMA query_only = ON")
            db.execute("BEGIN")
            yield db

    @contextmanager
    def write(self, wait: float = CALL_WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        """One transaction. It locks first, so what it has checked still holds when it commits."""
        with self._connect(wait) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connect(self, wait: float) -> Iterator[sqlite3.Connection]:
        # A connection for each use, because the SDK runs calls on several threads.
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                yield db
        except sqlite3.DatabaseError as error:
            raise Refusal(self._explain(error)) from error

    def _prepare(self, seed: Seed, reset: bool) -> None:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        if not self.path.is_file():
            raise Refusal(f"{self.path} is not a file. Name a file with --db.")
        with self.read(START_WAIT_SECONDS) as db:
            if not self._needs_seeding(db, reset):
                return
        with self.write(START_WAIT_SECONDS) as db:
            # Asked again under the write lock: a server started at the same moment may have been first.
            if not self._needs_seeding(db, reset):
                return
            self.path.chmod(0o600)
            self._create_tables(db)
            seed(db)
        if reset:
            with self._connect(START_WAIT_SECONDS) as db:
                db.execute("VACUUM")

    def _needs_seeding(self, db: sqlite3.Connection, reset: bool) -> bool:
        # This read also makes SQLite roll back a seeding that was killed, so the size is looked at after it.
        application_id = db.execute("PRAGMA application_id").fetchone()[0]
        size = self.path.stat().st_size
        if size == 0:
            return True
        if application_id != self.format.application_id:
            raise Refusal(self._foreign())
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > self.format.version:
            raise Refusal(
                f"{self.path} has format {version}, from a newer version; this one reads format "
                f"{self.format.version}. It was left as it is: upgrade, or name another file with --db."
            )
        if version < self.format.version and not reset:
            raise Refusal(f"{self.path} has the older format {version}. Start with --reset to replace its data.")
        if (reset or size <= CHECKED_BYTES) and db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise Refusal(self._damaged())
        return reset

    def _create_tables(self, db: sqlite3.Connection) -> None:
        old = db.execute(
            "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite_%'"
            " ORDER BY rootpage"  # virtual tables first: they drop the tables that back them
        )
        for kind, name in old.fetchall():
            db.execute(f'DROP {kind} IF EXISTS "{name}"')
        # executescript() would commit the open transaction.
        for statement in self.format.schema.split(";"):
            db.execute(statement)
        db.execute(f"PRAGMA application_id = {self.format.application_id}")
        db.execute(f"PRAGMA user_version = {self.format.version}")

    def _explain(self, error: sqlite3.DatabaseError) -> str:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._foreign()
            case sqlite3.SQLITE_CORRUPT:
                return self._damaged()
            case sqlite3.SQLITE_BUSY:
                return f"{self.path} is locked by another program. Nothing was changed; try again when it is done."
        return f"Cannot use {self.path}: {error}. Check the file, its permissions and the free space."

    def _foreign(self) -> str:
        return f"{self.path} is not a {self.format.name} database. {UNTOUCHED}"

    def _damaged(self) -> str:
        return f"{self.path} is damaged. {UNTOUCHED}"
