"""Whether a call runs, asks or is refused."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from turnstile.base.wire import Json, dumps, shorten
from turnstile.core.choices import Mode
from turnstile.core.gate import conditions, patterns
from turnstile.core.gate.own_files import OwnFiles

if TYPE_CHECKING:  # The settings hold rules, and load before the first frame.
    from turnstile.core.events import Decider
    from turnstile.core.tools.tool import Tool

Action = Literal["allow", "ask", "deny"]

TRUSTED_READ = "trusted read"
LOOSER_THAN: dict[Mode, tuple[Mode, ...]] = {
    "allow-all": (),
    "default": ("allow-all",),
    "ask-all": ("allow-all", "default"),
    "read-only": ("allow-all", "default"),
}


@dataclass(frozen=True)
class Rule:
    """What to do with the calls to some tools, from a file or a flag."""

    tool: str
    action: Action
    when: str | None = None
    source: str = ""
    """The file or flag that it came from."""
    guarded: bool = False
    """It allows only calls to which the guard has no objection."""
    spared: tuple[str, ...] = ()
    """The names of tools that it does not cover. Only a rule that stands for a server's `tools` has any."""

    def __str__(self) -> str:
        spared = f" but for {', '.join(self.spared)}" if self.spared else ""
        return f"{self.action} {self.tool}{spared}{_terms(self.when, self.guarded)}"

    def covers(self, tool: Tool) -> bool:
        if tool.name in self.spared:
            return False
        return patterns.covers(self.tool, tool.server, tool.name, strictly=self.action == "allow")

    def verdict(self, tool: Tool, arguments: Json) -> Verdict | None:
        """None if it does not apply. An undecidable condition holds a call back, and never lets one through."""
        if not self.covers(tool):
            return None
        why = f"rule: {self}"
        try:
            applies = not self.when or conditions.evaluate(self.when, arguments, tool.schema)
        except conditions.Undecidable as cause:
            applies = self.action != "allow"
            why += f", which applies because its condition could not be evaluated: {cause}"
        return Verdict(self.action, "rule", why) if applies else None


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
        return f"allow {self.server}.{self.tool}{exact}{_terms(self.when, self.guarded)}"

    def matches(self, arguments: Json) -> bool:
        # Compared as text, because Python takes True for 1.
        if self.arguments is not None and dumps(self.arguments, sort_keys=True) != dumps(arguments, sort_keys=True):
            return False
        return not self.when or conditions.holds(self.when, arguments, self.definition.get("schema")) is True


class Grants(Protocol):
    """Where the person's grants are kept."""

    def list(self, conversation: str) -> Sequence[Grant]:
        """Those for this conversation and those for good, oldest first, as saved right now by any instance."""

    def add(self, grant: Grant) -> None: ...

    def revoke(self, grant: Grant) -> None: ...


@dataclass(frozen=True)
class Verdict:
    """What becomes of a call, and on whose word."""

    action: Action
    by: Decider
    why: str
    grantable: bool = False
    lapsed: Json | None = None


@dataclass(frozen=True, kw_only=True)
class MachinePolicy:
    """What one file in the system's config folder lays down for every user."""

    source: str
    mode: Mode
    """The loosest that may be used."""
    rules: tuple[Rule, ...]
    limits: dict[str, float]
    servers: dict[str, str] | None
    """The only ones allowed, each with its command or address. None if any is."""

    def capped(self, mode: Mode) -> Mode:
        return self.mode if mode in LOOSER_THAN[self.mode] else mode

    @property
    def terms(self) -> list[str]:
        """In words, all but the rules."""
        terms = [] if self.mode == "allow-all" else [f"no mode looser than {self.mode}"]
        terms += (f"limits.{name} at most {most:,.15g}" for name, most in self.limits.items())
        if self.servers is not None:
            listed = ", ".join(f"{name} ({address})" for name, address in self.servers.items())
            terms.append(f"only these servers: {listed or 'none'}")
        return terms


@dataclass
class Policy:
    """Weighs the mode, the rules and the grants. Whatever holds a call back beats whatever lets it through."""

    mode: Mode
    rules: Sequence[Rule]
    grants: Grants
    machine: Sequence[MachinePolicy] = ()
    own_files: OwnFiles = field(default_factory=OwnFiles)

    @property
    def machine_rules(self) -> list[Rule]:
        """Apart from `rules`, so that a job neither saves nor lifts them."""
        return [rule for policy in self.machine for rule in policy.rules]

    @property
    def all_rules(self) -> list[Rule]:
        return [*self.machine_rules, *self.rules]

    def capped(self, mode: Mode) -> Mode:
        """The nearest to it that the machine allows."""
        for policy in self.machine:
            mode = policy.capped(mode)
        return mode

    def refusal(self, tool: Tool, arguments: Json) -> Verdict | None:
        if verdict := self._ruled("deny", tool, arguments):
            return verdict
        if self._is_in("read-only") and not tool.harmless:
            return Verdict("deny", "mode", "read-only mode")
        return None

    def judge(self, tool: Tool, arguments: Json, conversation: str, objection: str = "not examined") -> Verdict:
        """`objection` is the guard's, and empty if it has none."""
        if verdict := self.refusal(tool, arguments) or self._ruled("ask", tool, arguments):
            return verdict
        if path := self.own_files.named_by(tool, arguments):
            return Verdict("ask", "rule", f"names Turnstile's own config or state: {shorten(path, 200)}")
        if self._is_in("ask-all"):
            return Verdict("ask", "mode", "ask-all mode")
        why = _risk(tool)
        for rule in self.rules:
            if rule.action == "allow" and (verdict := rule.verdict(tool, arguments)):
                if not (rule.guarded and objection):
                    return verdict
                why = f"guard: {objection}"
        if tool.harmless:
            return Verdict("allow", "mode", TRUSTED_READ)
        lapsed = None
        for grant in self.grants.list(conversation):
            if (grant.server, grant.tool) != (tool.server, tool.name) or not grant.matches(arguments):
                continue
            if not tool.is_defined_as(grant.definition):
                lapsed = grant.definition
            elif grant.guarded and objection:
                why = f"guard: {objection}"
            else:
                return Verdict("allow", "grant", f"grant: {grant}")
        if self.capped(self.mode) == "allow-all":
            return Verdict("allow", "mode", "allow-all mode")
        return Verdict("ask", "mode", why, grantable=True, lapsed=lapsed)

    def _is_in(self, mode: Mode) -> bool:
        """Neither of read-only and ask-all includes the other, so the machine's holds beside the person's."""
        return self.mode == mode or any(policy.mode == mode for policy in self.machine)

    def _ruled(self, action: Action, tool: Tool, arguments: Json) -> Verdict | None:
        verdicts = (rule.verdict(tool, arguments) for rule in self.all_rules if rule.action == action)
        return next(filter(None, verdicts), None)


def _terms(when: str | None, guarded: bool) -> str:
    return (f" when {when}" if when else "") + (" (guarded)" if guarded else "")


def _risk(tool: Tool) -> str:
    if tool.read_only:
        return "reaches the open world"
    if tool.claims_read_only:
        return "server not trusted"
    return "changes data" if tool.hints.get("readOnlyHint") is False else "may change data"
