"""How far a call has come, folded from its events."""

from dataclasses import dataclass, field

from turnstile.base.wire import Json, dumps, shorten
from turnstile.core.events import (
    CallDecided,
    CallEdited,
    CallFinished,
    CallProposed,
    CallStarted,
    CallWaiting,
    TaskStarted,
)
from turnstile.core.tools.tool import Outcome, TaskHandle

CallEvent = CallProposed | CallWaiting | CallEdited | CallDecided | CallStarted | TaskStarted | CallFinished


@dataclass
class Call:
    """One call of Claude's, a subagent's, a program's or the person's."""

    use: Json
    """As a `tool_use` block."""
    parent: str | None = None
    """The id of the call to the subagent or program that made this one."""
    proposal: CallProposed | None = None
    waiting: CallWaiting | None = None
    waiting_since: float | None = None
    draft: Json | None = None
    """An edit that the person has not allowed yet."""
    decision: CallDecided | None = None
    start: CallStarted | None = None
    task: TaskHandle | None = None
    finish: CallFinished | None = None
    children: dict[str, Call] = field(default_factory=dict)
    """The calls that its subagent or program has made."""

    @classmethod
    def proposed_as(cls, event: CallProposed) -> Call:
        """For a call that no reply holds."""
        use = {"id": event.call_id, "name": f"{event.server}.{event.tool}", "input": event.arguments}
        return cls(use, event.parent, proposal=event)

    @property
    def id(self) -> str:
        return str(self.use["id"])

    @property
    def open_children(self) -> list[Call]:
        return [child for child in self.children.values() if not child.finish]

    @property
    def waiting_calls(self) -> list[CallProposed]:
        """Itself and its children, as far as they wait for an answer."""
        return [call.proposal for call in (self, *self.children.values()) if call.waiting and call.proposal]

    @property
    def may_have_changed_data(self) -> bool:
        return self.start is not None and not self.start.read_only

    @property
    def edited(self) -> Json | None:
        """The arguments that the person put in place of the proposed ones."""
        return self.decision.edited if self.decision else None

    @property
    def outcome(self) -> Outcome:
        return self.finish.outcome if self.finish else "unknown"

    def describe(self, length: int) -> str:
        """For Claude: its name, and that many characters of its final arguments."""
        arguments = self.use["input"] if self.edited is None else self.edited
        return f"{self.use['name']} {shorten(dumps(arguments), length)}"

    def advance(self, event: CallEvent) -> None:
        match event:
            case CallProposed():
                self.proposal = event
            case CallWaiting():
                self.waiting = event
                self.decision = None
                self.waiting_since = self.waiting_since or event.at
            case CallEdited():
                self.draft = event.arguments
            case CallDecided():
                self.decision = event
                self.waiting = None
            case CallStarted():
                self.start = event
            case TaskStarted():
                self.task = TaskHandle(event.task_id, event.session)
            case CallFinished():
                self.finish = event
                self.waiting = None


def value_id(call_id: str) -> str:
    """Where the journal keeps what a program gets of a result, if that is not the text that Claude gets."""
    return f"{call_id}#value"
