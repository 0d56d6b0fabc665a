"""What the loop needs from the world outside it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.core.events import Emit, Event, ReplyReceived
from turnstile.core.gate.evidence import Evidence
from turnstile.core.gate.policy import Grant
from turnstile.core.tools.tool import Result, ServerInfo, TaskHandle, Tool

Fault = Literal["too_long", "too_big", "thinking", "media", "tool", "feature", "other"]
Proposer = Literal["claude", "subagent", "program", "person"]
OnProgress = Callable[[float, float | None, str | None], None]
OnTask = Callable[[TaskHandle], None]


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What the core needs to know of a model: its window, and whether it has each feature."""

    window: int
    deferral: bool
    strict: bool
    priced: bool


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the model is asked, before the adapter encodes it."""

    model: str
    effort: str
    max_tokens: int
    system: list[str]
    tools: list[Json]
    messages: list[Json]
    """Messages and the tool list are never changed in place, so their encoding can be kept."""
    container: str | None = None
    text_only: bool = False


class RequestRefused(TurnstileError):
    """The API will not take the request as it is. After a `feature` fault, `describe` has a new answer."""

    def __init__(self, fault: Fault, message: str, tool_name: str = "") -> None:
        super().__init__(message)
        self.fault = fault
        self.tool_name = tool_name


class ModelUnavailable(TurnstileError):
    """The model is unknown at the endpoint, or stays overloaded or down. Another may do."""


class Model(Protocol):
    """The way to Claude."""

    async def describe(self, name: str) -> ModelInfo: ...

    def cost(self, name: str, usage: Json) -> float | None:
        """In dollars, or None if the model has no known price."""

    async def reply(self, request: Request, emit: Emit) -> ReplyReceived:
        """Emits the stream and any broken attempts, but not the reply that it returns."""


class Servers(Protocol):
    """The way to the MCP servers."""

    def infos(self) -> list[ServerInfo]:
        """Sorted by name. A server's `tools` stays the same object until its list changes."""

    async def settle(self, seconds: float | None = None) -> None:
        """Returns when no server is on its first start, or after `seconds`. Expired lists are fetched anew."""

    async def read_skill_file(self, server: str, name: str, path: str) -> bytes:
        """One that the skill lists, checked against that list. A failure raises TurnstileError."""

    async def call(self, tool: Tool, arguments: Json, on_progress: OnProgress, on_task: OnTask | None = None) -> Result:
        """Sends the call at most once. Every failure is a result; only cancellation raises.

        If the server answers with a task, `on_task` gets its handle, and cancelling the call leaves the task running.
        """

    async def rejoin(self, server: str, tool: str, task: TaskHandle, on_progress: OnProgress) -> Result:
        """Waits for the result of a task that an earlier run began."""

    def cancel_task(self, server: str, task: TaskHandle) -> None: ...


@dataclass(frozen=True, kw_only=True)
class ApprovalRequest:
    """A call that needs the person's answer."""

    conversation: str = ""
    call_id: str
    tool: Tool
    arguments: Json
    why: str
    grantable: bool = False
    """False if an `ask` rule or the mode would ask again whatever is granted."""
    lapsed: Json | None = None
    """The tool's definition when it was granted, if that grant has lapsed."""
    proposer: Proposer = "claude"
    changed: str = ""
    """What differs from when the call was last shown. An answer to that showing does not cover this."""
    obstacle: str = ""
    """Why it cannot be sent now. It can be denied, but allowing it leaves it waiting."""
    draft: Json | None = None
    """An edit from an earlier showing that was not allowed yet."""
    save_draft: Callable[[Json], None] = lambda _: None
    refusal: Callable[[Json], str] = lambda _: ""
    """Why the policy would refuse the call with other arguments; empty if it would not."""
    evidence: Evidence = field(default_factory=Evidence)
    examine: Callable[[Json], Evidence] = lambda _: Evidence()
    """The evidence on the call with edited arguments."""


@dataclass(frozen=True)
class Answer:
    """The person's answer to one call."""

    allowed: bool
    reason: str = ""
    edited: Json | None = None
    grants: tuple[Grant, ...] = ()


class Approve(Protocol):
    """The way to the person, for calls that ask."""

    async def __call__(self, request: ApprovalRequest, /) -> Answer | None:
        """Awaited for all waiting calls of a turn at once. None leaves the call waiting for a later run."""


@dataclass(frozen=True)
class Question:
    """A server asks the person to fill in a form (`schema`) or to open an address (`url`)."""

    server: str
    message: str
    schema: Json | None = None
    url: str | None = None


@dataclass(frozen=True)
class Response:
    """The person's answer to a server's question."""

    action: Literal["accept", "decline", "cancel"]
    content: Json = field(default_factory=dict)


class Elicit(Protocol):
    """The way to the person, for a server's questions."""

    async def __call__(self, question: Question, /) -> Response:
        """Accepting a `url` means that it was opened for the person."""


class Journal(Protocol):
    """One conversation's record, held by its only writer. A failure raises TurnstileError."""

    @property
    def id(self) -> str: ...

    def append(self, event: Event, *, durable: bool = False) -> None:
        """Never waits for another writer. It survives a kill after `flush`, and if `durable` a power cut too."""

    async def flush(self) -> None:
        """Returns when all that was appended or stored is saved, which as a rule it already is."""

    def store_result(self, call_id: str, text: str) -> None: ...

    def result(self, call_id: str) -> str | None:
        """A finished call's whole text: the stored one if there is one, else that of its CallFinished."""
