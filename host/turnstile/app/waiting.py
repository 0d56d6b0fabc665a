"""Calls that wait for an answer: listing them, and finding those that an id stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from turnstile.base.wire import Json
from turnstile.core.calls import Call
from turnstile.core.conversation import Conversation
from turnstile.core.events import CallProposed, Event, Forked, RunEnded, RunStarted
from turnstile.core.gate.waiting import DIGEST_LENGTH, approve_id, what_changed
from turnstile.store.conversations import Store

BOUND_ID = re.compile(rf"(?P<conversation>.+)-(?P<digest>[0-9a-f]{{{DIGEST_LENGTH}}})")


@dataclass(frozen=True, kw_only=True)
class WaitingCall:
    """A call as it is shown to whoever may answer it."""

    conversation: str
    proposal: CallProposed
    why: str
    since: float
    sources: list[Json]

    @staticmethod
    def among(conversation: str, calls: Sequence[Call]) -> list[WaitingCall]:
        return [
            WaitingCall(
                conversation=conversation,
                proposal=call.proposal,
                why=call.waiting.why,
                since=call.waiting_since or call.waiting.at,
                sources=call.waiting.sources,
            )
            for call in calls
            if call.proposal and call.waiting
        ]

    @property
    def approve_id(self) -> str:
        """For this call alone."""
        return approve_id(self.conversation, [self.proposal])

    def to_json(self) -> Json:
        return {
            "approve_id": self.approve_id,
            "session_id": self.conversation,
            **call_json(self.proposal),
            "sources": self.sources,
            "why": self.why,
            "since": datetime.fromtimestamp(self.since, UTC).isoformat(timespec="seconds"),
        }


def call_json(call: CallProposed) -> Json:
    return {"tool_name": f"{call.server}.{call.tool}", "tool_use_id": call.call_id, "tool_input": call.arguments}


def waiting_everywhere(store: Store) -> list[WaitingCall]:
    """By conversation, the one that has waited longest first."""
    return [call for conversation, calls in store.waiting().items() for call in WaitingCall.among(conversation, calls)]


def split_id(given: str) -> tuple[str, str | None]:
    """The conversation's id or its start, and the digest if it is an approve id."""
    bound = BOUND_ID.fullmatch(given.strip().lower())
    return (bound["conversation"], bound["digest"]) if bound else (given, None)


class Pauses:
    """Each set of calls that a conversation has stopped on. Any of them may have been shown to someone."""

    def __init__(self, conversation: str, history: Sequence[Event]) -> None:
        self._conversation = conversation
        self._pauses: list[list[CallProposed]] = []
        state = Conversation()
        for event in history:
            state.apply(event)
            if isinstance(event, Forked):
                self._pauses.clear()
            # A run that was killed has no end, so the next one's start stands for it.
            elif isinstance(event, RunStarted | RunEnded) and state.waiting_calls:
                self._pauses.append(state.waiting_calls)
        self._waiting = {call.call_id: call for call in state.waiting_calls}
        self._pauses.append(state.waiting_calls)

    def bound_to(self, digest: str) -> list[CallProposed]:
        """The calls that an approve id was made of, as they were then, if they still wait."""
        for pause in reversed(self._pauses):
            for shown in (pause, *([call] for call in pause)):
                if approve_id(self._conversation, shown) == f"{self._conversation}-{digest}":
                    return [call for call in shown if call.call_id in self._waiting]
        return []

    def first(self) -> list[CallProposed]:
        """What a bare conversation id answers: nobody can have meant other calls by it."""
        return self._unchanged(self._pauses[0])

    def as_first_shown(self, call_id: str) -> list[CallProposed]:
        """What a call's own id answers."""
        return self._unchanged([call for pause in self._pauses for call in pause if call.call_id == call_id][:1])

    def _unchanged(self, shown: list[CallProposed]) -> list[CallProposed]:
        return [now for call in shown if (now := self._waiting.get(call.call_id)) and not what_changed(call, now)]
