"""A conversation's events as records of runs, requests and calls. Nothing here is masked yet.

The waterfall, the JSON lines, the decision record and the spans are all drawn from these. Times are Unix times and
durations are seconds.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from turnstile.base.wire import Json, text_of
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    CallStarted,
    CallWaiting,
    Decider,
    Event,
    PromptSent,
    ReplyReceived,
    RequestRetried,
    RunEnded,
    RunStarted,
    Status,
)
from turnstile.core.tools.tool import Outcome

OUTCOME_LABELS = {
    "done": "done",
    "failed": "failed",
    "denied": "denied",
    "not_started": "not run",
    "unknown": "outcome unknown",
    "waiting": "waiting for approval",
}
"""A call's outcome in words, wherever a person reads it."""


@dataclass(kw_only=True)
class RunRecord:
    """The work on one prompt, or one taking up of it."""

    run: int
    """Counted from 1."""
    start: float
    seconds: float = 0.0
    model: str
    effort: str
    prompt: str = ""
    """Empty if the run went on with earlier work."""
    status: Status | Literal["unfinished"] = "unfinished"
    """An unfinished run is still going, or was killed."""
    error: str = ""
    """Why there is no answer."""
    requests: int = 0
    cost: float | None = 0.0
    """In dollars, with that of its subagents; None if a model has no known price."""


@dataclass(kw_only=True)
class RequestRecord:
    """One request that the model answered."""

    run: int | None
    parent: str | None
    """For a subagent's request: the id of the call that started it."""
    start: float
    seconds: float
    request_id: str | None
    model: str
    stop_reason: str | None
    """None if the stream broke or was interrupted."""
    usage: Json
    cost: float | None
    use: Literal["kept", "discarded", "summary"]
    retries: list[str]
    """Why the attempts just before it failed."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Who allowed or denied a call, and with which arguments."""

    at: float
    allowed: bool
    by: Decider
    who: str
    reason: str
    proposed: Json
    final: Json
    fingerprint: str
    """Of the tool's definition at that time."""
    sources: list[Json]
    """Where the final arguments came from."""


@dataclass(kw_only=True)
class CallRecord:
    """One call, from its proposal to its result."""

    run: int | None
    """The run that proposed it, though a later one may have answered and sent it. None for the person's own call."""
    parent: str | None
    start: float
    """When it was proposed. The wait for the person comes next, then any wait for earlier calls, then `sent`."""
    waited: float = 0.0
    """From asking the person to the answer, also if Turnstile was not running in between."""
    sent: float | None = None
    seconds: float = 0.0
    """From `sent` to the result."""
    call_id: str
    server: str = ""
    tool: str = ""
    arguments: Json = field(default_factory=dict)
    """As proposed."""
    read_only: bool = False
    fingerprint: str = ""
    decisions: list[Decision] = field(default_factory=list)
    outcome: Outcome | Literal["waiting"] = "not_started"
    """Until it has finished: what would be true if nothing more happened."""
    finished: bool = False
    error: str = ""
    """What Claude was told, unless it is done."""

    @property
    def decision(self) -> Decision | None:
        """The one that holds."""
        return self.decisions[-1] if self.decisions else None

    @property
    def final_arguments(self) -> Json:
        """With the person's edit, also if a rule then refused that."""
        return self.decision.final if self.decision else self.arguments

    @property
    def verdict(self) -> Literal["allowed", "denied"] | None:
        return None if self.decision is None else "allowed" if self.decision.allowed else "denied"

    @property
    def end(self) -> float:
        return self.start + self.waited if self.sent is None else self.sent + self.seconds


Record = RunRecord | RequestRecord | CallRecord


def trace(events: Iterable[Event]) -> list[Record]:
    """In the order of the events: a run comes before its requests, and a request before its calls."""
    tracer = Tracer()
    return list({id(record): record for record in map(tracer.feed, events) if record}.values())


class Tracer:
    """Follows events as they happen, and keeps only the records that are still open."""

    def __init__(self) -> None:
        self._runs = 0
        self._run: RunRecord | None = None
        self._calls: dict[tuple[str | None, str], CallRecord] = {}
        self._asked: dict[tuple[str | None, str], float] = {}
        self._retries: dict[str | None, list[str]] = defaultdict(list)

    def feed(self, event: Event) -> Record | None:
        """Returns the record that the event began or changed."""
        match event:
            case RunStarted():
                self._runs += 1
                self._retries.clear()
                self._run = RunRecord(run=self._runs, start=event.at, model=event.model, effort=event.effort)
                return self._run
            case PromptSent(parent=None) if self._run and not self._run.prompt:
                self._run.prompt = event.text
            case RunEnded() if run := self._run:
                self._run = None
                run.status = event.status
                run.seconds = max(0.0, event.at - run.start)
                run.error = "" if event.status == "answered" else event.text
                return run
            case RequestRetried():
                self._retries[event.parent].append(event.reason)
            case ReplyReceived():
                return self._request(event)
            case CallProposed() | CallWaiting() | CallDecided() | CallStarted() | CallFinished():
                return self._call(event)
        return None

    def _request(self, reply: ReplyReceived) -> RequestRecord:
        if run := self._run:
            run.requests += 1
            run.cost = None if run.cost is None or reply.cost is None else run.cost + reply.cost
            run.seconds = max(run.seconds, reply.at - run.start)
        return RequestRecord(
            run=run.run if run else None,
            parent=reply.parent,
            start=reply.at - reply.seconds,
            seconds=reply.seconds,
            request_id=reply.request_id,
            model=reply.model,
            stop_reason=reply.stop_reason,
            usage=reply.usage,
            cost=reply.cost,
            use=reply.use,
            retries=self._retries.pop(reply.parent, []),
        )

    def _call(self, event: CallProposed | CallWaiting | CallDecided | CallStarted | CallFinished) -> CallRecord:
        key, run = (event.parent, event.call_id), self._run
        if key not in self._calls:
            number = run.run if run else None
            self._calls[key] = CallRecord(run=number, parent=event.parent, start=event.at, call_id=event.call_id)
        call = self._calls[key]
        match event:
            case CallProposed():
                call.server = event.server
                call.tool = event.tool
                call.arguments = event.arguments
                call.read_only = event.read_only
                call.fingerprint = event.fingerprint
            case CallWaiting():
                call.outcome = "waiting"
                self._asked.setdefault(key, event.at)
            case CallDecided():
                call.waited += max(event.waited, event.at - self._asked.pop(key, event.at))
                call.decisions.append(_decision(call, event))
                call.outcome = "not_started" if event.allowed else "denied"
                call.run = None if event.by == "direct" else call.run
            case CallStarted():
                call.sent = event.at
                call.outcome = "unknown"
            case CallFinished():
                call.waited += max(0.0, event.at - self._asked.pop(key, event.at))
                call.outcome = event.outcome
                call.seconds = event.seconds
                call.finished = True
                call.error = "" if event.outcome == "done" else text_of(event.content)
                del self._calls[key]
        # A killed run ends with its last sign of life, and not when its calls are settled on resuming.
        if run and call.run == run.run and call.sent is not None:
            run.seconds = max(run.seconds, call.end - run.start)
        return call


def _decision(call: CallRecord, event: CallDecided) -> Decision:
    # A refusal at the last check is of the arguments that were about to be sent.
    judged = call.arguments if event.by == "person" or event.allowed else call.final_arguments
    return Decision(
        at=event.at,
        allowed=event.allowed,
        by=event.by,
        who=event.who,
        reason=event.reason,
        proposed=call.arguments,
        final=judged if event.edited is None else event.edited,
        fingerprint=call.fingerprint,
        sources=event.sources,
    )
