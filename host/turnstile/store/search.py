"""Full-text search over prompts and answers. A row of the index has the number of its event."""

import re
from sqlite3 import Connection

from turnstile.base.wire import well_formed

# Thai, Japanese and Chinese put no spaces between words, so each character is indexed as a word of its own.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def add(connection: Connection, event_number: int | None, text: str) -> None:
    if text.strip():
        connection.execute("INSERT INTO search (rowid, text) VALUES (?, ?)", (event_number, _spaced(text)))


def remove(connection: Connection, conversation: str) -> None:
    connection.execute(
        "DELETE FROM search WHERE rowid IN (SELECT number FROM events WHERE conversation = ?)", (conversation,)
    )
    # Until it is merged, the index keeps deleted words and only marks them.
    connection.execute("INSERT INTO search (search) VALUES ('optimize')")


def find(connection: Connection, words: str) -> set[str]:
    """The conversations that hold every word, whole or as the start of a longer one. No character is an operator."""
    found: set[str] | None = None
    for word in {word for word in words.split() if any(map(str.isalnum, word))}:
        rows = connection.execute(
            "SELECT DISTINCT conversation FROM search JOIN events ON number = search.rowid WHERE search MATCH ?",
            ('"{}"*'.format(_spaced(word).replace('"', " ")),),
        )
        found = {conversation for (conversation,) in rows if found is None or conversation in found}
        if not found:
            break
    return found or set()


def _spaced(text: str) -> str:
    return UNSPACED.sub(r" \g<0> ", well_formed(text).replace("\0", " "))
