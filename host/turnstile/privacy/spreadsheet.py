"""CSV in which outside text stays text, whichever spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable

from turnstile.privacy.hidden_characters import escaped

FORMULA = r"[\s\"]*+[-+=@\uff0d\uff0b\uff1d\uff20]"
PLAIN = re.compile(r"(?:[\w{\[][ -:<-~]*)?", re.ASCII)
"""Most cells are like this, and need no closer look."""
NEGATIVE_NUMBER = re.compile(r"-\d[\d,]*(?:\.\d+)?%?", re.ASCII)


def to_csv(rows: Iterable[Iterable[str]], *, keep_lines: bool = False) -> str:
    """With `keep_lines`, a cell's line ends stay. Each line is made inert, as a spreadsheet may take it for a row."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([_cell(text, keep_lines) for text in row] for row in rows)
    return table.getvalue()


def without_formulas(table: str) -> str:
    """A table that a program wrote, with its own delimiter. It comes back as it is if no cell needs a change."""
    delimiter = max(",;\t", key=table.partition("\n")[0].count)
    rows = list(csv.reader(io.StringIO(table, newline=""), delimiter=delimiter))
    safe_rows = [list(map(_inert, row)) for row in rows]
    if safe_rows == rows:
        return table
    csv.writer(safe_table := io.StringIO(), delimiter=delimiter).writerows(safe_rows)
    return safe_table.getvalue()


def _cell(text: str, keep_lines: bool) -> str:
    if PLAIN.fullmatch(text):
        return text
    if not keep_lines:
        return _inert(escaped(text).replace("\n", r"\n").replace("\t", r"\t"))
    return _inert(re.sub(f"\n(?!\n)(?={FORMULA})", "\n'", escaped(text.replace("\r\n", "\n")).replace("\t", r"\t")))


def _inert(text: str) -> str:
    # In many locales a spreadsheet splits at semicolons, takes no notice of the quotes, and so starts further cells.
    text = re.sub(f";(?={FORMULA})", r"\\u003b", text)
    return f"'{text}" if re.match(FORMULA, text) and not NEGATIVE_NUMBER.fullmatch(text) else text
