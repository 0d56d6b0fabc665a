"""What the requests of all sessions do together: slow down on a rate limit, and write a cached prefix only once."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

CALM_SECONDS = 60.0
WARM_UP_SECONDS = 5.0
CACHE_SECONDS = 240.0
"""A little less than the shorter of the cache's lifetimes."""


class Throttle:
    """After a rate limit, every request waits. Half as many as were in flight then go on, and each round of replies
    lets one more through, until a minute has passed with no refusal."""

    def __init__(self) -> None:
        self.replies = 0
        self._in_flight = 0
        self._allowed = math.inf
        self._resume_at = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if time.monotonic() > self._resume_at + CALM_SECONDS:
            self._allowed = math.inf
        async with self._queue:
            while (pause := self._resume_at - time.monotonic()) > 0 or self._in_flight + 1 > self._allowed:
                self._freed.clear()
                await (asyncio.sleep(pause) if pause > 0 else self._freed.wait())
        self._in_flight += 1
        try:
            yield
            self.replies += 1
            self._allowed += 1 / self._allowed
        finally:
            self._in_flight -= 1
            self._freed.set()

    def slow_down(self, seconds: float) -> None:
        now = time.monotonic()
        if now >= self._resume_at:  # Refusals during a pause are of the burst that began it.
            self._allowed = max(1.0, (self._in_flight + 1) / 2)
        self._resume_at = max(self._resume_at, now + seconds)


class WarmUp:
    """A cached prefix can be read only once the reply that wrote it has begun. Requests that start together would
    each pay to write it, so the first goes ahead."""

    def __init__(self) -> None:
        self._written: dict[int, tuple[asyncio.Event, float]] = {}

    async def wait(self, prefix: int, started: asyncio.Event) -> None:
        """`started` is to be set when this request's reply begins, or fails to."""
        now = time.monotonic()
        self._written = {known: entry for known, entry in self._written.items() if now - entry[1] < CACHE_SECONDS}
        first, _ = self._written.get(prefix, (started, now))
        self._written[prefix] = (first, now)
        if first is not started and not first.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(first.wait(), WARM_UP_SECONDS)
            first.set()
