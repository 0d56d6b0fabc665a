"""Tables of any length, a few rows at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from turnstile.render.lines import BOLD, FAINT, MUTED, PLAIN, Line, clean, hang, length, spaces, wrap

Cells = tuple[str, ...]
Align = Literal["left", "center", "right"]
ROWS_A_PART = 16
NARROWEST = 10


@dataclass(frozen=True)
class Rows:
    """Some rows of a table. Where its columns cannot fit, each row becomes a list of fields."""

    header: Cells
    aligns: tuple[Align, ...]
    widths: tuple[int, ...]
    """What each column of the whole table would like."""
    rows: tuple[Cells, ...]
    spans: Callable[[str, Style], Line]
    first: bool = True
    last: bool = True
    indent: int = 0

    @property
    def text(self) -> str:
        return " ".join(cell for row in (self.header, *self.rows) for cell in row)

    def lines(self, width: int) -> list[Line]:
        width -= self.indent
        widths = _share(self.widths, width - 3 * len(self.widths) - 1)
        lines = self._grid(widths) if widths else self._records(width)
        return hang([spaces(self.indent)], lines) if self.indent else lines

    def _grid(self, widths: tuple[int, ...]) -> list[Line]:
        def rule(left: str, middle: str, right: str) -> Line:
            return [Segment(left + middle.join(["─" * (width + 2) for width in widths]) + right, FAINT)]

        lines = [rule("╭", "┬", "╮"), *self._row(self.header, widths, BOLD)] if self.first else []
        for index, row in enumerate(self.rows):
            # Rows that wrap need a rule to tell them apart.
            if (self.first and not index) or widths != self.widths:
                lines.append(rule("├", "┼", "┤"))
            lines += self._row(row, widths, PLAIN)
        return [*lines, rule("╰", "┴", "╯")] if self.last else lines

    def _row(self, row: Cells, widths: tuple[int, ...], style: Style) -> list[Line]:
        cells = [wrap(self.spans(cell, style), width) for cell, width in zip(row, widths, strict=True)]
        lines = []
        for y in range(max(map(len, cells))):
            line, after = [], ""
            for cell, width, align in zip(cells, widths, self.aligns, strict=True):
                spans = cell[y] if y < len(cell) else []
                spare = width - length(spans)
                before = spare if align == "right" else spare // 2 if align == "center" else 0
                line += [Segment(f"{after}│ {' ' * before}", FAINT), *spans]
                after = " " * (spare - before + 1)
            lines.append([*line, Segment(f"{after}│", FAINT)])
        return lines

    def _records(self, width: int) -> list[Line]:
        names = [self.spans(name, MUTED) for name in self.header]
        column = min(max(map(length, names)), width // 3)
        lines: list[Line] = []
        for index, row in enumerate(self.rows or [("",) * len(names)]):
            if index or not self.first:
                lines.append([Segment("─" * min(width, 40), FAINT)])
            for name, cell in zip(names, row, strict=True):
                *above, beside = wrap(name, column)
                lead = [*beside, spaces(column + 2 - length(beside))]
                lines += [*above, *hang(lead, wrap(self.spans(cell, PLAIN), width - length(lead)))]
        return lines


def plain_cell(text: str, style: Style) -> Line:
    return [Segment(clean(text), style)]


def plain_width(text: str) -> int:
    return cell_len(clean(text))


def widest(rows: Iterable[Sequence[str]], measure: Callable[[str], int]) -> tuple[int, ...]:
    return tuple(max(2, *map(measure, column)) for column in zip(*rows, strict=True))


def _share(wanted: tuple[int, ...], room: int) -> tuple[int, ...] | None:
    """Takes from the widest columns first."""
    if sum(wanted) <= room:
        return wanted
    for served, width in enumerate(sorted(wanted)):
        if (cap := room // (len(wanted) - served)) < width:
            break
        room -= width
    return tuple(min(width, cap) for width in wanted) if cap >= NARROWEST else None
