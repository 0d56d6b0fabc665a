"""A call on its way through the gate."""

from collections.abc import Callable
from dataclasses import dataclass

from turnstile.base.wire import Json
from turnstile.core.calls import Call
from turnstile.core.gate.evidence import EarlierText, Evidence
from turnstile.core.gate.turn import Turn
from turnstile.core.tools.tool import Tool

Replaced = Callable[[Json], dict[str, EarlierText]]
"""What a call with these arguments would replace, by argument, for a tool that knows."""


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
    replaced: Replaced | None = None
