import time
from collections.abc import Iterator
from contextlib import contextmanager


class WorkClock:
    """A clock that stands still while a person is being waited for."""

    def __init__(self) -> None:
        self._waits = 0
        self._stopped_at = 0.0
        self._waited = 0.0

    def now(self) -> float:
        return (self._stopped_at if self._waits else time.monotonic()) - self._waited

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._waits:
            self._stopped_at = time.monotonic()
        self._waits += 1
        try:
            yield
        finally:
            self._waits -= 1
            if not self._waits:
                self._waited += time.monotonic() - self._stopped_at
