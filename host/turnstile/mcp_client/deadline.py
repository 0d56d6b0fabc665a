import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from turnstile.base.clock import WorkClock
from turnstile.mcp_client.failures import Overdue

RECHECK_SECONDS = 0.05


@asynccontextmanager
async def deadline(clock: WorkClock, seconds: float, complaint: str) -> AsyncIterator[Callable[[float], None]]:
    """Raises Overdue after `seconds` on a clock that may stand still. Yields the way to allow that long anew."""
    loop, due = asyncio.get_running_loop(), clock.now() + seconds
    timer: asyncio.TimerHandle

    def allow(seconds: float) -> None:
        nonlocal due
        due = clock.now() + seconds

    def check() -> None:
        nonlocal timer
        if (left := due - clock.now()) <= 0:
            timeout.reschedule(loop.time())
        elif left < math.inf:
            timer = loop.call_later(max(left, RECHECK_SECONDS), check)

    timer = loop.call_later(seconds, check)
    try:
        async with asyncio.timeout(None) as timeout:
            yield allow
    except TimeoutError:
        if timeout.expired():
            raise Overdue(complaint) from None
        raise
    finally:
        timer.cancel()
