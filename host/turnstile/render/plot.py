"""A numeric column of a table as bars, one to a row."""

import re
from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment

from turnstile.render.lines import ERROR, FAINT, MUTED, PRIMARY, Line, clip, spaces
from turnstile.render.safe import one_line
from turnstile.render.tables import Table

AMOUNT = re.compile(
    r"(?P<before>[-+(\u2212– ]*(?:[A-Z]{0,2}[$€£¥₹]|[A-Z]{3} )?[-+(\u2212– ]*)"
    r"(?P<digits>\.?\d[\d.,'’\s]{0,40}?)(?P<exponent>[eE][-+]?\d{1,2})?"
    r" ?(?P<scale>[kKmM]|bn|B)? ?(?:[%x×$€£]|[A-Z]{3})?\)?"
)
SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
DECIMAL_COMMA = re.compile(r",(?:\d{1,2}|\d{4,})$|\.\d{3}[.,]")
"""What no number with a decimal point can have: 12,5 or 1.200,00."""
LABELS = re.compile(r"(?:.*[_ ])?(?:id|no\.?|number|year|month|day|week|rank|#)", re.IGNORECASE)
"""The names of columns whose numbers are seldom worth plotting."""
TOTAL = re.compile(r"(?:grand )?total|sum", re.IGNORECASE)
EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True)
class Plot:
    """One column's values, beside the table's first column."""

    table: Table
    column: int
    values: list[float | None]
    """None for a row with no number, and for a total, which would dwarf the rest."""

    @property
    def title(self) -> str:
        header = self.table.header
        return f"{header[self.column]} by {header[0]}" if self.column and header[0] else header[self.column]

    def line(self, row: int, width: int) -> Line:
        cells = self.table.rows[row]
        label_width = min(self._widest_label, width // 3)
        label = clip(cells[0] if self.column else str(row + 1), label_width)
        value = self.values[row]
        figure = one_line(cells[self.column]) if value is not None else clip(cells[self.column], self._widest_figure)
        gap = spaces(self._widest_figure - cell_len(figure) + 2)
        room = max(4, width - label_width - self._widest_figure - 5)
        return [Segment(set_cell_size(label, label_width), MUTED), gap, Segment(f"{figure} "), *self._bar(value, room)]

    def _bar(self, value: float | None, room: int) -> Line:
        lowest, highest = self._range
        scale = room / ((highest - lowest) or 1)
        axis = round(-lowest * scale)
        below = min(axis, max(1, round(-value * scale))) if value and value < 0 else 0
        whole, part = divmod(max(1, round(8 * value * scale)) if value and value > 0 else 0, 8)
        above = "█" * whole + EIGHTHS[part].strip()
        return [spaces(axis - below), Segment("█" * below, ERROR), Segment("│", FAINT), Segment(above, PRIMARY)]

    @cached_property
    def _range(self) -> tuple[float, float]:
        """With zero in it, so that the lengths of two bars can be compared."""
        numbers = [0.0, *filter(None, self.values)]
        return min(numbers), max(numbers)

    @cached_property
    def _widest_label(self) -> int:
        rows = self.table.rows
        return max(3, *(cell_len(row[0][:100]) for row in rows)) if self.column else max(3, len(str(len(rows))))

    @cached_property
    def _widest_figure(self) -> int:
        figures = (row[self.column].strip() for row in self.table.rows)
        return max(cell_len(figure) for figure in figures if AMOUNT.fullmatch(figure))


def plots(table: Table) -> list[Plot]:
    """One for each column that is mostly numbers, the likeliest first."""
    found = []
    for column in range(len(table.header)):
        cells = [row[column].strip() for row in table.rows]
        values = numbers(cells)
        if 2 * sum(value is not None for value in values) > sum(any(map(str.isalnum, cell)) for cell in cells):
            if len(values) > 2 and TOTAL.match(table.rows[-1][0]):
                values[-1] = None
            found.append(Plot(table, column, values))
    return sorted(found, key=lambda plot: not plot.column or bool(LABELS.fullmatch(table.header[plot.column])))


def numbers(cells: list[str]) -> list[float | None]:
    """Reads a column as people write it, such as £1,200, (350), 4.5% or 1.200,50 €."""
    amounts = [AMOUNT.fullmatch(cell) for cell in cells]
    point = "," if any(amount and DECIMAL_COMMA.search(amount["digits"].strip()) for amount in amounts) else "."
    return [amount and _value(amount, point) for amount in amounts]


def _value(amount: re.Match[str], point: str) -> float | None:
    digits = re.sub(rf"[^\d{point}]", "", amount["digits"]).replace(point, ".")
    if digits.count(".") > 1:  # A version or a date.
        return None
    value = float(digits + (amount["exponent"] or "")) * SCALES.get((amount["scale"] or "")[:1].lower(), 1)
    return -value if re.search(r"[-(\u2212–]", amount["before"]) else value
