"""Tunes how this process loads the two SDKs, which is most of what a short command does."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from turnstile.base import background

SDK_PACKAGES = ("anthropic", "mcp", "mcp_types")


def load_in_full() -> None:
    """For the chat, which loads everything while the person types, so that no later keystroke has to wait."""
    background.while_importing = _quick_imports


def load_on_demand() -> None:
    """For the other commands. The SDKs define thousands of types, and a job uses a few dozen."""
    background.while_importing = _quick_imports_of_unbuilt_models
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(_is_inside_an_sdk)
        sys.set_lazy_imports("all")


def _is_inside_an_sdk(importer: str | None, *_: object) -> bool:
    return (importer or "").partition(".")[0] in SDK_PACKAGES


@contextmanager
def _quick_imports() -> Iterator[None]:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # The event loop waits this long for the GIL after each system call.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Modules are never garbage, and scanning them would stall every full collection.
        gc.enable()
        sys.setswitchinterval(interval)


@contextmanager
def _quick_imports_of_unbuilt_models() -> Iterator[None]:
    with _quick_imports():
        from pydantic import BaseModel

        BaseModel.model_config["defer_build"] = True  # Each model inherits this, and is built when it is first used.
        yield
