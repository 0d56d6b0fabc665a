"""Search over prompts and answers, by a scan of their words.

A full-text index would be a little faster, but could lose a deleted conversation's words only by being built anew.
"""

import json
import re
import unicodedata
from sqlite3 import Connection

TABLES = (
    "CREATE TABLE words (conversation TEXT NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX words_by_conversation ON words (conversation)",
)
ACCENT = re.compile("[\u0300-\u036f]")
# Thai, Japanese and Chinese put no spaces between words, so each character counts as a word of its own.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[^\W_{UNSPACED}]+|[^\W_]")


def add(connection: Connection, conversation: str, text: str) -> None:
    if words := _plain_words(text):
        connection.execute("INSERT INTO words VALUES (?, ?)", (conversation, words))


def find(connection: Connection, words: str) -> set[str]:
    """The conversations that hold every word, whole or as the start of a longer one. No character is an operator."""
    query = "SELECT conversation FROM words WHERE instr(text, :word)"
    among_found = " AND conversation IN (SELECT value FROM json_each(:found))"
    found: set[str] = set()
    # The longest word is likely the rarest, and leaves the least to scan for the others.
    for word in sorted(set(map(_plain_words, words.split())) - {""}, key=len, reverse=True):
        rows = connection.execute(
            query + among_found if found else query, {"word": word, "found": json.dumps([*found])}
        )
        found = {conversation for (conversation,) in rows}
        if not found:
            break
    return found


def _plain_words(text: str) -> str:
    """Without case, accents and punctuation, and with a space before each word."""
    unaccented = ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return " ".join(["", *WORD.findall(unicodedata.normalize("NFC", unaccented))])
