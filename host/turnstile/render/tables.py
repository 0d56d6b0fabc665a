"""The tables in an answer or a result, as data to save or to plot."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from turnstile.render.grid import Cells, Rows
from turnstile.render.lines import PLAIN, Part, text_in
from turnstile.render.markdown import Markdown
from turnstile.render.prose import Prose


@dataclass(frozen=True)
class Table:
    """Plain cells, with as many in each row as in the header. All are outside text."""

    header: Cells
    rows: list[Cells]
    name: str = ""
    """The key under which a result has it."""


def tables_drawn(parts: Iterable[Part]) -> list[Table]:
    """Those that the parts show, each cell as it reads without its markup."""
    tables: list[Table] = []
    for part in parts:
        for rows in part.tables() if isinstance(part, Prose) else [part] if isinstance(part, Rows) else []:
            header, *body = (
                tuple(text_in(rows.spans(cell, PLAIN)) for cell in row) for row in (rows.header, *rows.rows)
            )
            if rows.first:
                tables.append(Table(header, []))
            tables[-1].rows.extend(body)
    return tables


def tables_in_result(text: str) -> list[Table]:
    """Lists of records in JSON, however long or deep, or else tables in Markdown or CSV."""
    with suppress(ValueError, RecursionError):
        return list(_in_json(json.loads(text, parse_float=Decimal), ""))
    markdown = Markdown()
    markdown.update(text)
    return tables_drawn(markdown.parts) or _separated(text, "\t") or _separated(text, ",")


def _in_json(value: Any, name: str) -> Iterator[Table]:
    match value:
        case {"columns": list(columns), "rows": list(rows)} if all(_is_row(row, len(columns)) for row in rows):
            yield Table(_cells(columns), list(map(_cells, rows)), name)
        case dict():
            for key, item in value.items():
                yield from _in_json(item, key)
        case [dict(), *_] if all(isinstance(record, dict) and record for record in value):
            header = tuple({key: None for record in value for key in record})
            yield Table(header, [_cells(map(record.get, header)) for record in value], name)
            for record in value:
                yield from _in_json(record, name)


def _is_row(row: object, columns: int) -> bool:
    return isinstance(row, list) and len(row) == columns > 0


def _cells(values: Iterable[object]) -> Cells:
    return tuple(map(_cell, values))


def _cell(value: object) -> str:
    if isinstance(value, str | Decimal):  # As the server wrote it: 1.10 stays 1.10.
        return str(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False, default=float)


def _separated(text: str, delimiter: str) -> list[Table]:
    try:
        rows = [tuple(row) for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row]
    except csv.Error:
        return []
    is_table = len(rows) > 2 and all(len(row) == len(rows[0]) > 1 for row in rows)
    return [Table(rows[0], rows[1:])] if is_table else []
