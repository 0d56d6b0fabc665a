"""What is known about a call's arguments, for the person and the guard to judge it by."""

from dataclasses import dataclass, field
from typing import Literal

from turnstile.base.wire import Json

Origin = Literal["person", "field", "text", "claude", "hidden"]
"""The last marks a value that Claude has only as a placeholder, in a call that would take it elsewhere."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where one value came from. An argument has several if it is a list, or prose with addresses in it.

    Its strings hold outside text. Its fields are a stored format.
    """

    argument: str
    """The top-level argument that holds the value."""
    value: str = ""
    """The value, if it is only a part of the argument."""
    origin: Origin
    note: str
    """In a few words, such as "from loans.search_applications" or "copied from the text of DOC-000077-1"."""
    warning: bool = False
    record: str = ""
    """The name of the record that the value identifies."""
    copied: str = ""
    """The stretch of the argument that outside text has too."""
    named_by: dict[str, str] = field(default_factory=dict, compare=False)
    """The argument of another call that the note quotes, so that it can be masked as such."""
    call_id: str | None = None
    """The call in whose result, or on whose card, it was found."""
    prompt: int | None = None
    """The prompt in which, or in whose attachments, it was found. The conversation's first is 0."""

    def __str__(self) -> str:
        note = f"{self.value}: {self.note}" if self.value else self.note
        if self.record:
            note = f"{self.record} · {note}"
        return f"! {note}" if self.warning else note


@dataclass(frozen=True, kw_only=True)
class EarlierText:
    """What an argument would replace, as far as the conversation knows."""

    text: str
    note: str
    """What it is, such as "what files.read_file returned", with any reason to doubt that it is whole or current."""
    call_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the conversation so far says about one call."""

    sources: tuple[Source, ...] = ()
    objection: str = ""
    """Why a guarded rule or grant would ask about this call. Empty if it would run it."""
    earlier: dict[str, EarlierText] = field(default_factory=dict)
    """By argument."""

    @property
    def warns(self) -> bool:
        return any(source.warning for source in self.sources)

    def sources_as_json(self) -> list[Json]:
        """`Source(**fields)` reads one back."""
        return [dict(vars(source)) for source in self.sources]
