"""Servers, their tools and their results, as the host sees them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from turnstile.base.wire import Json, dumps, text_block, text_of

HOST = "turnstile"
"""The server name of the built-in tools."""
READ_RESULT_NAME = "read_result"
RUN_PROGRAM_NAME = "run_program"

Outcome = Literal["done", "failed", "denied", "not_started", "unknown"]
ServerState = Literal["starting", "ready", "retrying", "needs_login", "failed", "off"]


@dataclass(frozen=True)
class Tool:
    """One tool as its server defines it, and how far that server is trusted."""

    server: str
    name: str
    description: str
    schema: Json
    """The input schema as the server wrote it."""
    hints: Json = field(default_factory=dict)
    """The server's annotations, in wire form."""
    trusted: bool = False
    origin: str = ""
    """The server's command or address, with no secret expanded."""
    from_host: bool = False
    """Made by Turnstile, such as the tool that reads a server's resources."""
    setup: dict[str, str] = field(default_factory=dict)
    """What its server was started with, expanded but less its secrets. An answer is tied to this; a grant is not."""
    only_for_programs: bool = False
    first_origin: str = field(default="", repr=False, compare=False)
    """The origin as grants in format 1 have it, where a secret in the command or address counted too."""
    output_schema: Json = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.server}.{self.name}"

    @property
    def claims_read_only(self) -> bool:
        return self.hints.get("readOnlyHint") is True

    @property
    def read_only(self) -> bool:
        return self.trusted and self.claims_read_only

    @property
    def open_world(self) -> bool:
        """Like `destructive`, it holds unless the server says otherwise."""
        return self.hints.get("openWorldHint") is not False

    @property
    def destructive(self) -> bool:
        return not self.claims_read_only and self.hints.get("destructiveHint") is not False

    @property
    def harmless(self) -> bool:
        """A read that reaches the open world can carry data out, so it is not harmless."""
        return self.read_only and not self.open_world

    @property
    def definition(self) -> Json:
        """All that a grant is tied to."""
        return {"origin": self.origin, "description": self.description, "hints": self.hints, "schema": self.schema}

    def is_defined_as(self, granted: Json) -> bool:
        return granted in (self.definition, self.definition | {"origin": self.first_origin})

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(dumps(self.definition, sort_keys=True).encode()).hexdigest()


def host_tool(name: str, description: str, *, required: list[str], read_only: bool = True, **properties: Json) -> Tool:
    """The definition of a built-in tool."""
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    hints = {"readOnlyHint": read_only, "openWorldHint": False}
    return Tool(HOST, name, description, schema, hints, trusted=True, origin="built in", from_host=True)


class Route(NamedTuple):
    """Where a name that Claude calls leads. Events hold it as a list."""

    server: str
    tool: str
    fingerprint: str = ""

    @staticmethod
    def of(name: str, routes: Routes) -> Route:
        """A name that leads nowhere has no server."""
        return routes.get(name) or Route(server="", tool=name)


Routes = dict[str, Route]


def read_routes(saved: dict[str, list[str]]) -> Routes:
    return {name: Route(*route) for name, route in saved.items()}


@dataclass(frozen=True)
class Converted:
    """A tool in a form that the Messages API accepts."""

    description: str
    input_schema: Json
    restore: Callable[[Json], Json]
    """Maps Claude's input back to arguments for the original schema. Never raises, never changes its argument."""
    strict_cost: int | None = None
    """Its union parameters, if the schema qualifies for `strict` as it stands."""


@dataclass(frozen=True)
class Result:
    """What came of a call."""

    content: list[Json]
    """Text, image and document blocks that the API accepts: at least one, and only text unless the call is done."""
    outcome: Outcome = "done"
    structured: object = None
    """The server's `structuredContent`, if it sent any."""
    plain: str | None = None
    """If the server sent nothing but text: that text, without the labels and notes that Claude gets."""

    @classmethod
    def of(cls, text: str, outcome: Outcome = "done") -> Result:
        return cls([text_block(text)], outcome)

    def for_programs(self) -> str:
        if self.structured is not None:
            return dumps(self.structured)
        return text_of(self.content) if self.plain is None else self.plain


@dataclass(frozen=True)
class TaskHandle:
    """The id by which a server that answered a call with a task can be asked for its result."""

    id: str
    session: str = ""
    """The HTTP session that it began in, for a server that has those."""


@dataclass(frozen=True)
class ServerInfo:
    """One server's state and all that it offers, at one moment."""

    name: str
    state: ServerState
    origin: str = ""
    error: str = ""
    """The last failure, with the way out."""
    warning: str = ""
    """What may keep it from working although it runs, with the way out."""
    confinement: str = ""
    """What its sandbox lets it read, write and reach. Empty if it has none."""
    protocol: str = ""
    latency: float | None = None
    instructions: str = ""
    tools: tuple[Tool, ...] = ()
    """What may be called. A server that is reconnecting keeps its last list."""
    disabled_tools: tuple[Tool, ...] = ()
    malformed: dict[str, str] = field(default_factory=dict)
    """Tools that the server listed in an unusable form, each with the reason."""
    resources: tuple[Json, ...] = ()
    templates: tuple[Json, ...] = ()
    prompts: tuple[Json, ...] = ()
    """Resources, templates and prompts are in MCP's wire form."""
    skills: tuple[Json, ...] = ()
    """Each with its name, description, frontmatter and the paths of its files."""

    @property
    def why_not_running(self) -> str:
        """Empty if it is ready."""
        if self.state == "ready":
            return ""
        return f"The server {self.name} is not running: {self.error or 'it is switched off.'}"

    @property
    def tool_count(self) -> int:
        """Its own, without the one that Turnstile adds to read its resources."""
        return sum(not tool.from_host for tool in self.tools)
