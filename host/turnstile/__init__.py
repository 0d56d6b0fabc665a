"""Turnstile as a library: see docs/library.md. Each name loads on first use, so the command starts no slower."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnstile.app.flags import Flags as Flags
    from turnstile.app.host import Host as Host
    from turnstile.app.job import Job as Job
    from turnstile.base.errors import TurnstileError as TurnstileError
    from turnstile.config.settings import Settings as Settings
    from turnstile.core import events as events
    from turnstile.core.gate.policy import Rule as Rule
    from turnstile.core.ports import Answer as Answer
    from turnstile.core.ports import ApprovalRequest as ApprovalRequest
    from turnstile.core.ports import Question as Question
    from turnstile.core.ports import Response as Response

_HOMES = {
    "Answer": "core.ports",
    "ApprovalRequest": "core.ports",
    "Flags": "app.flags",
    "Host": "app.host",
    "Job": "app.job",
    "Question": "core.ports",
    "Response": "core.ports",
    "Rule": "core.gate.policy",
    "Settings": "config.settings",
    "TurnstileError": "base.errors",
}

if not TYPE_CHECKING:  # A type checker should refuse a name that is not listed above.
    __all__ = [*_HOMES, "events"]

    def __getattr__(name):
        if name == "events":
            return import_module("turnstile.core.events")
        if name not in _HOMES:
            raise AttributeError(f"module 'turnstile' has no attribute '{name}'")
        return getattr(import_module(f"turnstile.{_HOMES[name]}"), name)
