import json
from collections.abc import Sequence

from turnstile.base.wire import dumps
from turnstile.core.gate.policy import Grant
from turnstile.store.database import Database


class StoredGrants:
    """The Grants port. Nothing is cached, so that what one instance revokes is gone for all of them at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list(self, conversation: str) -> Sequence[Grant]:
        with self._database.read() as connection:
            rows = connection.execute(
                "SELECT json FROM grants WHERE conversation IS NULL OR conversation = ? ORDER BY rowid", (conversation,)
            )
            return [Grant(**json.loads(text)) for (text,) in rows]

    def add(self, grant: Grant) -> None:
        with self._database.write() as connection:
            connection.execute(
                "INSERT INTO grants SELECT :conversation, :json "
                "WHERE NOT EXISTS (SELECT 1 FROM grants WHERE conversation IS :conversation AND json = :json)",
                _row(grant),
            )

    def revoke(self, grant: Grant) -> None:
        with self._database.write(durable=True) as connection:
            connection.execute("DELETE FROM grants WHERE conversation IS :conversation AND json = :json", _row(grant))


def _row(grant: Grant) -> dict[str, str | None]:
    # A grant is found by its text, which in format 1 had no such key.
    fields = {name: value for name, value in vars(grant).items() if name != "guarded" or value}
    return {"conversation": grant.conversation, "json": dumps(fields, sort_keys=True)}
