"""Hands each progress message to its call. The SDK would stop at a call's first answer, which for a task is early."""

import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from turnstile.core.ports import OnProgress
from turnstile.privacy.secrets import redact


@dataclass(kw_only=True)
class Progress:
    """How far one call has come."""

    token: int
    listener: OnProgress
    keep_alive: Callable[[], None] = lambda: None
    done: float = 0
    total: float | None = None
    task_id: str | None = None
    _task_status: object = None

    def say(self, message: object) -> None:
        self.keep_alive()
        self.listener(self.done, self.total, redact(message) if isinstance(message, str) else None)

    def task_is(self, state: Mapping[str, object]) -> None:
        status = state.get("statusMessage") or str(state.get("status")).replace("_", " ")
        if status != self._task_status:
            self._task_status = status
            self.say(status)


class ProgressRoutes:
    """The calls under way on one server, by their tokens."""

    def __init__(self) -> None:
        self._tokens = itertools.count(1)
        self._open: dict[str, Progress] = {}

    @contextmanager
    def opened(self, listener: OnProgress) -> Iterator[Progress]:
        progress = Progress(token=next(self._tokens), listener=listener)
        self._open[str(progress.token)] = progress
        try:
            yield progress
        finally:
            del self._open[str(progress.token)]

    def deliver(self, params: Mapping[str, object]) -> None:
        if progress := self._open.get(str(params.get("progressToken"))):
            progress.done = _finite(params.get("progress")) or 0
            progress.total = _finite(params.get("total"))
            progress.say(params.get("message"))

    def deliver_task_status(self, state: Mapping[str, object]) -> None:
        for progress in self._open.values():
            if progress.task_id and progress.task_id == state.get("taskId"):
                progress.task_is(state)


def _finite(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) <= sys.float_info.max else None
