"""A conversation that is kept in memory only."""

from collections.abc import Callable

from turnstile.base.wire import text_of
from turnstile.core.events import CallFinished, Event


class UnsavedJournal:
    """The Journal port for --no-session-persistence. `earlier` has the results of the conversation that it copies."""

    def __init__(self, id: str, earlier: Callable[[str], str | None]) -> None:
        self.id = id
        self._earlier = earlier
        self._results: dict[str, str] = {}

    def append(self, event: Event, *, durable: bool = False) -> None:
        if isinstance(event, CallFinished):
            self._results.setdefault(event.call_id, text_of(event.content))

    def store_result(self, call_id: str, text: str) -> None:
        self._results[call_id] = text

    def result(self, call_id: str) -> str | None:
        return self._results[call_id] if call_id in self._results else self._earlier(call_id)

    async def flush(self) -> None:
        return None

    def close(self) -> None:
        return None
