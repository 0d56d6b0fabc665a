"""A batch's rows, from a file as people really save it. What is ambiguous is refused, with its line."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from turnstile.base import reading
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, dumps, shorten

LINE = "line"
"""The one column of a text file."""
DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
MOST_ROWS = 200_000
CODE_FENCE = re.compile(r"\A\s*```\w*[ \t]*(?=[\r\n])|(?<=[\r\n])```\s*\Z")
TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?:?|sum:?", re.IGNORECASE)

Record = tuple[int, list[str]]
"""The number of a line or of a sheet's row, and its cells."""


@dataclass(frozen=True, slots=True)
class Row:
    """One record of the file, and the line that it starts on."""

    line: int
    item: Json
    """By column. From JSON, the values keep their types."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """The rows of a batch's file, and the columns that its prompt uses."""

    columns: list[str]
    rows: list[Row]
    wanted: dict[str, str]
    """For each name that the prompt uses, its column."""

    def cells(self, row: Row) -> dict[str, str]:
        return {name: as_text(row.item.get(column)) for name, column in self.wanted.items()}

    def why_skipped(self, row: Row) -> str:
        """Empty for a row that is to run."""
        if not any(self.cells(row).values()):
            return f"it has nothing in {' or '.join(self.wanted.values())}"
        values = list(map(as_text, row.item.values()))
        if row is self.rows[-1] and len(values) > 1 and TOTAL.fullmatch(next(filter(None, values))):
            return "it is the table's total"
        return ""


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else dumps(value)


def read_table(path: Path, names: Sequence[str], sheet: str | None = None) -> Table:
    """`names` are the columns that the prompt uses. The header is the row that has them all."""
    data = reading.read_file(path)
    if reading.is_workbook(data):
        columns, rows = _from_workbook(reading.sheets(data, str(path)), path, names, sheet)
    elif sheet:
        raise UsageError(f"--sheet is for a workbook, and {path} is none.")
    else:
        columns, rows = _from_text(reading.decode(data, str(path)), path, names)
    table = Table(columns=columns, rows=list(islice(rows, MOST_ROWS + 1)), wanted=_wanted(names, columns, path))
    if not table.rows:
        raise UsageError(f"{path} has no rows below its header.")
    if len(table.rows) > MOST_ROWS:
        raise UsageError(f"{path} has more than {MOST_ROWS:,} rows. Split it.")
    return table


def _from_text(text: str, path: Path, names: Sequence[str]) -> tuple[list[str], Iterable[Row]]:
    suffix = path.suffix.lower()
    text = CODE_FENCE.sub("", text)
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _from_json(text, path)
    as_lines = [LINE], (Row(number, {LINE: line}) for number, line in _lines(text))
    is_table = suffix in (".csv", ".tsv")
    if not is_table and [_key(name) for name in names] == [LINE]:
        return as_lines
    if not is_table and text.lstrip().startswith("{"):
        return _from_json(text, path)

    def fit(delimiter: str) -> tuple[bool, int, int]:
        top = list(islice(_records(text, delimiter, path, strict=False), HEADER_WITHIN))
        _, header = _header(top, names)
        return _has(header, names), len(header), -sum(len(cells) > len(header) for _, cells in top)

    delimiter = max(DELIMITERS, key=fit)
    has_names, width, _ = fit(delimiter)
    if not (is_table or has_names or width > 1):
        return as_lines
    return _from_records(_records(text, delimiter, path, strict=True), path, names)


def _from_json(text: str, path: Path) -> tuple[list[str], list[Row]]:
    if text.lstrip().startswith("["):
        values = list(enumerate(_parsed(text, path, 1), 1))
    else:
        values = [(number, _parsed(line, path, number)) for number, line in _lines(text)]
    rows = [Row(number, value if isinstance(value, dict) else {LINE: value}) for number, value in values]
    return list(dict.fromkeys(key for row in rows for key in row.item)), rows


def _parsed(text: str, path: Path, line: int) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except json.JSONDecodeError as error:
        cause = f"line {line + error.lineno - 1} is not JSON ({error.msg})"
    except ValueError, RecursionError:
        cause = f"line {line} holds a number that is too long, or is nested too deeply"
    raise UsageError(f"Cannot read {path}: {cause}. Give one whole object on each line, or one array of them.")


def _from_workbook(
    sheets: dict[str, reading.Rows], path: Path, names: Sequence[str], wanted: str | None
) -> tuple[list[str], Iterable[Row]]:
    records = {title: list(_filled(enumerate(rows, 1))) for title, rows in sheets.items()}
    if wanted:
        titles = [title for title in records if _key(title) == _key(wanted)]
    else:
        titles = [title for title, rows in records.items() if _has(_header(rows[:HEADER_WITHIN], names)[1], names)]
        titles = titles or list(records)[:1]
    if len(titles) != 1:
        cause = "more than one sheet with those columns" if titles else "no such sheet, or it is empty"
        raise UsageError(f"{path} has {cause}. Name one with --sheet: {', '.join(titles or records)}.")
    return _from_records(iter(records[titles[0]]), path, names)


def _from_records(records: Iterator[Record], path: Path, names: Sequence[str]) -> tuple[list[str], Iterable[Row]]:
    top = list(islice(records, HEADER_WITHIN))
    header_line, header = _header(top, names)
    _wanted(names, [name for name in header if name], path)
    body = [record for record in (*top, *islice(records, MOST_ROWS + 1)) if record[0] > header_line]
    body = [(line, cells) for line, cells in body if cells != header]  # Joined files repeat it.
    for line, cells in body:
        if len(cells) > len(header):
            raise UsageError(
                f"Cannot read {path}: line {line} has {len(cells)} cells, and the header on line {header_line} has "
                f"{len(header)}. Put quotes around a cell that holds the separator, or name the further column."
            )
    used = {place for _, cells in body for place, cell in enumerate(cells) if cell}
    columns = _distinct({place: name for place, name in enumerate(header) if name or place in used})
    rows = (
        Row(line, {name: cells[place] if place < len(cells) else "" for place, name in columns.items()})
        for line, cells in body
    )
    return list(columns.values()), rows


def _records(text: str, delimiter: str, path: Path, *, strict: bool) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield from _filled([(line, cells)])
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise UsageError(
                f"Cannot read {path}: the row on line {line} has a quote that is not closed, text after a closing "
                f"quote, or a cell of over {csv.field_size_limit():,} characters ({error}). Mend that row."
            ) from error


def _filled(records: Iterable[Record]) -> Iterator[Record]:
    """Without padding, the empty cells at the end, and rows that are all empty."""
    for line, padded in records:
        cells = [cell.strip() for cell in padded]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    return ((number, line.strip()) for number, line in lines if line.strip())


def _header(top: Sequence[Record], names: Sequence[str]) -> Record:
    """A title above it is narrower. If no row has the names, the first of the widest says which there are."""
    return max(top, key=lambda record: (_has(record[1], names), sum(map(bool, record[1]))), default=(0, []))


def _has(header: Sequence[str], names: Sequence[str]) -> bool:
    return set(map(_key, names)) <= set(map(_key, header))


def _wanted(names: Sequence[str], columns: Sequence[str], path: Path) -> dict[str, str]:
    known = shorten(", ".join(f"{{{column}}}" for column in columns), 2000)
    if not names:
        raise UsageError(f"The prompt names no column, so every row would get the same. {path} has: {known}.")
    wanted = {}
    for name in names:
        matches = [column for column in columns if column == name] or [c for c in columns if _key(c) == _key(name)]
        if not matches:
            literal = f"{{{{{name}}}}}"
            raise UsageError(f"{path} has no column {{{name}}}. It has: {known}. For the text itself, write {literal}.")
        if len(matches) > 1:
            raise UsageError(f"{path} has {len(matches)} columns that {{{name}}} could mean. Rename one.")
        wanted[name] = matches[0]
    return wanted


def _distinct(names: dict[int, str]) -> dict[int, str]:
    counts = Counter(names.values())
    return {
        place: name if name and counts[name] == 1 else f"{name} (column {place + 1})".strip()
        for place, name in names.items()
    }


def _key(name: str) -> str:
    """Equal for the spellings of one name: "Application ID" and "application_id"."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())
