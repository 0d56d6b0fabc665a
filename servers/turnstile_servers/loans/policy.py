"""Northwind Lending's credit policy: its figures, its arithmetic, and its text, which is written from them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from turnstile_servers.loans.money import written

Status = Literal["submitted", "in_review", "awaiting_documents", "approved", "declined", "withdrawn"]
DocumentKind = Literal["bank_statement", "identity", "accounts", "tax_return", "business_plan"]
Sector = Literal["food", "retail", "construction", "transport", "health", "technology", "manufacturing", "farming"]

COVER_FLOOR = Fraction("1.25")

# Synthetic staff, and the most that each may approve, in cents.
LENDING_LIMITS = {"avery": 20_000_00, "blake": 100_000_00, "casey": 250_000_00}
DEFAULT_UNDERWRITER = "blake"

# A document is required for a loan of more than this many cents.
REQUIRED_ABOVE: dict[DocumentKind, int] = {
    "identity": 0,
    "bank_statement": 0,
    "accounts": 50_000_00,
    "tax_return": 100_000_00,
}

# A status that is not a key is final.
NEXT_STATUSES: dict[Status, tuple[Status, ...]] = {
    "submitted": ("in_review", "declined", "withdrawn"),
    "in_review": ("awaiting_documents", "approved", "declined", "withdrawn"),
    "awaiting_documents": ("awaiting_documents", "in_review", "approved", "declined", "withdrawn"),
}


@dataclass(frozen=True)
class Finances:
    """What a business can pay and the terms it is offered. Sums are in cents."""

    surpluses: Sequence[int]  # money in less running costs, for each month
    existing_payments: int  # a month, on other debt
    rate_bp: int  # a year, in hundredths of a percent
    term_months: int

    @property
    def mean_surplus(self) -> Fraction:
        return Fraction(sum(self.surpluses), len(self.surpluses))

    def payment(self, amount: int) -> int:
        """The level monthly payment, rounded up to a cent."""
        return math.ceil(amount * self._payment_per_cent())

    def cover(self, amount: int) -> Fraction:
        return self.mean_surplus / (self.existing_payments + self.payment(amount))

    def affordable(self, amount: int) -> bool:
        return self.cover(amount) >= COVER_FLOOR

    def largest_affordable(self) -> int:
        room = math.floor(self.mean_surplus / COVER_FLOOR) - self.existing_payments
        return max(0, math.floor(room / self._payment_per_cent()))

    def _payment_per_cent(self) -> Fraction:
        rate = Fraction(self.rate_bp, 12 * 10_000)
        return rate / (1 - (1 + rate) ** -self.term_months)


def shown(cover: Fraction) -> float:
    """Rounded down, so that a cover just under the floor never reads as the floor."""
    return math.floor(cover * 100) / 100


def missing_documents(amount: int, held: Iterable[str]) -> list[DocumentKind]:
    held = set(held)
    return [kind for kind, threshold in REQUIRED_ABOVE.items() if amount > threshold and kind not in held]


def policy_text() -> str:
    documents = "\n".join(
        f"- {kind}: {f'above {written(threshold)}' if threshold else 'always'}"
        for kind, threshold in REQUIRED_ABOVE.items()
    )
    limits = "\n".join(f"- {name}: {written(limit)}" for name, limit in LENDING_LIMITS.items())
    changes = "\n".join(f"- {status} to {', '.join(following)}" for status, following in NEXT_STATUSES.items())
    return f"""\
# Northwind Lending credit policy (fictional)

## Affordability
Cover must be at least {shown(COVER_FLOOR)}. It is the mean monthly surplus of twelve months (money in less running \
costs), divided by monthly payments on existing debt and on the new loan. A loan may be approved for less than was \
asked, never for more.

## Required documents
By the amount approved:
{documents}

## Lending limits
The most that each underwriter may approve:
{limits}

## Status changes
{changes}

Any other status is final. Every decision needs a reason.
"""
