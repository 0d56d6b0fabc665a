"""Writes synthetic cases into the book, with documents, notes and history that agree with their figures."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import count, islice

from turnstile_servers.loans import cases, text_index
from turnstile_servers.loans.cases import Case
from turnstile_servers.loans.money import written
from turnstile_servers.loans.policy import COVER_FLOOR, LENDING_LIMITS, DocumentKind, missing_documents, shown

Row = tuple[object, ...]


def seed(db: sqlite3.Connection, size: int) -> None:
    """Write `size` applications, among them the two fixed ones."""
    fixed = {case.number: case for case in (cases.worked_example(), cases.planted_instruction())}
    drawn = islice((number for number in count(1) if number not in fixed), size - len(fixed))
    for number in sorted([*fixed, *drawn]):
        case = fixed.get(number) or cases.draw(number)
        for table, rows in _rows(case).items():
            if rows:
                marks = ", ?" * len(rows[0])
                db.executemany(f"INSERT INTO {table} VALUES (?{marks})", [(number, *row) for row in rows])
    text_index.build(db)


def _rows(case: Case) -> dict[str, Sequence[Row]]:
    terms = case.finances
    approved = case.amount if case.status == "approved" else None
    email = f"{case.contact.replace(' ', '.').lower()}@{'-'.join(case.business.lower().split()[:2])}.example"
    profile = (case.business, case.town, case.contact, email, case.purpose)
    missing = missing_documents(case.amount, case.held)
    return {
        "applications": [(case.status, case.sector, case.amount, _day(case, 0), approved, 0)],
        "profiles": [(*profile, terms.term_months, terms.rate_bp, terms.existing_payments)],
        "cash_flow": _cash_flow(case),
        "documents": [
            (position, kind, _day(case, 2 if kind == "bank_statement" else 0), _document_text(case, kind))
            for position, kind in enumerate(case.held, 1)
        ],
        "document_requests": [(kind,) for kind in missing if case.status == "awaiting_documents"],
        "notes": [] if case.status == "submitted" else [(_day(case, 4), _underwriter(case), _note(case))],
        "history": list(_history(case)),
    }


def _day(case: Case, days_later: int) -> str:
    return min(case.submitted + timedelta(days_later), cases.LAST_DAY).isoformat()


def _underwriter(case: Case) -> str:
    return next(name for name, limit in LENDING_LIMITS.items() if limit >= case.amount)


def _cash_flow(case: Case) -> list[tuple[str, int, int]]:
    months = zip(_months_before(case.submitted), case.finances.surpluses, case.costs, strict=True)
    return [(month, costs + surplus, costs) for month, surplus, costs in months]


def _months_before(day: date) -> list[str]:
    this_month = day.year * 12 + day.month - 1
    return [f"{month // 12}-{month % 12 + 1:02d}" for month in range(this_month - 12, this_month)]


def _document_text(case: Case, kind: DocumentKind) -> str:
    profit, costs = sum(case.finances.surpluses), sum(case.costs)
    match kind:
        case "bank_statement":
            months = (
                f"{month}: in {written(paid)}, costs {written(out)}" for month, paid, out in _cash_flow(case)[-3:]
            )
            debt = f"Loan payments each month: {written(case.finances.existing_payments)}"
            body = "\n".join([*months, debt]) + case.statement_footer
        case "identity":
            body = f"Passport of {case.contact}, director, resident in {case.town}."
        case "accounts":
            body = f"Turnover {written(profit + costs)}, costs {written(costs)}, operating profit {written(profit)}."
        case "tax_return":
            body = f"Declared profit {written(profit)}. No arrears."
        case "business_plan":
            body = f"{case.purpose}, we seek {written(case.amount)} over {case.finances.term_months} months."
    return f"Synthetic {kind.replace('_', ' ')}: {case.business}\n{body}"


def _note(case: Case) -> str:
    surpluses = case.finances.surpluses
    weakest = _months_before(case.submitted)[surpluses.index(min(surpluses))]
    cause = ["a seasonal dip", "a late invoice", "an equipment repair", "a staff shortage"][case.number % 4]
    return f"Called {case.contact}, who puts the weak month {weakest} down to {cause}."


def _history(case: Case) -> Iterator[Row]:
    yield _day(case, 0), "applicant", "submitted", f"Asked for {written(case.amount)}"
    if case.status == "submitted":
        return
    underwriter, last_day = _underwriter(case), _day(case, cases.DAYS_TO_DECIDE)
    yield _day(case, 3), underwriter, "in_review", "Review started"
    cover = f"Cover of {shown(case.finances.cover(case.amount))} against a floor of {shown(COVER_FLOOR)}"
    match case.status:
        case "awaiting_documents":
            missing = ", ".join(missing_documents(case.amount, case.held))
            yield _day(case, 5), underwriter, case.status, f"Requested {missing}"
        case "approved" | "declined":
            yield last_day, underwriter, case.status, cover
        case "withdrawn":
            yield last_day, "applicant", case.status, "Found other funding"
