"""Each row's conversation, and how it stands. The store is all the state that a batch has."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from turnstile.app.batch.table import Row, Table
from turnstile.app.batch.template import Template
from turnstile.app.result import LastRun, result_json
from turnstile.app.waiting import WaitingCall, call_json
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json, dumps, well_formed
from turnstile.core.conversation import Conversation
from turnstile.core.events import RunEnded, Status
from turnstile.store.conversations import Store

ID_LENGTH = 12

ItemStatus = Status | Literal["not_started", "skipped"]


@dataclass(frozen=True, slots=True)
class Item:
    """A row, with the id of its conversation."""

    row: Row
    conversation: str
    why_skipped: str


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How a row stands."""

    item: Item
    status: ItemStatus
    result: Json
    """As -p gives it, with the cost and usage of all of the row's runs."""

    @staticmethod
    def without_run(item: Item, status: ItemStatus, why: str) -> Outcome:
        result = result_json(RunEnded("failed", why))
        if status != "failed":
            result["subtype"] = f"error_{status}"
        return Outcome(item=item, status=status, result=result)


def items_of(table: Table, template: Template, identity: Json) -> Iterator[Item]:
    """A row's id comes from its prompt and not its place, so it is found again in a file that was sorted or grown."""
    batch = dumps(identity, sort_keys=True)
    seen = Counter[bytes]()
    for row in table.rows:
        prompt = _digest(dumps([batch, template.fill(table.cells(row))[0]]))
        seen[prompt] += 1
        id = base64.b32encode(_digest(f"{prompt.hex()} {seen[prompt]}")).decode().lower()[:ID_LENGTH]
        yield Item(row, id, table.why_skipped(row))


def saved_outcome(store: Store, item: Item) -> Outcome:
    if item.why_skipped:
        return Outcome.without_run(item, "skipped", f"Skipped: {item.why_skipped}.")
    try:
        history = store.events(item.conversation)
    except TurnstileError as error:
        return Outcome.without_run(item, "failed", str(error))
    if not history:
        return Outcome.without_run(item, "not_started", "Not started.")
    conversation = Conversation()
    last_run = LastRun()
    seconds = 0.0
    for event in history:
        conversation.apply(event)
        last_run.apply(event)
        if isinstance(event, RunEnded):
            seconds += event.seconds
            if event.status == "answered":  # What a person asked in that conversation later is not the row's.
                break
    waiting = WaitingCall.among(item.conversation, conversation.all_open_calls)
    spend = conversation.spend
    end = last_run.ending(waits=bool(waiting))
    end = replace(end, turns=spend.turns, usage=dict(spend.usage), cost=spend.cost, seconds=seconds)
    result = result_json(end, item.conversation, denied=last_run.denied, waiting=waiting)
    if last_run.unknown_writes:
        result["unknown_calls"] = list(map(call_json, last_run.unknown_writes))
    return Outcome(item=item, status=end.status, result=result)


def _digest(text: str) -> bytes:
    return hashlib.sha256(well_formed(text).encode()).digest()
