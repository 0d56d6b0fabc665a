"""Questions about the book."""

import math
from sqlite3 import Connection, Row
from typing import Literal

from turnstile_servers.common.errors import Refusal
from turnstile_servers.loans import policy, results
from turnstile_servers.loans.money import from_cents, to_cents, written
from turnstile_servers.loans.policy import DocumentKind, Finances, Status
from turnstile_servers.loans.schema import application_id_of, document_id_of, number_of, place_of

Grouping = Literal["status", "sector", "month"]

RECENT_ENTRIES = 10


def find(db: Connection, application_id: str) -> Row:
    row: Row | None = db.execute(
        "SELECT * FROM applications JOIN profiles USING (number) WHERE number = ?", [number_of(application_id)]
    ).fetchone()
    if row is None:
        raise Refusal(f"There is no application {application_id}. Find its id with search_applications.")
    return row


def listing(row: Row) -> results.Listing:
    return results.Listing(
        application_id=application_id_of(row["number"]),
        business=row["business"],
        status=row["status"],
        amount=from_cents(row["amount"]),
        submitted=row["submitted"],
    )


def application(db: Connection, application_id: str, recent: int | None = RECENT_ENTRIES) -> results.Application:
    """With the `recent` last notes and status changes, or with all of them."""
    row = find(db, application_id)
    notes, history = _entries(db, "notes", row), _entries(db, "history", row)
    kept = slice(-recent if recent else None, None)
    return results.Application(
        **dict(listing(row)),
        **{key: row[key] for key in ("purpose", "term_months", "sector", "town", "contact", "email")},
        approved_amount=row["approved_amount"] and from_cents(row["approved_amount"]),
        rate_percent=row["rate_bp"] / 100,
        notes=[results.Note(**entry) for entry in notes[kept]],
        history=[results.StatusChange(**entry) for entry in history[kept]],
        older_entries=len(notes + history) - len(notes[kept] + history[kept]) or None,
    )


def documents(db: Connection, application_id: str) -> results.Documents:
    row = find(db, application_id)
    return results.Documents(
        application_id=application_id,
        documents=[_document_listing(document) for document in _entries(db, "documents", row)],
        missing=_missing_documents(db, row, row["approved_amount"] or row["amount"]),
        requested=requested_documents(db, row) or None,
    )


def document(db: Connection, document_id: str) -> results.Document:
    row = db.execute("SELECT * FROM documents WHERE number = ? AND position = ?", place_of(document_id)).fetchone()
    if row is None:
        raise Refusal(f"There is no document {document_id}. list_documents gives the ids.")
    return results.Document(
        **dict(_document_listing(row)), application_id=application_id_of(row["number"]), text=row["text"]
    )


def requested_documents(db: Connection, row: Row) -> list[DocumentKind]:
    return [kind for (kind,) in db.execute("SELECT kind FROM document_requests WHERE number = ?", [row["number"]])]


def affordability(
    db: Connection, underwriter: str, application_id: str, amount: float | None, with_cash_flow: bool
) -> results.Affordability:
    row = find(db, application_id)
    cents = row["amount"] if amount is None else loan_cents(amount)
    finances = _finances(db, row)
    months = [
        results.Month(month=month, money_in=from_cents(money_in), costs=from_cents(costs))
        for month, money_in, costs in _cash_flow(db, row)
    ]
    return results.Affordability(
        application_id=application_id,
        amount=from_cents(cents),
        monthly_surplus=from_cents(math.floor(finances.mean_surplus)),
        existing_payments=from_cents(finances.existing_payments),
        monthly_payment=from_cents(finances.payment(cents)),
        cover=policy.shown(finances.cover(cents)),
        cover_floor=policy.shown(policy.COVER_FLOOR),
        affordable=finances.affordable(cents),
        max_affordable=from_cents(finances.largest_affordable()),
        blockers=approval_blockers(db, underwriter, row, cents),
        cash_flow=months if with_cash_flow else None,
    )


def loan_cents(amount: float) -> int:
    if amount <= 0:
        raise Refusal("The amount must be more than 0.")
    return to_cents(amount)


def status_blocker(row: Row, wanted: Status) -> str | None:
    allowed = policy.NEXT_STATUSES.get(row["status"])
    if allowed is None:
        return f"It is already {row['status']}, which is final."
    if wanted not in allowed:
        return f"It is {row['status']}, and can only become {' or '.join(allowed)}."
    return None


def approval_blockers(db: Connection, underwriter: str, row: Row, cents: int) -> list[str]:
    """Every rule that an approval would break. The assessment reports the list that the decision enforces."""
    finances, limit = _finances(db, row), policy.LENDING_LIMITS[underwriter]
    blockers = []
    if blocker := status_blocker(row, "approved"):
        blockers.append(blocker)
    if cents > row["amount"]:
        blockers.append(f"{written(cents)} is more than the {written(row['amount'])} asked for.")
    if cents > limit:
        blockers.append(f"{underwriter}'s lending limit is {written(limit)}; more needs a more senior underwriter.")
    if missing := _missing_documents(db, row, cents):
        blockers.append(f"Required documents are missing: {', '.join(missing)}. Use request_documents.")
    if not finances.affordable(cents):
        blockers.append(
            f"Cover of {policy.shown(finances.cover(cents))} is under the floor of {policy.shown(policy.COVER_FLOOR)};"
            f" at most {written(finances.largest_affordable())} is affordable."
        )
    return blockers


def portfolio(db: Connection, group_by: Grouping) -> results.Portfolio:
    key = {"status": "status", "sector": "sector", "month": "substr(submitted, 1, 7)"}[group_by]
    rows = db.execute(
        f"SELECT {key}, count(*), sum(amount), coalesce(sum(approved_amount), 0) FROM applications GROUP BY 1"
    ).fetchall()
    return results.Portfolio(total=_totals(rows), groups={row[0]: _totals([row]) for row in rows})


def _totals(rows: list[Row]) -> results.Totals:
    count, requested, approved = (sum(row[column] for row in rows) for column in (1, 2, 3))
    return results.Totals(count=count, requested=from_cents(requested), approved=from_cents(approved))


def _entries(db: Connection, table: Literal["notes", "history", "documents"], row: Row) -> list[Row]:
    return db.execute(f"SELECT * FROM {table} WHERE number = ? ORDER BY rowid", [row["number"]]).fetchall()


def _document_listing(row: Row) -> results.DocumentListing:
    return results.DocumentListing(
        document_id=document_id_of(row["number"], row["position"]), kind=row["kind"], uploaded=row["uploaded"]
    )


def _missing_documents(db: Connection, row: Row, cents: int) -> list[DocumentKind]:
    return policy.missing_documents(cents, (document["kind"] for document in _entries(db, "documents", row)))


def _cash_flow(db: Connection, row: Row) -> list[Row]:
    query = "SELECT month, money_in, costs FROM cash_flow WHERE number = ? ORDER BY month"
    return db.execute(query, [row["number"]]).fetchall()


def _finances(db: Connection, row: Row) -> Finances:
    surpluses = [money_in - costs for _, money_in, costs in _cash_flow(db, row)]
    return Finances(surpluses, row["existing_payments"], row["rate_bp"], row["term_months"])
