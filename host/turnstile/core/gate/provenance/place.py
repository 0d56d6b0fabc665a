"""Where in a conversation something was said."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True, eq=False)
class Place:
    """A prompt, an attachment, a card or a result."""

    label: str
    named_by: dict[str, str] = field(default_factory=dict)
    """The call's argument that the label quotes."""
    call_id: str | None = None
    prompt: int | None = None
    server: str = ""
    tool: str = ""
    parent: str | None = None
    """The subagent or program that made the call."""
    relayed: bool = False
    """It is what a subagent or a program reported, in its own words."""

    def is_like(self, other: "Place") -> bool:
        """Whether a field there says no more than the same field here."""
        return self.tool == other.tool and self.server == other.server and self.parent == other.parent
