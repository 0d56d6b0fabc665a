"""Calls that are proposed together, and the order in which they may run."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from turnstile.core.context.large_results import ResultBudget
from turnstile.core.ports import Proposer
from turnstile.core.tools.tool import Routes, Tool

Passing = asyncio.Future[bool]
"""Ends with whether a call and all those ahead of it have finished."""


class Line:
    """Orders a turn's calls. Reads run together; any other waits for those before it, and holds up the rest."""

    def __init__(self) -> None:
        self._last_alone: list[Passing] = []
        self._together: list[Passing] = []

    def ahead(self, *, alone: bool) -> list[Passing]:
        """What the next call must wait for. Each of those in turn waits for the calls ahead of it."""
        return self._last_alone + self._together if alone else self._last_alone

    def join(self, passing: Passing, *, alone: bool) -> None:
        if alone:
            self._last_alone = [passing]
            self._together = []
        else:
            self._together.append(passing)


@dataclass(frozen=True, kw_only=True)
class Turn:
    """The calls of one reply, or those that a program awaits at once."""

    proposer: Proposer
    routes: Routes
    """The names that the proposer may use."""
    offered: Callable[[Tool], bool] = lambda _: True
    results: ResultBudget
