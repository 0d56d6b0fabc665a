"""Brings a database of an earlier format up to date. A released step never changes."""

from collections.abc import Callable
from sqlite3 import Connection

from turnstile.store import erasing, ledger, search


def _to_format_2(connection: Connection) -> None:
    # The folder of a conversation's last run.
    connection.execute("ALTER TABLE conversations ADD COLUMN folder TEXT")
    connection.execute(
        "UPDATE conversations SET folder = (SELECT json_extract(json, '$.launch.cwd') FROM events "
        """WHERE conversation = id AND json LIKE '{"type":"run_started"%' AND json_valid(json) ORDER BY number DESC)"""
    )
    # The events of a call can be found by its id, so that waiting calls are listed with no history read.
    connection.execute("ALTER TABLE events RENAME COLUMN finished_call TO call")
    connection.execute(
        "UPDATE events SET call = json_extract(json, '$.call_id') "
        """WHERE call IS NULL AND json LIKE '{"type":"call%' AND json_valid(json)"""
    )
    # These rows have been moved, which erasing a conversation cannot allow for.
    for table in ("events", "results", "prompts"):
        erasing.rewrite(connection, table)
    connection.execute("CREATE INDEX events_by_call ON events (conversation, call) WHERE call NOTNULL")
    ledger.create(connection)
    # A table of words takes the full-text index's place.
    for statement in search.TABLES:
        connection.execute(statement)
    texts = connection.execute("SELECT conversation, text FROM search JOIN events ON number = search.rowid")
    for conversation, text in texts:
        search.add(connection, conversation, text)
    connection.execute("DROP TABLE search")


STEPS: dict[int, Callable[[Connection], None]] = {1: _to_format_2}
"""For each earlier format, the step to the next."""


def migrate(connection: Connection) -> None:
    """In one transaction, so that a failure or a kill leaves the file as it was."""
    connection.execute("PRAGMA foreign_keys = OFF")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        while step := STEPS.get(version):
            step(connection)
            version += 1
        connection.execute(f"PRAGMA user_version = {version}")
