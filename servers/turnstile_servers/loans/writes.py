"""Changes to the book. Each runs inside the caller's transaction and records who made it, and when."""

from datetime import UTC, datetime
from sqlite3 import Connection, Row
from typing import Literal

from turnstile_servers.common.errors import Refusal
from turnstile_servers.loans import reads, text_index
from turnstile_servers.loans.money import from_cents
from turnstile_servers.loans.policy import DocumentKind, Status
from turnstile_servers.loans.results import Receipt
from turnstile_servers.loans.schema import application_id_of

Decision = Literal["approve", "decline"]


def add_note(db: Connection, underwriter: str, application_id: str, text: str) -> Receipt:
    row, now = reads.find(db, application_id), _now()
    with text_index.reindexing(db, row["number"]):
        db.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", [row["number"], now, underwriter, text])
    return Receipt(application_id=application_id, status=row["status"], author=underwriter, at=now)


def request_documents(
    db: Connection, underwriter: str, application_id: str, kinds: list[DocumentKind], reason: str | None
) -> Receipt:
    if not kinds:
        raise Refusal("Name at least one kind of document.")
    row = reads.find(db, application_id)
    text = f"Requested {', '.join(dict.fromkeys(kinds))}" + (f": {reason}" if reason else "")
    receipt = _change_status(db, underwriter, row, "awaiting_documents", text)
    db.executemany("INSERT OR IGNORE INTO document_requests VALUES (?, ?)", [(row["number"], kind) for kind in kinds])
    return receipt.model_copy(update={"requested": reads.requested_documents(db, row)})


def record_decision(
    db: Connection, underwriter: str, application_id: str, decision: Decision, amount: float | None, reason: str
) -> Receipt:
    row = reads.find(db, application_id)
    db.execute("DELETE FROM document_requests WHERE number = ?", [row["number"]])
    if decision == "decline":
        if amount is not None:
            raise Refusal("A decline takes no amount. Leave it out.")
        return _change_status(db, underwriter, row, "declined", reason)
    if amount is None:
        raise Refusal(f"An approval needs an amount; {from_cents(row['amount'])} was asked for.")
    cents = reads.loan_cents(amount)
    if blockers := reads.approval_blockers(db, underwriter, row, cents):
        raise Refusal(f"{application_id} was not approved. {' '.join(blockers)}")
    db.execute("UPDATE applications SET approved_amount = ? WHERE number = ?", [cents, row["number"]])
    receipt = _change_status(db, underwriter, row, "approved", reason)
    return receipt.model_copy(update={"approved_amount": from_cents(cents)})


def _change_status(db: Connection, underwriter: str, row: Row, status: Status, text: str) -> Receipt:
    application_id, now = application_id_of(row["number"]), _now()
    if blocker := reads.status_blocker(row, status):
        raise Refusal(f"{application_id} was not changed. {blocker}")
    db.execute("UPDATE applications SET status = ? WHERE number = ?", [status, row["number"]])
    db.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?)", [row["number"], now, underwriter, status, text])
    return Receipt(application_id=application_id, status=status, author=underwriter, at=now)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
