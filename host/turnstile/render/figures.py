"""Numbers as people read them."""

AGE_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))


def dollars(amount: float | None) -> str:
    """Only nothing shows as zero, and a price that is not known never does."""
    if amount is None:
        return "unknown"
    if amount < 0:
        return f"-{dollars(-amount)}"
    if 0 < amount < 0.001:
        return "<$0.001"
    return f"${amount:.3f}" if 0 < amount < 0.0095 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{max(0.0, seconds) * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def count(number: int) -> str:
    if number < 1000:
        return str(number)
    scaled, unit = (number / 1000, "k") if number < 999_500 else (number / 1_000_000, "M")
    return f"{scaled:.{1 if scaled < 100 else 0}f}".removesuffix(".0") + unit


def age(seconds: float) -> str:
    """In its largest unit."""
    whole = max(0, round(seconds))
    return next((f"{whole // length} {unit}" for unit, length in AGE_UNITS if whole >= length), f"{whole} s")
