"""Leaves the images and PDFs of a resumed conversation on disk. Few of them are ever sent or shown again."""

import json
from collections.abc import Iterator
from functools import partial

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json, Unloaded
from turnstile.core.context.rewriting import media
from turnstile.core.events import Event
from turnstile.store.database import Database

BASE64 = '"type":"base64"'
"""As `dumps` writes it. Within a string the quotes would be escaped."""


def parse(text: str, database: Database, conversation: str, number: int) -> Event:
    event = json.loads(text)
    for index, source in enumerate(_sources(event)):
        source["data"] = Unloaded(len(source["data"]), partial(_load, database, conversation, number, index))
    return Event.from_json(event)


def _sources(event: Json) -> Iterator[Json]:
    blocks = media(event.get("content") or event.get("attachments") or [])
    return (block["source"] for block in blocks if block["source"]["type"] == "base64")


def _load(database: Database, conversation: str, number: int, index: int) -> str:
    with database.read() as connection:
        row = connection.execute(
            "SELECT json FROM events WHERE conversation = ? AND number = ?", (conversation, number)
        ).fetchone()
    if not row:
        raise TurnstileError("An image cannot be read, since its conversation was deleted.")
    return str(list(_sources(json.loads(row[0])))[index]["data"])
