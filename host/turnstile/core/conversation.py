"""A conversation's state, folded from its events in the same way when they happen and when it is resumed."""

from collections import defaultdict, deque

from turnstile.base.wire import of_type
from turnstile.core.calls import Call, CallEvent
from turnstile.core.context.history import History
from turnstile.core.events import CallFinished, CallProposed, Event, Forked, PromptSent, ReplyReceived, RunStarted
from turnstile.core.spend import Spend

CALLS_REMEMBERED = 100


class Conversation(History):
    """The history that Claude gets, and the calls that are under way."""

    def __init__(self, parent: str | None = None) -> None:
        super().__init__(id_prefix=f"{parent}_" if parent else "")
        self.parent = parent
        """For a subagent's: the id of the call that started it."""
        self.subagents: dict[str, Conversation] = {}
        self.calls: dict[str, Call] = {}
        """Those of the last reply."""
        self.last_run: RunStarted | None = None

        # What a compaction keeps.
        self.acts: deque[Call] = deque(maxlen=CALLS_REMEMBERED)
        self.denials: deque[Call] = deque(maxlen=CALLS_REMEMBERED)

        self.call_ids: set[str] = set()
        self.spend = Spend()
        self.spend_by_model: dict[str, Spend] = defaultdict(Spend)

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.calls.values() if not call.finish]

    @property
    def all_open_calls(self) -> list[Call]:
        """With those of its subagents and programs."""
        return [call for parent in self.open_calls for call in (parent, *parent.open_children)]

    @property
    def waiting_calls(self) -> list[CallProposed]:
        return [proposal for call in self.open_calls for proposal in call.waiting_calls]

    @property
    def unfinished(self) -> bool:
        """Whether a run with no new prompt has anything to do."""
        return bool(self.open_calls or self.unsent or self.paused)

    def apply(self, event: Event) -> None:
        if isinstance(event, ReplyReceived):
            self.spend.add(event)
            self.spend_by_model[event.model].add(event)
            self.call_ids.update(use["id"] for use in of_type(event.content, "tool_use") if event.use == "kept")
        if event.parent != self.parent:
            self._apply_nested(event)
            return
        match event:
            case _ if isinstance(event, CallEvent):
                if call := self.calls.get(event.call_id):
                    self._advance(call, event)
            case Forked():
                self.spend = Spend()
                self.spend_by_model.clear()
            case ReplyReceived(use="kept"):
                super().apply(event)
                self.calls = {use["id"]: Call(use, self.parent) for use in of_type(event.content, "tool_use")}
            case RunStarted():
                self.last_run = event
            case _:
                super().apply(event)

    def _advance(self, call: Call, event: CallEvent) -> None:
        call.advance(event)
        if isinstance(event, CallFinished):
            self._remember(call)
            self.subagents.pop(call.id, None)
            call.children = {}
            if all(other.finish for other in reversed(self.calls.values())):
                self.add_results([other.finish for other in self.calls.values() if other.finish])

    def _apply_nested(self, event: Event) -> None:
        parent = self.calls.get(event.parent or "")
        if not parent or parent.finish:
            return
        if isinstance(event, PromptSent) and parent.id not in self.subagents:
            self.subagents[parent.id] = Conversation(parent.id)
            self.subagents[parent.id].call_ids = self.call_ids
            self.subagents[parent.id].texts = self.texts
        if subagent := self.subagents.get(parent.id):
            subagent.apply(event)
            if isinstance(event, ReplyReceived):
                parent.children.update(subagent.calls)
        elif isinstance(event, CallEvent):
            if isinstance(event, CallProposed) and event.call_id not in parent.children:
                parent.children[event.call_id] = Call.proposed_as(event)
            if child := parent.children.get(event.call_id):
                child.advance(event)
                self._remember(child)

    def _remember(self, call: Call) -> None:
        if call.finish and call.finish.outcome == "denied":
            self.denials.append(call)
        elif call.finish and call.may_have_changed_data:
            self.acts.append(call)
