"""Events as a run would save them."""

import re

from turnstile.base.wire import text_block
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    CallStarted,
    PromptSent,
    ReplyReceived,
    RunEnded,
    RunStarted,
)

USAGE = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}


def started(**fields):
    return RunStarted("claude-opus-5-5", "high", {}, **fields)


def reply(*content, cost=0.01, **fields):
    blocks = [text_block(block) if isinstance(block, str) else block for block in content]
    stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    return ReplyReceived("claude-opus-5-5", blocks, stop_reason, USAGE, cost, 1.0, "req_1", use="kept", **fields)


def use(call_id, **arguments):
    return {"type": "tool_use", "id": call_id, "name": "bank__pay", "input": arguments}


def paid(call_id, result="Paid.", stored=False, **arguments):
    """A round with one write."""
    return [
        reply(use(call_id, **arguments)),
        CallProposed(call_id, "bank", "pay", arguments, False, "f" * 64),
        CallDecided(call_id, True, "person", "ada"),
        CallStarted(call_id, False),
        CallFinished(call_id, "done", [text_block(result)], 0.5, stored),
    ]


def exchange(prompt="Hello", answer="Hi.", between=()):
    first = [started(), PromptSent(prompt)]
    return [*first, *between, reply(answer), RunEnded("answered", answer)]


def save(store, events):
    journal = store.create()
    for event in events:
        journal.append(event)
    journal.close()
    return journal.id


def untagged(text):
    """Masked values end in a tag that differs from one state folder to the next."""
    return re.sub(r"(?<=\])#[0-9a-f]{8}", "", text)
