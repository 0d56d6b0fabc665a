"""Runs a command on an event loop. A signal cancels it, so that it can close its servers."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


_handlers: dict[int, Callable[[], object]] = {}


@contextmanager
def on_interrupt(handler: Callable[[], object]) -> Iterator[None]:
    """For a while, Ctrl+C does this in place of cancelling the command."""
    before = _handlers[signal.SIGINT]
    _on_signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        _on_signal(signal.SIGINT, before)


def _on_signal(number: int, handler: Callable[[], object]) -> None:
    loop = asyncio.get_running_loop()
    _handlers[number] = handler
    if sys.platform == "win32":
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(handler))
    else:
        loop.add_signal_handler(number, handler)


def run_until_signalled(command: Coroutine[Any, Any, int]) -> int:
    async def supervise() -> int:
        task, received = asyncio.create_task(command), list[int]()

        def stop(number: int) -> None:
            if not received:  # A second cancellation would cut the closing short and leave servers behind.
                task.cancel()
            received.append(number)

        for number in STOPPING:
            _on_signal(number, partial(stop, number))
        try:
            return await task
        except asyncio.CancelledError:
            return 128 + (received[0] if received else signal.SIGINT)

    # Unlike `asyncio.run`, this does not wait for threads that are still importing or hanging.
    with closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(supervise())
