"""Whether a prompt may spend more, however much of its work runs at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from turnstile.base.clock import WorkClock
from turnstile.core.events import ReplyReceived, RunEnded
from turnstile.core.options import Limits
from turnstile.core.spend import Spend

WORDS = {"turns": "{:,} turns", "usd": "${:g}", "tokens": "{:,} tokens", "seconds": "{:g} seconds"}
SHORTEST_SLEEP = 0.05


class Purse:
    """Dollars and tokens that requests draw on. It lets no more be in flight than what is left could pay for."""

    def __init__(self, *, usd: float, tokens: int | None = None, table: str) -> None:
        """`table` is where the configuration sets them."""
        self.spend = Spend()
        self._usd = usd
        self._tokens = tokens
        self._table = table
        self._in_flight: list[tuple[float, int]] = []
        """The most that each request under way can cost, in dollars and tokens."""
        self._landed = asyncio.Event()

    def exhausted(self) -> RunEnded | None:
        money = _reached(self._table, "usd", self._usd, self.spend.known_cost)
        return money or _reached(self._table, "tokens", self._tokens, self.spend.usage.total())

    @asynccontextmanager
    async def reserve(self, usd: float, tokens: int) -> AsyncIterator[None]:
        """Holds a request back until there is room for its worst case, or until it would be the only one."""
        while self._in_flight and not self._has_room(usd, tokens):
            self._landed.clear()
            await self._landed.wait()
        self._in_flight.append((usd, tokens))
        try:
            yield
        finally:
            self._in_flight.remove((usd, tokens))
            self._landed.set()

    def _has_room(self, usd: float, tokens: int) -> bool:
        usd += self.spend.known_cost + sum(reserved for reserved, _ in self._in_flight)
        tokens += self.spend.usage.total() + sum(reserved for _, reserved in self._in_flight)
        return usd <= self._usd and (self._tokens is None or tokens <= self._tokens)


class Budget:
    """One prompt's spend against the limits. Subagents share all of them but the turns."""

    def __init__(self, limits: Limits, clock: WorkClock, shared: Purse | None = None) -> None:
        """`shared` is one that other prompts draw on too."""
        own = Purse(usd=limits.usd, tokens=limits.tokens, table="limits")
        self.limits = limits
        self.spend = own.spend
        self.stop: RunEnded | None = None
        """The last limit that stopped a part of the work."""
        self._purses = [own, shared] if shared else [own]
        self._clock = clock
        self._start = clock.now()

    def charge(self, reply: ReplyReceived) -> None:
        for purse in self._purses:
            purse.spend.add(reply)

    def exhausted(self, turns: int) -> RunEnded | None:
        """`turns` are those of the agent that asks."""
        stops = [_reached("limits", "turns", self.limits.turns, turns), *map(Purse.exhausted, self._purses)]
        return self._noted(next(filter(None, stops), None)) or self.out_of_time()

    def out_of_time(self) -> RunEnded | None:
        return self._noted(_reached("limits", "seconds", self.limits.seconds, self._seconds()))

    async def deadline(self) -> None:
        """Returns when the time is up. The clock stands still while a person is asked, so one sleep may not do."""
        while self.limits.seconds is not None and not self.out_of_time():
            await asyncio.sleep(max(SHORTEST_SLEEP, self.limits.seconds - self._seconds()))

    @asynccontextmanager
    async def reserve(self, usd: float, tokens: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as reservations:
            for purse in self._purses:
                await reservations.enter_async_context(purse.reserve(usd, tokens))
            yield

    def _seconds(self) -> float:
        return self._clock.now() - self._start

    def _noted(self, stop: RunEnded | None) -> RunEnded | None:
        self.stop = stop or self.stop
        return stop


def _reached(table: str, key: str, limit: float | None, used: float) -> RunEnded | None:
    if limit is None or used < limit:
        return None
    return RunEnded("limit", f"Stopped at the limit of {WORDS[key].format(limit)} ({table}.{key}).", limit=key)
