"""What happens in a conversation. The history that Claude gets, the screen, the JSON stream and the trace are all
read from these events.

Saved events are the stored format: renaming one or its fields needs a migration.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from turnstile.base.wire import Json
from turnstile.core.tools.tool import Outcome

FORMAT = 2
"""The version of the stored format."""

Status = Literal["answered", "failed", "refused", "limit", "waiting", "interrupted", "invalid_output"]
Decider = Literal["person", "direct", "rule", "grant", "mode"]
BY_A_PERSON: tuple[Decider, ...] = ("person", "direct")
"""An answer, and a call that the person made themselves."""
Repair = Literal["thinking", "old_media", "new_media", "all_media", "new_results", "refused_results", "all_results"]

EVENT_TYPES: dict[str, type[Event]] = {}


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened in a conversation. Its `kind` is its class's name in snake case."""

    kind: ClassVar[str]
    saved: ClassVar[bool] = True

    at: float = field(default_factory=time.time)
    parent: str | None = None
    """For an event of a subagent or a program: the id of the call that started it."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        cls.kind = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        EVENT_TYPES[cls.kind] = cls

    def to_json(self) -> Json:
        return {"type": self.kind, **vars(self)}

    @staticmethod
    def from_json(fields: Json) -> Event:
        return EVENT_TYPES[fields.pop("type")](**fields)


Emit = Callable[[Event], None]


@dataclass(frozen=True)
class RunStarted(Event):
    """Work on a prompt began, or was taken up again."""

    model: str
    effort: str
    launch: Json
    """The flags that a later `approve` needs to carry the job on as it was started."""


@dataclass(frozen=True)
class RunEnded(Event):
    """A run is over, with an answer or the reason for none, and with what it spent."""

    status: Status
    text: str = ""
    """The answer, or else a sentence on why there is none."""
    stop_reason: str | None = None
    limit: str | None = None
    """The key in [limits] that was reached."""
    turns: int = 0
    usage: Json = field(default_factory=dict)
    cost: float | None = 0.0
    seconds: float = 0.0
    structured: bool = False
    """The text is JSON that fits the prompt's schema."""

    @property
    def structured_output(self) -> Any:
        return json.loads(self.text) if self.structured else None


@dataclass(frozen=True)
class Forked(Event):
    """The events before this one were copied from another conversation, which paid for them."""

    original: str


@dataclass(frozen=True)
class Noticed(Event):
    """Something that the person should know."""

    text: str
    level: Literal["info", "warning", "error"] = "warning"


@dataclass(frozen=True)
class PromptSent(Event):
    """The person gave Claude a prompt, or Claude gave one to a subagent."""

    text: str
    attachments: list[Json] = field(default_factory=list)
    """Content blocks. One that is data, and no instructions, also has an `origin`, such as "the file a.csv"."""
    pasted: list[str] = field(default_factory=list)
    """The parts of the text that the person did not type."""
    cells: list[Json] = field(default_factory=list)
    """What a batch put into the text from its row: for each cell its `column`, `start` and `end`."""
    schema: Json | None = None
    """The JSON Schema that the answer must fit."""


@dataclass(frozen=True)
class InputStored(Event):
    """Parts of a prompt are too large to send whole."""

    previews: dict[str, str]
    """What Claude gets in their place, by the id under which it can read them."""


@dataclass(frozen=True)
class PromptWithdrawn(Event):
    """The unanswered prompt left the history, because every later request would fail on it too."""


@dataclass(frozen=True)
class PromptAbandoned(Event):
    """A new prompt came while the last had no answer, so that one is no longer an order."""


@dataclass(frozen=True)
class AnswerRejected(Event):
    """The answer is empty or does not fit its prompt's schema, and Claude is asked again."""

    note: str


@dataclass(frozen=True)
class PrefixFixed(Event):
    """The system prompt and the tools with which every later request starts."""

    system: str
    server_notes: str
    tools: list[Json]
    routes: dict[str, list[str]]
    """For each name that Claude sees: the server, the tool and its fingerprint."""
    skills: list[str] = field(default_factory=list)
    """The names of those that the notes describe."""


@dataclass(frozen=True)
class ToolsChanged(Event):
    """Tools or skills came or went, and Claude is told in a note."""

    added: list[Json]
    """Deferred definitions, which leave the cached prefix as it is."""
    routes: dict[str, list[str]]
    gone: list[str]
    """All names that are still defined but can no longer be called."""
    note: str
    skills: list[str] = field(default_factory=list)
    """The names of the new ones, which the note describes."""


@dataclass(frozen=True)
class ToolRefused(Event):
    """The API would not take this tool's definition."""

    server: str
    tool: str
    fingerprint: str
    reason: str


@dataclass(frozen=True)
class ContextCompacted(Event):
    """Older messages were cleared or replaced, to make room."""

    method: Literal["cleared", "summarised", "trimmed"]
    cut: int
    """How many messages were cleared or replaced."""
    tokens_before: int
    opening: str = ""
    """The person's own words from those messages."""
    summary: str = ""
    notes: str = ""
    """Claude's own part of the summary."""


@dataclass(frozen=True)
class HistoryRepaired(Event):
    """Something that the API would not take was left out of the history."""

    repair: Repair


@dataclass(frozen=True)
class HidingSet(Event):
    """From here on, Claude gets placeholders for personal data."""

    options: Json
    """The fields of HidingOptions."""


@dataclass(frozen=True)
class ValuesHidden(Event):
    """Adds to the map between personal values and their placeholders. It holds real values."""

    learned: list[list[str]] = field(default_factory=list)
    """For each value its kind, the value itself and the server that it came from, if any."""
    placeholders: dict[str, str] = field(default_factory=dict)
    sent: Json = field(default_factory=dict)
    """By digest, the form in which Claude has a part of the history; None if it has the part as it is."""
    unread: int = 0
    """How many of the latest prompts and results were not yet searched."""


@dataclass(frozen=True)
class RequestStarted(Event):
    """A try to get a reply began."""

    saved = False
    model: str


@dataclass(frozen=True)
class TextStreamed(Event):
    """A piece of a reply's text or thinking came."""

    saved = False
    text: str
    index: int
    """The place of its block in the reply."""
    thinking: bool = False


@dataclass(frozen=True)
class CallAnnounced(Event):
    """The model began to write a call, whose input may take long."""

    saved = False


@dataclass(frozen=True)
class RequestRetried(Event):
    """A request failed, and is tried again after `delay` seconds."""

    reason: str
    attempt: int
    attempts: int
    delay: float


@dataclass(frozen=True)
class ReplyReceived(Event):
    """Ends each request that was answered at all, and replaces what was streamed of it."""

    model: str
    content: list[Json]
    stop_reason: str | None
    """None if the stream broke or was interrupted."""
    usage: Json
    cost: float | None
    """In dollars; None if the model has no known price."""
    seconds: float
    request_id: str | None = None
    stop_details: Json | None = None
    container: str | None = None
    cache_saving: float = 0.0
    use: Literal["kept", "discarded", "summary"] = "discarded"
    """Only a kept reply joins the history."""


@dataclass(frozen=True)
class CallProposed(Event):
    """A call has reached the gate. This comes again, for the same id, when a waiting call is taken up again."""

    call_id: str
    server: str
    """Empty if Claude named a tool that does not exist."""
    tool: str
    arguments: Json
    read_only: bool = False
    fingerprint: str = ""
    setup: dict[str, str] = field(default_factory=dict)
    """What the server was started with, less its secrets. Format 1 did not save it."""


@dataclass(frozen=True)
class CallWaiting(Event):
    """The person is asked. An answer that they gave before no longer counts."""

    call_id: str
    why: str
    sources: list[Json] = field(default_factory=list)
    """Where its values came from, each as the fields of a Source."""


@dataclass(frozen=True)
class CallEdited(Event):
    """The person changed a waiting call's arguments, and has not allowed it yet."""

    call_id: str
    arguments: Json


@dataclass(frozen=True)
class CallDecided(Event):
    """A call was allowed or denied. The last of several holds, and an unknown tool or invalid input gets none."""

    call_id: str
    allowed: bool
    by: Decider
    who: str
    """The operating-system user, or the rule, grant or mode in words."""
    reason: str = ""
    edited: Json | None = None
    """The final arguments, if they are not the proposed ones."""
    waited: float = 0.0
    sources: list[Json] = field(default_factory=list)
    """Those of the final arguments. A trusted read that ran unasked has none."""


@dataclass(frozen=True)
class CallStarted(Event):
    """The call is about to be sent. From here on it may have taken effect."""

    call_id: str
    read_only: bool
    resumable: bool = False
    """A subagent or a program: all that it does is saved, so a later run starts it again where it stopped."""


@dataclass(frozen=True)
class TaskStarted(Event):
    """The server answered the call with a task, which a later run can ask after."""

    call_id: str
    task_id: str
    session: str = ""


@dataclass(frozen=True)
class CallProgressed(Event):
    """A server told how far a call has come."""

    saved = False
    call_id: str
    done: float
    total: float | None
    message: str | None


@dataclass(frozen=True)
class CallFinished(Event):
    """The call has its one result, whether or not it was sent."""

    call_id: str
    outcome: Outcome
    content: list[Json]
    """What Claude gets."""
    seconds: float = 0.0
    stored: bool = False
    """The content is a preview, and the journal has the whole text."""
    lost_secrets: bool = False
    """The content has the marker for a secret, and Claude is told what that means."""
