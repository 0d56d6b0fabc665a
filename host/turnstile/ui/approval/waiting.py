"""The calls on the card, and their answers."""

import asyncio
from dataclasses import dataclass
from enum import Enum, auto

from turnstile.base.wire import Json, shorten
from turnstile.core.gate.policy import Grant
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.ui.widgets import pause
from turnstile.ui.widgets.symbols import as_json, reveal_line

LONGEST_GIST_LINE = 160


class State(Enum):
    """How far a call is on the card."""

    OPEN = auto()
    ALLOWED = auto()
    DENIED = auto()
    GONE = auto()
    """Left for later, or no longer asked."""


@dataclass(frozen=True)
class Place:
    """Where in a conversation a value was found: in a call's result or in a prompt."""

    text: str
    call_id: str | None
    prompt: int | None


class WaitingCall:
    """One request, with the person's edits and what they have seen of it."""

    def __init__(self, request: ApprovalRequest, job: str = "") -> None:
        self.request = request
        self.job = reveal_line(job)
        """Whose call it is, where the card has those of several conversations."""
        self.answer: asyncio.Future[Answer | None] = asyncio.get_running_loop().create_future()
        self.arguments = request.arguments
        """As shown, and so as sent."""
        self.evidence = request.evidence
        self.edits = 0
        self.since = pause.now()
        self.seen = False
        """Whether it has been on screen: opened, or as a row that leaves out no more than the end of a remark."""
        if request.draft is not None:
            self._take(request.draft)

    @property
    def name(self) -> str:
        return reveal_line(self.request.tool.id)

    @property
    def why(self) -> str:
        proposer = self.request.proposer
        why = "changed while it waited" if self.request.changed else reveal_line(self.request.why)
        return why + ("" if proposer == "claude" else f" · from a {proposer}")

    @property
    def edited(self) -> bool:
        return self.arguments is not self.request.arguments

    @property
    def state(self) -> State:
        if not self.answer.done():
            return State.OPEN
        if self.answer.cancelled() or not (answer := self.answer.result()):
            return State.GONE
        return State.ALLOWED if answer.allowed else State.DENIED

    @property
    def cautions(self) -> list[str]:
        """What the person should know of the call as a whole."""
        request = self.request
        cautions = []
        if request.obstacle:
            cautions.append(f"It cannot be sent now, so allowing leaves it waiting: {_gist(request.obstacle)}")
        if request.changed:
            cautions.append(f"Changed since it was last shown: {request.changed}")
        if request.lapsed is not None:
            cautions.append("Your grant has lapsed: this tool changed since you allowed it.")
        return [reveal_line(caution) for caution in cautions]

    @property
    def warns(self) -> bool:
        return self.evidence.warns or bool(self.cautions)

    @property
    def places(self) -> list[Place]:
        """Where its values came from, warnings first, and then the texts that it would replace."""
        places = []
        for source in sorted(self.evidence.sources, key=lambda source: (not source.warning, not source.copied)):
            if source.call_id or source.prompt is not None:
                whole = self.arguments.get(source.argument)
                text = source.copied or source.value or (whole if isinstance(whole, str) else as_json(whole))
                places.append(Place(text, source.call_id, source.prompt))
        places += [Place("", earlier.call_id, None) for earlier in self.evidence.earlier.values() if earlier.call_id]
        return places

    def refusal(self, arguments: Json) -> str:
        """Why the call could not run with these arguments, whatever the answer."""
        why = self.request.refusal(arguments)
        return f"Your settings would refuse this ({why})." if why else ""

    def edit(self, arguments: Json) -> None:
        self._take(arguments)
        self.edits += 1
        self.request.save_draft(self.arguments)

    def allow(self, grants: tuple[Grant, ...] = ()) -> None:
        self._settle(Answer(True, edited=self.arguments if self.edited else None, grants=grants))

    def deny(self, reason: str = "") -> None:
        self._settle(Answer(False, reason))

    def put_off(self) -> None:
        self._settle(None)

    def _take(self, arguments: Json) -> None:
        proposed = self.request.arguments
        self.arguments = proposed if as_json(arguments) == as_json(proposed) else arguments
        self.evidence = self.request.examine(self.arguments) if self.edited else self.request.evidence

    def _settle(self, answer: Answer | None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


class Batch:
    """The calls that wait together. Those that have their answer stay listed until all have one."""

    def __init__(self) -> None:
        self.calls: list[WaitingCall] = []
        """In the order of asking, which is the order in which they run."""
        self.rows: list[WaitingCall] = []
        """As listed: by tool, and what has a warning first, so that it is in sight."""
        self.open: list[WaitingCall] = []
        self.current: WaitingCall | None = None

    def update(self) -> None:
        """Takes in new calls and answers. If the current call has its answer, the next one takes its place."""
        following = self.rows[self.rows.index(self.current) :] if self.current else []
        if all(call.state is not State.OPEN for call in self.open):
            self.calls = [call for call in self.calls if call.state is State.OPEN]
        self.calls = [call for call in self.calls if call.state is not State.GONE]
        if set(self.calls) != set(self.rows):
            by_tool: dict[str, list[WaitingCall]] = {}
            for call in sorted(self.calls, key=lambda call: not call.warns):
                by_tool.setdefault(call.name, []).append(call)
            self.rows = [call for calls in by_tool.values() for call in calls]
        self.open = [call for call in self.rows if call.state is State.OPEN]
        self.current = next((call for call in (*following, *self.open) if call.state is State.OPEN), None)

    def move(self, steps: int) -> bool:
        """False if there is no call in that direction."""
        if not (before := self.current):
            return False
        place = self.open.index(before) + steps
        self.current = self.open[max(0, min(place, len(self.open) - 1))]
        return self.current is not before


def _gist(report: str) -> str:
    """Its first and last line, so that a server's traceback does not push the arguments out of sight."""
    first, *rest = report.strip().split("\n")
    return " … ".join(shorten(line.strip(), LONGEST_GIST_LINE) for line in (first, *rest[-1:]))
