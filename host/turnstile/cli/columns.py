"""Tables as plain text."""

import shutil
import sys
from collections.abc import Sequence

from turnstile.base.wire import shorten
from turnstile.render.safe import one_line

WIDEST_CELL, NARROWEST_CELL = 100, 12

Table = list[list[str]]


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    """No cell is cut. Each must be safe to print as it is."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def print_fitted(table: Table, *, whole: int, figures_from: int = sys.maxsize) -> None:
    """The first `whole` columns are never cut. In a terminal the widest of the others give way."""
    from rich.cells import cell_len

    table = [[shorten(one_line(cell), WIDEST_CELL) for cell in line] for line in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    while sum(widths) + 2 * (len(widths) - 1) > room and max(widths[whole:], default=0) > NARROWEST_CELL:
        widths[widths.index(max(widths[whole:]), whole)] -= 1
    for line in table:
        cells = []
        for column, (cell, width) in enumerate(zip(line, widths, strict=True)):
            text = shorten(cell, width)
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if column >= figures_from else text + padding)
        print("  ".join(cells).rstrip())
