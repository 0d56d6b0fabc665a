"""Slow, blocking work, kept off the event loop."""

import asyncio
import gc
import importlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# One at a time: two threads in one circular import can each see the other's half-built module.
_importer = ThreadPoolExecutor(1)
_loaded: set[str] = set()


async def in_thread(work: Callable[[], T]) -> T:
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


async def load(*modules: str) -> None:
    """Imports heavy modules while the interface stays live, in the order of asking."""
    if not _loaded.issuperset(modules):
        await asyncio.wrap_future(_importer.submit(_import, modules))


def _import(modules: tuple[str, ...]) -> None:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # The event loop waits this long for the GIL after each system call.
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
        _loaded.update(modules)
    finally:
        gc.freeze()  # Modules are never garbage, and scanning them would stall every full collection.
        gc.enable()
        sys.setswitchinterval(interval)
