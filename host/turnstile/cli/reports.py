"""`turnstile report decisions | cost`. They load no SDK and no interface."""

import shutil
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime

from turnstile.app.reports import Period, Selection, cost_rows, decision_rows
from turnstile.audit.masked_records import masker
from turnstile.base.wire import Json, dumps, prompt_tokens
from turnstile.cli.columns import NARROWEST_CELL, Table, print_fitted
from turnstile.cli.flags import settings_for
from turnstile.cli.output import print_json, tell
from turnstile.cli.sessions import learn_secrets
from turnstile.config.paths import state_dir
from turnstile.core.events import BY_A_PERSON
from turnstile.core.spend import TOKEN_KINDS
from turnstile.privacy.masking import RememberingMasker
from turnstile.privacy.spreadsheet import to_csv
from turnstile.render.figures import count, dollars
from turnstile.store.conversations import Store

ROWS_IN_A_TABLE = 200
WIDEST_BAR = 50
DECISION_COLUMNS = (
    *("time", "session_id", "call_id", "server", "tool", "verdict", "decided_by", "who", "reason", "outcome"),
    *("edited_from", "warnings"),
)
COST_COLUMNS = ("day", "model", "requests", *TOKEN_KINDS, "cost_usd", "unpriced_requests")


async def decisions(args: Namespace) -> int:
    period = Period.parse(args.since, args.until)
    selection = Selection(
        period=period, tool=args.tool, verdict=args.verdict, person=args.person, with_reads=args.reads
    )
    settings, format = settings_for(args), _format(args)
    await learn_secrets(settings)
    with closing(Store(state_dir())) as store:
        found = selection.among(store)
    shown = found[-ROWS_IN_A_TABLE:] if format == "table" else found
    rows = list(decision_rows(shown, masker(settings.privacy, RememberingMasker)))
    is_one_tool = args.tool and len({(row["server"], row["tool"]) for row in rows}) == 1
    names = list(dict.fromkeys(name for row in rows for name in row["arguments"])) if is_one_tool else None

    if format == "json":
        print_json(rows)
    elif format == "csv":
        headings = [f"args.{name}" if name in DECISION_COLUMNS else name for name in names or ()]
        header = [*DECISION_COLUMNS, *(["arguments"] if names is None else headings)]
        _print_csv([header, *([*_cells(row, DECISION_COLUMNS), *_arguments(row, names)] for row in rows)])
    elif rows:
        _print_decisions(rows, names)
        if len(found) > len(rows):
            print(f"These are the latest {len(rows)} of {len(found):,}. --format csv has them all.")
    else:
        tell("No decision matches." + ("" if args.reads else " Trusted reads are left out unless you add --reads."))
    return 0


def cost(args: Namespace) -> int:
    period, format = Period.parse(args.since, args.until), _format(args)
    with closing(Store(state_dir())) as store:
        rows = cost_rows(store, period)
    if format == "json":
        print_json(rows)
    elif format == "csv":
        _print_csv([list(COST_COLUMNS), *(_cells(row, COST_COLUMNS) for row in rows)])
    elif rows:
        _print_costs(rows)
    else:
        tell("Nothing was spent in that time." if period != Period() else "Nothing has been spent yet.")
    return 0


def _format(args: Namespace) -> str:
    return str(args.format or ("table" if args.output_format == "text" else "json"))


def _cells(row: Json, names: Sequence[str]) -> list[str]:
    return [value if isinstance(value, str) else _as_json(value) for value in map(row.get, names)]


def _as_json(value: object) -> str:
    return "" if value is None or value == [] else dumps(value)


def _arguments(row: Json, names: list[str] | None) -> list[str]:
    return [dumps(row["arguments"])] if names is None else _cells(row["arguments"], names)


def _print_csv(table: Table) -> None:
    sys.stdout.buffer.write(to_csv(table).encode())  # The locale's encoding could lose characters.


def _print_decisions(rows: list[Json], names: list[str] | None) -> None:
    table = [["TIME", "ID", "VERDICT", "BY", *(["TOOL", "ARGUMENTS"] if names is None else names)]]
    for row in rows:
        when = datetime.fromisoformat(row["time"]).astimezone().strftime("%Y-%m-%d %H:%M")
        by = row["who"] if row["decided_by"] in BY_A_PERSON else row["decided_by"]
        verdict = row["verdict"] if row["edited_from"] is None else "edited"
        marked = verdict + ("!" if row["warnings"] else "") + ("" if row["outcome"] in ("done", "denied") else "?")
        tool = [f"{row['server']}.{row['tool']}"] if names is None else []
        table.append([when, row["session_id"], marked, by, *tool, *_arguments(row, names)])
    print_fitted(table, whole=4)
    notes = {"!": "had a warning", "?": "not known to be done: see outcome in --format csv"}
    for mark, note in notes.items():
        if any(mark in line[2] for line in table):
            print(f"{mark} {note}")


def _print_costs(rows: list[Json]) -> None:
    by_model: dict[str, list[Json]] = defaultdict(list)
    by_day: dict[str, list[Json]] = defaultdict(list)
    for row in rows:
        by_model[row["model"]].append(row)
        by_day[row["day"]].append(row)
    table = [["DAY", "MODEL", "REQUESTS", "INPUT", "CACHED", "OUTPUT", "COST"]]
    table += (_cost_line(row["day"], row["model"], [row]) for row in rows)
    if len(by_model) > 1:
        table += (_cost_line("Total", model, parts) for model, parts in sorted(by_model.items()))
    table.append(_cost_line("Total", "all models", rows))
    print_fitted(table, whole=len(table[0]), figures_from=2)
    if unpriced := sum(row["unpriced_requests"] for row in rows):
        print(f"+ Left out for want of a price: {unpriced:,} of the requests. A price can be set under [prices].")
    if sys.stdout.isatty():
        _print_bars({day: _known_cost(parts) for day, parts in by_day.items()})


def _cost_line(day: str, model: str, rows: list[Json]) -> list[str]:
    total = {name: sum(row[name] for row in rows) for name in ("requests", "unpriced_requests", *TOKEN_KINDS)}
    read = prompt_tokens(total)
    spent = dollars(None if total["unpriced_requests"] == total["requests"] else _known_cost(rows))
    tokens = [count(read), f"{total['cache_read_input_tokens'] / (read or 1):.0%}", count(total["output_tokens"])]
    return [day, model, f"{total['requests']:,}", *tokens, spent + ("+" if total["unpriced_requests"] else "")]


def _known_cost(rows: list[Json]) -> float:
    return float(sum(row["cost_usd"] or 0 for row in rows))


def _print_bars(by_day: dict[str, float]) -> None:
    if not (most := max(by_day.values())):
        return
    room = max(NARROWEST_CELL, min(WIDEST_BAR, shutil.get_terminal_size().columns - 24))
    print()
    for day, spent in by_day.items():
        bar = "█" * max(bool(spent), round(room * spent / most))
        print(f"{day}  {bar:{room}}  {dollars(spent):>9}")
