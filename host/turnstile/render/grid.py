"""Tables of any length, a few rows at a time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from turnstile.render.lines import BOLD, FAINT, PLAIN, Line, clean, hang, length, spaces, wrap

Cells = tuple[str, ...]
Align = Literal["left", "center", "right"]
ROWS_A_PART = 25
NARROWEST_PROSE, LONGEST_WHOLE_WORD = 14, 32
BORDER = 3
"""The cells between two columns."""


class Width(NamedTuple):
    """What a column needs."""

    least: int
    """To be read with ease, and with no word or number broken."""
    whole: int
    """To have no cell wrapped."""


@dataclass(frozen=True)
class Rows:
    """Some rows of a table. Columns that cannot fit follow in further tables, each led by the first column."""

    header: Cells
    aligns: tuple[Align, ...]
    widths: tuple[Width, ...]
    """Those of the whole table."""
    rows: tuple[Cells, ...]
    spans: Callable[[str, Style], Line]
    first: bool = True
    last: bool = True
    indent: int = 0

    @property
    def text(self) -> str:
        return " ".join(cell for row in (self.header, *self.rows) for cell in row)

    def lines(self, width: int) -> list[Line]:
        room = width - self.indent - 1
        bands = _bands([column.least + BORDER for column in self.widths], room)
        lines = []
        for band in bands:
            widths = _share([self.widths[column] for column in band], room - BORDER * len(band))
            lines += self._grid(dict(zip(band, widths, strict=True)), framed=len(bands) > 1)
        return hang([spaces(self.indent)], lines) if self.indent else lines

    def _grid(self, widths: dict[int, int], *, framed: bool) -> list[Line]:
        """With `framed`, it has a head and a foot even in the middle of a long table."""

        def rule(left: str, middle: str, right: str) -> Line:
            return [Segment(left + middle.join(["─" * (width + 2) for width in widths.values()]) + right, FAINT)]

        headed = self.first or framed
        lines = [rule("╭", "┬", "╮"), *self._row(self.header, widths, BOLD)] if headed else []
        rows = [self._row(row, widths, PLAIN) for row in self.rows]
        # Rows that wrap need a rule to tell them apart.
        narrowed = any(width < self.widths[column].whole for column, width in widths.items())
        ruled = narrowed and any(len(row) > 1 for row in rows)
        for index, row in enumerate(rows):
            if ruled or (headed and not index):
                lines.append(rule("├", "┼", "┤"))
            lines += row
        return [*lines, rule("╰", "┴", "╯")] if self.last or framed else lines

    def _row(self, row: Cells, widths: dict[int, int], style: Style) -> list[Line]:
        cells = {column: wrap(self.spans(row[column], style), width) for column, width in widths.items()}
        lines = []
        for y in range(max(map(len, cells.values()))):
            line, after = [], ""
            for column, cell in cells.items():
                spans = cell[y] if y < len(cell) else []
                spare = widths[column] - length(spans)
                before = {"left": 0, "center": spare // 2, "right": spare}[self.aligns[column]]
                line += [Segment(f"{after}│ {' ' * before}", FAINT), *spans]
                after = " " * (spare - before + 1)
            lines.append([*line, Segment(f"{after}│", FAINT)])
        return lines


def plain_cell(text: str, style: Style) -> Line:
    return [Segment(clean(text), style)]


def measure(header: Cells, rows: Sequence[Cells], shown: Callable[[str], str] = clean) -> tuple[Width, ...]:
    """`shown` gives the text of a cell roughly as it will be drawn."""
    widths = []
    for name, *cells in zip(header, *rows, strict=True):
        name = shown(name)
        lines = [line for cell in cells for line in shown(cell).split("\n")]
        widest = max(map(cell_len, lines), default=0)
        words = " ".join([name, *lines] if widest > NARROWEST_PROSE else [name]).split()
        longest_word = min(max(map(cell_len, words), default=0), LONGEST_WHOLE_WORD)
        least = max(2, longest_word, min(widest, NARROWEST_PROSE))
        widths.append(Width(least, max(least, widest, cell_len(name))))
    return tuple(widths)


def widest_of(measured: Iterable[tuple[Width, ...]]) -> tuple[Width, ...]:
    """For a table whose parts were measured one by one."""
    return tuple(Width(*map(max, zip(*column, strict=True))) for column in zip(*measured, strict=True))


def _bands(needs: list[int], room: int) -> list[list[int]]:
    """The columns in groups that fit the room."""
    bands = [[0]]
    left = room - needs[0]
    for column, need in enumerate(needs[1:], 1):
        if need > left:
            repeats_first = needs[0] + need <= room and needs[0] <= room // 2
            bands.append([0] if repeats_first else [])
            left = room - needs[0] if repeats_first else room
        bands[-1].append(column)
        left -= need
    return bands


def _share(columns: list[Width], room: int) -> list[int]:
    """Takes from the widest columns first, and leaves each what it needs."""

    def capped(cap: int) -> list[int]:
        return [max(2, min(room, max(column.least, min(column.whole, cap)))) for column in columns]

    return capped(bisect_right(range(room + 1), room, key=lambda cap: sum(capped(cap))) - 1)
