"""A call on its way through the gate."""

from dataclasses import dataclass

from turnstile.base.wire import Json
from turnstile.core.calls import Call
from turnstile.core.gate.evidence import Evidence
from turnstile.core.gate.turn import Turn
from turnstile.core.tools.tool import Tool


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A call whose tool and arguments are known."""

    call: Call
    turn: Turn
    tool: Tool
    arguments: Json
    evidence: Evidence | None = None
    """As things stood when it was proposed. None until it asks, for a call that no guard would stop."""
    changed: str = ""
    obstacle: str = ""
    must_ask: str = ""
