"""Where in a conversation something was said."""

from dataclasses import dataclass

from turnstile.core.gate.provenance.values import name_words

LISTING_WORDS = {"list", "ls", "find", "search", "glob", "status", "tree"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Place:
    """A prompt, an attachment, a card or a result."""

    label: str
    target: str = ""
    """What the call was for. The label may quote it."""
    target_key: str = ""
    call_id: str | None = None
    prompt: int | None = None
    server: str = ""
    tool: str = ""
    parent: str | None = None
    """The subagent or program that made the call."""
    relayed: bool = False
    """It is what a subagent or a program reported, in its own words."""

    @property
    def lists_names(self) -> bool:
        return not LISTING_WORDS.isdisjoint(name_words(self.tool))

    def is_like(self, other: Place) -> bool:
        """Whether a field there says no more than the same field here."""
        return self.tool == other.tool and self.server == other.server and self.parent == other.parent
