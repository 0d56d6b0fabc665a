"""Finding applications: filters, full text and pages."""

import re
from dataclasses import dataclass
from datetime import date
from sqlite3 import Connection
from typing import Literal

from turnstile_servers.common.errors import Refusal
from turnstile_servers.loans import reads, text_index
from turnstile_servers.loans.money import to_cents
from turnstile_servers.loans.policy import Sector, Status
from turnstile_servers.loans.results import Page
from turnstile_servers.loans.schema import application_id_of

Order = Literal["newest", "oldest", "largest", "smallest"]

ORDERS: dict[Order, tuple[str, str]] = {
    "newest": ("submitted", "DESC"),
    "oldest": ("submitted", "ASC"),
    "largest": ("amount", "DESC"),
    "smallest": ("amount", "ASC"),
}
MAX_PAGE = 50
MAX_COUNTED = 1000
MAX_COMPLETIONS = 100


@dataclass(frozen=True)
class Filters:
    query: str | None = None
    status: Status | None = None
    sector: Sector | None = None
    min_amount: float | None = None
    max_amount: float | None = None
    since: date | None = None
    until: date | None = None


def search(db: Connection, filters: Filters, order: Order, limit: int, cursor: str | None) -> Page:
    """One page. The cursor is the last id of the page before, so a decision made meanwhile shifts nothing."""
    if not 1 <= limit <= MAX_PAGE:
        raise Refusal(f"limit must be from 1 to {MAX_PAGE}. Use the cursor for more.")
    column, direction = ORDERS[order]
    source, values = _matching(db, filters, column)
    if cursor:
        source += f" AND ({column}, number) {'<' if direction == 'DESC' else '>'} (?, ?)"
        values += _last_seen(db, cursor, column)
    # One pass gives the page and the count; counting further would take a second pass over the whole book.
    wanted = limit if cursor else MAX_COUNTED
    matches = db.execute(
        f"SELECT number FROM {source} ORDER BY {column} {direction}, number {direction} LIMIT ?", [*values, wanted + 1]
    ).fetchall()
    found = [reads.listing(reads.find(db, application_id_of(number))) for (number,) in matches[:limit]]
    return Page(
        total=len(matches) if not cursor and len(matches) <= MAX_COUNTED else None,
        total_over=MAX_COUNTED if len(matches) > MAX_COUNTED else None,
        applications=found,
        next_cursor=found[-1].application_id if len(matches) > limit else None,
    )


def complete_id(db: Connection, typed: str) -> tuple[list[str], int]:
    """The first ids that start with what was typed, with or without `APP-`, and how many there are in all."""
    match = re.fullmatch(r"A|AP|(?:APP-?)?([0-9]{0,6})", typed.strip().upper())
    if match is None:
        return [], 0
    digits = match[1] or ""
    span = [int(digits.ljust(6, "0")), int(digits.ljust(6, "9"))]
    source = "applications WHERE number BETWEEN ? AND ?"
    rows = db.execute(f"SELECT number FROM {source} ORDER BY number LIMIT {MAX_COMPLETIONS}", span)
    ids = [application_id_of(number) for (number,) in rows]
    return ids, db.execute(f"SELECT count(*) FROM {source}", span).fetchone()[0]


def _last_seen(db: Connection, cursor: str, column: str) -> list[object]:
    try:
        row = reads.find(db, cursor)
    except Refusal as refusal:
        raise Refusal(
            "That cursor is not valid. Pass next_cursor from the last page, or start without one."
        ) from refusal
    return [row[column], row["number"]]


def _matching(db: Connection, filters: Filters, column: str) -> tuple[str, list[object]]:
    """The SQL that follows FROM, and its values."""
    common, words = text_index.parse(db, filters.query) if filters.query and filters.query.strip() else (0, None)
    conditions = {
        "words MATCH ?": words,
        "? & ~common = 0": common or None,
        "status = ?": filters.status,
        "sector = ?": filters.sector,
        "amount >= ?": None if filters.min_amount is None else to_cents(filters.min_amount),
        "amount <= ?": None if filters.max_amount is None else to_cents(filters.max_amount),
        "submitted >= ?": filters.since and filters.since.isoformat(),
        "submitted <= ?": filters.until and filters.until.isoformat(),
    }
    used = {condition: value for condition, value in conditions.items() if value is not None}
    # Both fix the query plan at one scan: of the text matches, or of an index that is already in the wanted order.
    by_text, by_order = "words CROSS JOIN applications ON number = words.rowid", f"applications INDEXED BY by_{column}"
    return f"{by_text if words else by_order} WHERE {' AND '.join(used) or 'true'}", list(used.values())
