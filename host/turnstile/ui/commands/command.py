"""What a slash command is."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from turnstile.ui.prompt.history import matches
from turnstile.ui.prompt.menu import Suggestion

Complete = Callable[[int, str], Awaitable[list[Suggestion]]]
"""Gets the arguments as typed so far, and where in the prompt they start."""


@dataclass(frozen=True)
class Command:
    """A line of the palette and the help, and what it runs."""

    name: str
    summary: str
    run: Callable[..., Awaitable[object] | None]
    """Gets what was typed after the name, if it has `arguments`. A TurnstileError is shown, and the draft kept."""
    arguments: str = ""
    """For the reader. Those that may be left out stand in brackets."""
    complete: Complete | None = None

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.arguments}".strip()

    @property
    def needs_argument(self) -> bool:
        return any(not word.startswith("[") for word in self.arguments.split())


def one_of(values: Iterable[str]) -> Complete:
    async def complete(start: int, typed: str) -> list[Suggestion]:
        return suggestions(values, start, typed)

    return complete


def suggestions(values: Iterable[str], start: int, typed: str) -> list[Suggestion]:
    """None until something is typed, so that Enter after the bare command opens its picker."""
    fitting = sorted((value for value in values if typed and matches(typed, value)), key=lambda value: value != typed)
    return [Suggestion(start, value, value, sends=True) for value in fitting]
