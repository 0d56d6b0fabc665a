"""What the tools for programs need from outside the core."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from turnstile.core.options import ProgramLimits


@dataclass(frozen=True)
class ProgramAsk:
    """A program awaits `call`, `stored` or `save`. The arguments are whatever it gave."""

    function: str
    arguments: tuple[object, ...]


class ProgramFault(Exception):
    """Ends a program, which cannot catch it. The message is for Claude."""


@dataclass(frozen=True, kw_only=True)
class Program:
    """Code to run, with the way to answer what it awaits."""

    code: str
    started: float
    """The time at which its clock stands."""
    limits: ProgramLimits
    answer: Callable[[list[ProgramAsk]], Awaitable[list[object] | None]]
    """Takes all that it awaits at one time, and gives a value or an exception for each. None stops it for now."""


@dataclass(frozen=True, kw_only=True)
class ProgramEnd:
    """What a program printed, and why it failed if it did."""

    printed: str
    fault: str = ""


@dataclass(frozen=True, kw_only=True)
class Destination:
    """Where a file would be saved."""

    path: str
    """Absolute, with links followed."""
    replaces: str = ""
    """The size and time of the file that is there, if there is one."""


class Programs(Protocol):
    """The way to the interpreter, and to the files that programs save."""

    async def run(self, program: Program) -> ProgramEnd | None:
        """Runs it from its start; None if `answer` stopped it. Given the same answers, it asks the same again."""

    def destination(self, path: str) -> Destination: ...

    def present_text(self, path: str) -> str | None:
        """That of the file which is there. None if there is none, or if it is too large or no text."""

    def save(self, destination: Destination, text: str) -> str:
        """Returns a sentence on what was saved. It fails, with TurnstileError, if what is there has changed."""
