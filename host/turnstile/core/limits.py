"""Whether a prompt may spend more, however much of its work runs at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from turnstile.base.clock import WorkClock
from turnstile.core.events import RunEnded
from turnstile.core.options import Limits
from turnstile.core.spend import Spend

WORDS = {"turns": "{:,} turns", "usd": "${:g}", "tokens": "{:,} tokens", "seconds": "{:g} seconds"}
SHORTEST_SLEEP = 0.05


class Budget:
    """One prompt's spend against the limits. Subagents share all of them but the turns."""

    def __init__(self, limits: Limits, clock: WorkClock) -> None:
        self.limits = limits
        self.spend = Spend()
        self.stop: RunEnded | None = None
        """The last limit that stopped a part of the work."""
        self._clock = clock
        self._start = clock.now()
        self._in_flight: list[tuple[float, int]] = []
        """The most that each request under way can cost, in dollars and tokens."""
        self._landed = asyncio.Event()

    def exhausted(self, turns: int) -> RunEnded | None:
        """`turns` are those of the agent that asks."""
        spent = {"turns": turns, "usd": self.spend.known_cost, "tokens": self.spend.usage.total()}
        for key, used in spent.items():
            if stop := self._reached(key, used):
                return stop
        return self.out_of_time()

    def out_of_time(self) -> RunEnded | None:
        return self._reached("seconds", self._seconds())

    async def deadline(self) -> None:
        """Returns when the time is up. The clock stands still while a person is asked, so one sleep may not do."""
        while self.limits.seconds is not None and not self.out_of_time():
            await asyncio.sleep(max(SHORTEST_SLEEP, self.limits.seconds - self._seconds()))

    @asynccontextmanager
    async def reserve(self, usd: float, tokens: int) -> AsyncIterator[None]:
        """Holds a request back until the limits have room for its worst case, or until it would be the only one."""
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
        return usd <= self.limits.usd and (self.limits.tokens is None or tokens <= self.limits.tokens)

    def _seconds(self) -> float:
        return self._clock.now() - self._start

    def _reached(self, key: str, used: float) -> RunEnded | None:
        limit = getattr(self.limits, key)
        if limit is None or used < limit:
            return None
        self.stop = RunEnded("limit", f"Stopped at the limit of {WORDS[key].format(limit)} (limits.{key}).", limit=key)
        return self.stop
