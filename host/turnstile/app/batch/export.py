"""A batch's outcomes as JSON Lines or as CSV."""

import json
from collections.abc import Iterable, Iterator, Sequence

from turnstile.app.batch.items import Outcome
from turnstile.app.batch.table import as_text
from turnstile.base.wire import Json
from turnstile.privacy.spreadsheet import to_csv


def json_lines(outcomes: Iterable[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        row = outcome.item.row
        yield json.dumps({**outcome.result, "item": row.item, "line": row.line}) + "\n"


def csv_lines(outcomes: Iterable[Outcome], columns: Sequence[str], schema: Json | None) -> Iterator[str]:
    """The input's columns, then one for each of the schema's properties, then how the row went."""
    properties = list(schema.get("properties") or ()) if schema else []
    yield _line(_header(columns, [*properties, "status", "result", "cost_usd", "session_id", "approve_id"]))
    for outcome in outcomes:
        result = outcome.result
        structured = result.get("structured_output")
        fields = structured if isinstance(structured, dict) else {}
        cost = result["total_cost_usd"]
        cells = [
            *map(outcome.item.row.item.get, columns),
            *map(fields.get, properties),
            "outcome_unknown" if result.get("unknown_calls") and outcome.status == "answered" else outcome.status,
            result["result"],
            None if cost is None else f"{cost:.6f}",
            result["session_id"],
            result.get("approve_id"),
        ]
        yield _line(map(as_text, cells))


def _header(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    header = list(columns)
    for name in added:
        while name.casefold() in map(str.casefold, header):
            name = f"output_{name}"
        header.append(name)
    return header


def _line(cells: Iterable[str]) -> str:
    return to_csv([cells], keep_lines=True)
