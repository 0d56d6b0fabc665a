"""Slow, blocking work, kept off the event loop."""

import asyncio
import importlib
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext

ITEMS_BETWEEN_PAUSES = 100
PAUSE_SECONDS = 0.001
"""A key takes many turns of the event loop to be drawn, so work has to pause for longer than one."""

# One at a time: two threads in one circular import can each see the other's half-built module.
_importer = ThreadPoolExecutor(1)
_loaded: set[str] = set()

while_importing: Callable[[], AbstractContextManager[None]] = nullcontext
"""Whoever owns the process may tune the interpreter for the time of a heavy import."""


async def in_thread[T](work: Callable[[], T]) -> T:
    """Unlike `asyncio.to_thread`, work that hangs cannot hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def paced[T](items: Iterable[T]) -> AsyncIterator[T]:
    """For work on the event loop over thousands of items, during which keys must still get through."""
    for number, item in enumerate(items, 1):
        if number % ITEMS_BETWEEN_PAUSES == 0:
            await asyncio.sleep(PAUSE_SECONDS)
        yield item


async def load(*modules: str) -> None:
    """Imports heavy modules while the interface stays live, in the order of asking."""
    if not _loaded.issuperset(modules):
        await asyncio.wrap_future(_importer.submit(_import, modules))


def _import(modules: tuple[str, ...]) -> None:
    with while_importing():
        for module in modules:
            importlib.import_module(module)
    _loaded.update(modules)
