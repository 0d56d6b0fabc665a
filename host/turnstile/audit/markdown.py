"""A conversation as a document to read. What a server sent is always set as code, so that it stays text."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from markdown_it import MarkdownIt

from turnstile.base.wire import MEDIA, dumps, of_type, text_of
from turnstile.core.events import (
    CallFinished,
    CallProposed,
    ContextCompacted,
    Event,
    Noticed,
    PromptSent,
    ReplyReceived,
    RunEnded,
)
from turnstile.core.tools.run_program import RUN_PROGRAM
from turnstile.core.trace import OUTCOME_LABELS, CallRecord, trace
from turnstile.privacy.hidden_characters import escaped

_PARSER = MarkdownIt()


def markdown(events: Sequence[Event], result: Callable[[str], str | None] | None) -> str:
    """Without `result`, the calls come without their results."""
    return escaped("".join(f"{part}\n\n" for part in _parts(events, result) if part)).removesuffix("\n")


def _parts(events: Sequence[Event], result: Callable[[str], str | None] | None) -> Iterator[str]:
    calls = {(record.parent, record.call_id): record for record in trace(events) if isinstance(record, CallRecord)}
    finishes = {(event.parent, event.call_id): event for event in events if isinstance(event, CallFinished)}
    programs = {call.call_id for call in calls.values() if call.tool == RUN_PROGRAM.tool.name}
    answering = False
    for event in events:
        match event:
            case PromptSent(parent=None):
                answering = False
                yield f"## You, {datetime.fromtimestamp(event.at):%Y-%m-%d %H:%M}"
                yield "\n".join(f"> {line}" for line in event.text.splitlines())
                yield f"(Attachments: {len(event.attachments)})" if event.attachments else ""
            case ReplyReceived(parent=None, use="kept"):
                yield "" if answering else "## Claude"
                answering = True
                yield _inert(text_of(event.content, "").strip())
            case CallProposed() if call := calls.pop(key := (event.parent, event.call_id), None):
                yield _call(call, caller="program" if call.parent in programs else "subagent")
                if result and (finish := finishes.get(key)):
                    media = [f"[{block['type']}]" for block in of_type(finish.content, *MEDIA)]
                    whole = result(finish.call_id) if finish.stored else None
                    yield _fenced("\n".join([whole or text_of(finish.content), *media]))
            case ContextCompacted(parent=None):
                yield "(The conversation was compacted here.)"
            case Noticed(parent=None):
                yield f"Notice: {_code(event.text)}"
            case RunEnded() if event.status not in ("answered", "waiting"):
                yield f"Stopped: {_code(event.text)}"


def _call(call: CallRecord, *, caller: str) -> str:
    name = _code(f"{call.server}.{call.tool}" if call.server else call.tool)
    line = f"- {f'({caller}) ' if call.parent else ''}{name} {_code(dumps(call.arguments))}"
    if call.final_arguments != call.arguments:
        line += f", edited to {_code(dumps(call.final_arguments))}"
    line += f": {OUTCOME_LABELS[call.outcome]}"
    if decision := call.decision:
        reason = f", because {_code(decision.reason)}" if decision.reason.strip() else ""
        line += f" ({call.verdict} by {_code(decision.who)}{reason})"
    return line


def _inert(answer: str) -> str:
    """Set as code if a viewer might fetch something for it: a misled model can put data into an image's address."""
    blocks = _PARSER.parse(f"{answer}\n\nend")
    parts = [part for block in blocks for part in block.children or [block]]
    left_open = blocks[-1].type != "paragraph_close"  # It would turn the fences of later results inside out.
    fetches = any(
        part.type in ("image", "html_block", "html_inline") or (part.type == "text" and "![" in part.content)
        for part in parts
    )
    return _fenced(answer) if fetches or left_open else answer


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{pad}{' '.join(text.splitlines())}{pad}{ticks}"


def _fenced(text: str) -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}\n{text}\n{ticks}"
