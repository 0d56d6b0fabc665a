"""The loan book's tables and ids. Sums are in cents; dates and times are ISO 8601, in UTC."""

import re

from turnstile_servers.common.database import Format
from turnstile_servers.common.errors import Refusal

APPLICATION_ID = r"^APP-[0-9]{6}$"
DOCUMENT_ID = r"^DOC-[0-9]{6}-[0-9]$"
LAST_NUMBER = 999_999

# Searches scan `applications`, so its rows stay narrow: wording belongs in `profiles`.
# text_index.py explains `common`, `words` and `common_words`.
SCHEMA = """
CREATE TABLE applications (
    number INTEGER PRIMARY KEY, status TEXT NOT NULL, sector TEXT NOT NULL, amount INTEGER NOT NULL,
    submitted TEXT NOT NULL, approved_amount INTEGER, common INTEGER NOT NULL
);
CREATE INDEX by_submitted ON applications (submitted, number, status, sector, amount, common);
CREATE INDEX by_amount ON applications (amount, number, status, sector, submitted, common);
CREATE TABLE profiles (
    number INTEGER PRIMARY KEY REFERENCES applications, business TEXT NOT NULL, town TEXT NOT NULL,
    contact TEXT NOT NULL, email TEXT NOT NULL, purpose TEXT NOT NULL, term_months INTEGER NOT NULL,
    rate_bp INTEGER NOT NULL, existing_payments INTEGER NOT NULL
);
CREATE TABLE cash_flow (
    number INTEGER REFERENCES applications, month TEXT, money_in INTEGER NOT NULL, costs INTEGER NOT NULL,
    PRIMARY KEY (number, month)
) WITHOUT ROWID;
CREATE TABLE documents (
    number INTEGER REFERENCES applications, position INTEGER, kind TEXT NOT NULL, uploaded TEXT NOT NULL,
    text TEXT NOT NULL, PRIMARY KEY (number, position)
);
CREATE TABLE document_requests (
    number INTEGER REFERENCES applications, kind TEXT, PRIMARY KEY (number, kind)
) WITHOUT ROWID;
CREATE TABLE notes (
    number INTEGER NOT NULL REFERENCES applications, at TEXT NOT NULL, author TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX notes_by_application ON notes (number);
CREATE TABLE history (
    number INTEGER NOT NULL REFERENCES applications, at TEXT NOT NULL, author TEXT NOT NULL, status TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX history_by_application ON history (number);
CREATE VIEW searchable AS SELECT number,
    printf('APP-%06d %s %s %s %s %s %s %s %s', number, business, sector, town, contact, email, purpose,
        (SELECT group_concat(text, ' ') FROM documents WHERE documents.number = applications.number),
        (SELECT group_concat(text, ' ') FROM notes WHERE notes.number = applications.number)) AS text
    FROM applications JOIN profiles USING (number);
CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='porter unicode61');
CREATE VIRTUAL TABLE common_words USING fts5(word, tokenize='porter unicode61')
"""

FORMAT = Format(name="loan", magic=b"TSLN", version=1, schema=SCHEMA)


def application_id_of(number: int) -> str:
    return f"APP-{number:06d}"


def number_of(application_id: str) -> int:
    if not re.fullmatch(APPLICATION_ID, application_id):
        raise Refusal(f"{application_id!r} is not an application id. An id is APP- and six digits, as in APP-000123.")
    return int(application_id.removeprefix("APP-"))


def document_id_of(number: int, position: int) -> str:
    return f"DOC-{number:06d}-{position}"


def place_of(document_id: str) -> tuple[int, int]:
    """The application's number, and the document's position in its file."""
    if not re.fullmatch(DOCUMENT_ID, document_id):
        raise Refusal(f"{document_id!r} is not a document id, such as DOC-000123-1. list_documents gives the ids.")
    _, number, position = document_id.split("-")
    return int(number), int(position)
