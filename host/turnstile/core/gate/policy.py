"""Whether a call runs, asks or is refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from turnstile.base.wire import Json, dumps
from turnstile.core.gate import conditions

if TYPE_CHECKING:  # The settings hold rules, and load before the first frame.
    from turnstile.core.events import Decider
    from turnstile.core.tools.tool import Tool

Mode = Literal["ask-all", "default", "read-only", "allow-all"]
Action = Literal["allow", "ask", "deny"]


@dataclass(frozen=True)
class Rule:
    tool: str
    action: Action
    when: str | None = None
    source: str = ""
    """The file or flag that it came from."""
    guarded: bool = False
    """It allows only calls to which the guard has no objection."""

    def __str__(self) -> str:
        return f"{self.action} {self.tool}" + (f" when {self.when}" if self.when else "")

    def covers(self, tool: Tool) -> bool:
        # Allowing "a.*" must not reach into a server that is called "a.b".
        head, dot, _ = self.tool.partition(".")
        if self.action == "allow" and dot and "*" not in head and not self.tool.startswith(f"{tool.server}."):
            return False
        return bool(re.fullmatch(".*".join(map(re.escape, self.tool.split("*"))), tool.id, re.DOTALL))

    def matches(self, tool: Tool, arguments: Json) -> bool:
        if not self.covers(tool):
            return False
        holds = conditions.holds(self.when, arguments) if self.when else True
        return self.action != "allow" if holds is None else holds


@dataclass(frozen=True)
class Grant:
    """An "always" from the person, for one tool as it was defined at the time."""

    server: str
    tool: str
    definition: Json
    conversation: str | None
    """None for good."""
    when: str | None = None
    arguments: Json | None = None
    """Set if it is for this exact call only."""
    guarded: bool = False
    """It allows only calls to which the guard has no objection."""

    def __str__(self) -> str:
        exact = "" if self.arguments is None else f" with exactly {dumps(self.arguments)}"
        return f"allow {self.server}.{self.tool}{exact}" + (f" when {self.when}" if self.when else "")

    def matches(self, arguments: Json) -> bool:
        # Compared as text, because Python takes True for 1.
        if self.arguments is not None and dumps(self.arguments, sort_keys=True) != dumps(arguments, sort_keys=True):
            return False
        return not self.when or conditions.holds(self.when, arguments) is True


class Grants(Protocol):
    def list(self, conversation: str) -> Sequence[Grant]:
        """Those for this conversation and those for good, oldest first, as saved right now by any instance."""

    def add(self, grant: Grant) -> None: ...

    def revoke(self, grant: Grant) -> None: ...


@dataclass(frozen=True)
class Verdict:
    action: Action
    by: Decider
    why: str
    grantable: bool = False
    lapsed: Json | None = None


@dataclass
class Policy:
    mode: Mode
    rules: Sequence[Rule]
    grants: Grants

    def refusal(self, tool: Tool, arguments: Json) -> Verdict | None:
        if verdict := self._ruled("deny", tool, arguments):
            return verdict
        if self.mode == "read-only" and not tool.harmless:
            return Verdict("deny", "mode", "read-only mode")
        return None

    def judge(self, tool: Tool, arguments: Json, conversation: str) -> Verdict:
        if verdict := self.refusal(tool, arguments) or self._ruled("ask", tool, arguments):
            return verdict
        if self.mode == "ask-all":
            return Verdict("ask", "mode", "ask-all mode")
        if verdict := self._ruled("allow", tool, arguments):
            return verdict
        if tool.harmless:
            return Verdict("allow", "mode", "trusted read")
        lapsed = None
        for grant in self.grants.list(conversation):
            if (grant.server, grant.tool) == (tool.server, tool.name) and grant.matches(arguments):
                if grant.definition == tool.definition:
                    return Verdict("allow", "grant", f"grant: {grant}")
                lapsed = grant.definition
        if self.mode == "allow-all":
            return Verdict("allow", "mode", "allow-all mode")
        return Verdict("ask", "mode", _risk(tool), grantable=True, lapsed=lapsed)

    def idle_rules(self, tools: Sequence[Tool]) -> list[Rule]:
        return [rule for rule in self.rules if not any(map(rule.covers, tools))]

    def _ruled(self, action: Action, tool: Tool, arguments: Json) -> Verdict | None:
        rule = next((rule for rule in self.rules if rule.action == action and rule.matches(tool, arguments)), None)
        return Verdict(action, "rule", f"rule: {rule}") if rule else None


def _risk(tool: Tool) -> str:
    if tool.read_only:
        return "reaches the open world"
    if tool.claims_read_only:
        return "server not trusted"
    return "changes data" if tool.hints.get("readOnlyHint") is False else "may change data"
