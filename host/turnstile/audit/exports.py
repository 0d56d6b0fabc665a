"""A conversation in other forms. The trace and the decisions are masked; Markdown and JSON are the thing itself."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from turnstile.audit.markdown import markdown
from turnstile.audit.masked_records import masked, masker
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, dumps
from turnstile.config.settings import Privacy
from turnstile.core.events import FORMAT, CallFinished, Event
from turnstile.core.spend import TOKEN_KINDS
from turnstile.core.trace import CallRecord, Record, RequestRecord, RunRecord, trace
from turnstile.privacy.masking import Masker
from turnstile.privacy.spreadsheet import to_csv

MASKED = ("trace", "decisions")
FORMATS = ("markdown", "json", *MASKED)
COLUMNS = (
    *("time", "call_id", "server", "tool", "verdict", "decided_by", "who", "reason"),
    *("proposed_arguments", "final_arguments", "definition_hash", "outcome", "sources"),
)


def export(events: Sequence[Event], format: str, privacy: Privacy, result: Callable[[str], str | None]) -> str:
    """`result` gives the whole text of a call whose result was stored."""
    match format:
        case "markdown":
            return markdown(events, result)
        case "json":
            return json.dumps({"format": FORMAT, "events": [_event(e, result) for e in events]}, indent=1) + "\n"
        case "trace":
            mask = masker(privacy)
            return "".join(json.dumps(_line(record, mask)) + "\n" for record in trace(events))
        case "decisions":
            return to_csv([COLUMNS, *_decisions(events, masker(privacy))])
    raise UsageError(f"There is no format '{format}'. Choose from {', '.join(FORMATS)}.")


def _event(event: Event, result: Callable[[str], str | None]) -> Json:
    stored = {"stored_result": result(event.call_id)} if isinstance(event, CallFinished) and event.stored else {}
    return event.to_json() | stored


def _line(record: Record, mask: Masker) -> Json:
    timing = {"start": _time(record.start), "seconds": round(record.seconds, 6)}
    match record:
        case RunRecord():
            fields = {"type": "run", **vars(masked(record, mask)), **timing}
            del fields["prompt"]
            return fields
        case RequestRecord():
            usage = {kind: record.usage.get(kind) or 0 for kind in TOKEN_KINDS}
            return {"type": "request", **vars(masked(record, mask)), **timing, "usage": usage}
        case CallRecord():
            call = masked(record, mask)
            fields = {"type": "call", **vars(call), **timing, "waited": round(call.waited, 6)}
            del fields["decisions"]
            return fields | {
                "sent": call.sent and _time(call.sent),
                "verdict": call.verdict,
                "decided_by": call.decision and call.decision.by,
                "who": call.decision and call.decision.who,
                "final_arguments": call.final_arguments,
            }


def _decisions(events: Sequence[Event], mask: Masker) -> list[tuple[str, ...]]:
    calls = (masked(record, mask) for record in trace(events) if isinstance(record, CallRecord))
    return sorted((row for call in calls for row in _rows(call)), key=lambda row: row[0])


def _rows(call: CallRecord) -> Iterator[tuple[str, ...]]:
    """One for each decision, and one for a call that is still to be decided or never came that far."""
    name = (call.call_id, call.server, call.tool)
    undecided = not call.decisions or call.outcome == "waiting"
    for decision in call.decisions:
        verdict = ("allowed" if decision.allowed else "denied", decision.by, decision.who, decision.reason)
        subject = (dumps(decision.proposed), dumps(decision.final), decision.fingerprint)
        outcome = call.outcome if decision is call.decision and not undecided else "superseded"
        yield (_time(decision.at), *name, *verdict, *subject, outcome, dumps(decision.sources))
    if undecided:
        at = call.decision.at if call.decision else call.start
        yield (_time(at), *name, "", "", "", call.error, dumps(call.arguments), "", call.fingerprint, call.outcome, "")


def _time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
