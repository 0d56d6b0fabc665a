"""Full-text search that stays quick for words which most applications share.

FTS5 walks every match of every word, so "bank statement ltd" would cost three passes over the book. Each of the
commonest words therefore also has a bit in `applications.common`, and one comparison tests any number of them.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from turnstile_servers.loans.schema import LAST_NUMBER

COMMON_WORDS = 63  # the bits of a positive SQLite integer
SAMPLED_APPLICATIONS = 200


def build(db: Connection) -> None:
    sample = db.execute("SELECT lower(text) FROM searchable LIMIT ?", [SAMPLED_APPLICATIONS])
    counts = Counter(word for (text,) in sample for word in _quoted_words(text))
    commonest = (word for word, _ in counts.most_common(COMMON_WORDS))
    db.executemany("INSERT INTO common_words (rowid, word) VALUES (?, ?)", enumerate(commonest))
    _index(db, 0, LAST_NUMBER)
    db.execute("INSERT INTO words (words) VALUES ('optimize')")


@contextmanager
def reindexing(db: Connection, number: int) -> Iterator[None]:
    """Wraps a change to an application's text. The index keeps no copy, so it is handed the old text to forget."""
    db.execute(
        "INSERT INTO words (words, rowid, text) SELECT 'delete', number, text FROM searchable WHERE number = ?",
        [number],
    )
    yield
    _index(db, number, number)


def parse(db: Connection, query: str) -> tuple[int, str | None]:
    """The bits of the query's common words, and an FTS5 query for the others."""
    bits, others = 0, []
    # Text without a word becomes the empty phrase, which matches nothing.
    for word in _quoted_words(query) or ['""']:
        if found := db.execute("SELECT rowid FROM common_words WHERE common_words MATCH ?", [word]).fetchone():
            bits |= 1 << found[0]
        else:
            others.append(word)
    return bits, " ".join(others) or None


def _index(db: Connection, first: int, last: int) -> None:
    span = [first, last]
    db.execute("INSERT INTO words (rowid, text) SELECT number, text FROM searchable WHERE number BETWEEN ? AND ?", span)
    # The bits come from the index itself, so that the two agree on case, accents and word endings.
    bits: defaultdict[int, int] = defaultdict(int)
    for bit, word in db.execute("SELECT rowid, word FROM common_words").fetchall():
        matches = db.execute("SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ?", [word, *span])
        for (number,) in matches:
            bits[number] |= 1 << bit
    db.executemany("UPDATE applications SET common = ? WHERE number = ?", [(bits[number], number) for number in bits])


def _quoted_words(text: str) -> list[str]:
    """Only letters and digits get through, and in quotes, so nothing is FTS5 syntax."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))
    return [f'"{word}"' for word in dict.fromkeys(words)]
