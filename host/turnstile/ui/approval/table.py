"""The calls of one tool as a table: what they share is said once, and what differs gets a column."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum, auto
from functools import cached_property

from rich.cells import cell_len, chop_cells

from turnstile.base.wire import Json
from turnstile.core.gate.provenance.values import ADDRESS, name_words, role_of_name
from turnstile.render.lines import clip
from turnstile.ui.approval.details import label_for
from turnstile.ui.approval.waiting import State, WaitingCall
from turnstile.ui.widgets.symbols import LINE_END, as_json, reveal, reveal_line

AMOUNT_WORDS = {
    *("amount", "total", "subtotal", "sum", "price", "cost", "fee", "charge", "tax", "payment", "payout", "refund"),
    *("credit", "debit", "balance", "budget", "salary", "principal", "quantity", "qty", "hours"),
    *("cents", "pence", "dollars", "usd", "eur", "gbp"),
}
NO_AMOUNT_WORDS = {"id", "number", "no", "code", "ref", "reference", "account", "card", "rate", "percent", "date"}
DECIMAL = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
GAP = 2
NARROWEST_CUT = 12
WIDEST_NAME = 36
LONGEST_SENTENCE = 300
LONGEST_SHARED = 100
MOST_COLUMNS = 40
DEEPEST = 3


class Kind(IntEnum):
    """What a column holds. Room goes to these in order."""

    NUMBER = auto()
    NAME = auto()
    """An id, a path, a short list: all of it matters."""
    RECORD = auto()
    PROSE = auto()
    JOB = auto()


ADDED_KINDS = (Kind.RECORD, Kind.JOB)
"""These are no part of the call."""


@dataclass
class Column:
    """One argument of every call, or something that is said beside it."""

    heading: str
    kind: Kind
    cells: dict[WaitingCall, str]
    width: int = 0
    """0 if there is no room for it."""

    @cached_property
    def wanted(self) -> int:
        return max(cell_len(text[:LONGEST_SENTENCE]) for text in (self.heading, *self.cells.values()))

    def fitted(self, text: str) -> str:
        if cell_len(text[: self.width + 1]) > self.width:
            text = _without_middle(text, self.width) if self.kind is Kind.NAME else clip(text, self.width)
        padding = " " * (self.width - cell_len(text))
        return padding + text if self.kind is Kind.NUMBER else text + padding

    def hides(self, call: WaitingCall) -> bool:
        """Whether it leaves out more of the call than the end of a remark."""
        text = self.cells.get(call, "")
        if not text or self.kind in ADDED_KINDS or cell_len(text[: self.width + 1]) <= self.width:
            return False
        return not (self.width and self.kind is Kind.PROSE and _is_remark(self.heading, text, call))


class Table:
    """Lays out the calls of one tool for a width."""

    def __init__(self, calls: Sequence[WaitingCall], width: int) -> None:
        self.calls = calls
        self._values = {call: dict(_flattened(call.arguments)) for call in calls}
        self.shared: list[str] = []
        """Each argument that is the same in all, with its value."""
        self._keys = list(dict.fromkeys(key for values in self._values.values() for key in values))
        self._all_columns: list[Column] = []
        for key in self._keys[:MOST_COLUMNS]:
            self._add(key)
        if jobs := {call: call.job for call in calls if call.job}:
            self._all_columns.append(Column("job", Kind.JOB, jobs))
        _share_out(self._all_columns, width)
        self.columns = [column for column in self._all_columns if column.width]

    @property
    def left_out(self) -> int:
        """How many arguments found no room."""
        columns = [column for column in self._all_columns if column.kind not in ADDED_KINDS]
        return sum(not column.width for column in columns) + len(self._keys[MOST_COLUMNS:])

    def hides(self, call: WaitingCall) -> bool:
        return len(self._keys) > MOST_COLUMNS or any(column.hides(call) for column in self._all_columns)

    def totals(self) -> list[str]:
        """For each amount, over the calls that are not denied. Currencies are kept apart."""
        currency_key = next((key for key in self._keys if "currency" in name_words(key)), "")
        totals = []
        for key in filter(self._is_amount, self._keys[:MOST_COLUMNS]):
            sums: dict[str, Decimal] = defaultdict(Decimal)
            for call, values in self._values.items():
                if values.get(key) is not None and call.state is not State.DENIED:
                    sums[_text(values[currency_key]) if currency_key in values else ""] += Decimal(str(values[key]))
            if sums:
                parts = (f"{total:,f} {currency[:12]}".strip() for currency, total in sums.items())
                totals.append(f"total {key} {' + '.join(parts)}")
        return totals

    def _is_amount(self, key: str) -> bool:
        words = set(name_words(key.rpartition(".")[2]))
        if not words & AMOUNT_WORDS or words & NO_AMOUNT_WORDS:
            return False
        given = (values[key] for values in self._values.values() if values.get(key) is not None)
        return all(DECIMAL.fullmatch(str(value)) for value in given)

    def _add(self, key: str) -> None:
        given = {call: values[key] for call, values in self._values.items() if key in values}
        first = as_json(next(iter(given.values())))
        same = 1 < len(given) == len(self.calls) and all(as_json(value) == first for value in given.values())
        records = {call: record for call in given if (record := _record(call, key))}
        if same and len(first) <= LONGEST_SHARED:
            record = next(iter(records.values()), "")
            self.shared.append(f"{key} {reveal_line(first)}" + (f" ({record})" if record else ""))
            return
        if self._is_amount(key):
            cells = {call: "null" if value is None else f"{Decimal(str(value)):,f}" for call, value in given.items()}
            self._all_columns.append(Column(key, Kind.NUMBER, cells))
            return
        cells = {call: _text(value) for call, value in given.items()}
        self._all_columns.append(Column(key, _kind(list(given.values())), cells))
        if records:
            self._all_columns.append(Column("", Kind.RECORD, records))


def _flattened(values: Json, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict) and value and depth < DEEPEST:
            yield from _flattened(value, f"{prefix}{label_for(key)}.", depth + 1)
        else:
            yield prefix + label_for(key), value


def _record(call: WaitingCall, key: str) -> str:
    own = (source for source in call.evidence.sources if source.argument == key and not source.value)
    return next((reveal_line(source.record) for source in own if source.record), "")


def _text(value: object) -> str:
    """Quoted only where its ends could not be seen. Of a long one, more is kept than any cell shows."""
    text = value if isinstance(value, str) else as_json(value)
    if not text or text != text.strip(" "):
        text = f'"{text}"'
    if len(text) > 2 * LONGEST_SENTENCE:
        text = f"{text[:LONGEST_SENTENCE]}…{text[-LONGEST_SENTENCE:]}"
    return reveal(text).replace("\n", LINE_END)


def _kind(values: list[object]) -> Kind:
    if all(type(value) in (int, float) for value in values):
        return Kind.NUMBER
    texts = [value for value in values if isinstance(value, str)]
    return Kind.PROSE if any(_is_prose(text) for text in texts) else Kind.NAME


def _is_prose(text: str) -> bool:
    return "\n" in text or (text.count(" ") >= 2 and not re.match(r"[/~.]|\w:", text))


def _is_remark(key: str, cell: str, call: WaitingCall) -> bool:
    """Such as a reason for the record. The end of a command, a query or a letter can change what it does."""
    if role_of_name(key) != "prose" or "query" in name_words(key) or call.request.tool.open_world:
        return False
    return _is_prose(cell) and len(cell) <= LONGEST_SENTENCE and LINE_END not in cell and not ADDRESS.search(cell)


def _without_middle(text: str, width: int) -> str:
    """Paths and addresses differ most at their end."""
    head = chop_cells(text, max(2, width // 4))[0]
    tail = chop_cells(text[::-1], width - cell_len(head) - 1)[0][::-1]
    return f"{head}…{tail}"


def _share_out(columns: list[Column], width: int) -> None:
    """First the least that each can be read in, and a number is never cut. Then more, as long as there is room."""
    columns = sorted(columns, key=lambda column: column.kind)
    arguments = [column for column in columns if column.kind not in ADDED_KINDS]
    room = width + GAP

    def admit(chosen: list[Column]) -> None:
        nonlocal room
        for column in chosen:
            least = column.wanted if column.kind is Kind.NUMBER else min(column.wanted, NARROWEST_CUT)
            if least + GAP <= room:
                column.width = least
                room -= least + GAP

    def widen(most: int) -> None:
        nonlocal room
        for column in (column for column in columns if column.width):
            more = max(0, min(room, min(column.wanted, most) - column.width))
            column.width += more
            room -= more

    admit(arguments)
    admit([column for column in columns if column.kind is Kind.RECORD])
    widen(WIDEST_NAME)
    admit([column for column in columns if column.kind is Kind.JOB])
    widen(width)
