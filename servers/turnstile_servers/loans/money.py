"""Money is whole cents everywhere but on the wire."""

from decimal import Decimal

from turnstile_servers.common.errors import Refusal

LARGEST = 10**12


def to_cents(amount: float) -> int:
    # str() gives back the digits that the caller wrote, where arithmetic on the float would not.
    cents = Decimal(str(amount)) * 100
    if not (cents.is_finite() and 0 <= cents <= LARGEST * 100 and cents == int(cents)):
        raise Refusal(f"{amount} is not an amount. Give a number from 0 to {LARGEST:,} with at most two decimals.")
    return int(cents)


def from_cents(cents: int) -> int | float:
    return cents / 100 if cents % 100 else cents // 100


def written(cents: int) -> str:
    return f"{Decimal(cents) / 100:,.2f}".removesuffix(".00")
