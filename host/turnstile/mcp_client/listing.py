"""One of a server's lists: fetched page by page, and kept up to date."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from turnstile.base.wire import Json
from turnstile.mcp_client.failures import ServerError

MAX_PAGES = 1000
MAX_ITEMS = 50_000
SHORTEST_PAUSE, LONGEST_PAUSE = 0.1, 60.0


class Listing:
    def __init__(
        self,
        key: str,
        fetch_page: Callable[[str | None], Awaitable[Json]],
        changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        self._key, self._fetch_page, self._changed, self._log = key, fetch_page, changed, log
        self._fetching = asyncio.Lock()
        self.items: list[object] = []
        self.latency: float | None = None
        self.stale = asyncio.Event()

    @property
    def current(self) -> bool:
        return not (self.stale.is_set() or self._fetching.locked())

    async def fetch(self) -> None:
        async with self._fetching:
            self.stale.clear()
            try:
                items = await self._all_pages()
            except asyncio.CancelledError:
                self.stale.set()
                raise
            if items != self.items:
                self.items = items
                self._changed()

    async def refresh(self) -> None:
        """A failure leaves the list as it was."""
        try:
            await self.fetch()
        except ServerError as error:
            self._log(f"Its {self._key} could not be listed. {error}")

    async def follow(self) -> None:
        """A server that announces a change on every listing is asked ever more rarely."""
        pause = SHORTEST_PAUSE
        while await self.stale.wait():
            await self.refresh()
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE) if self.stale.is_set() else SHORTEST_PAUSE

    async def _all_pages(self) -> list[object]:
        items: list[object] = []
        cursor, seen = None, set[str]()
        while len(seen) < MAX_PAGES and len(items) < MAX_ITEMS:
            started = time.monotonic()
            page = await self._fetch_page(cursor)
            self.latency = time.monotonic() - started
            items += found if isinstance(found := page.get(self._key), list) else []
            if not isinstance(cursor := page.get("nextCursor"), str) or not cursor or cursor in seen:
                return items
            seen.add(cursor)
        self._log(f"Its list of {self._key} does not end, so only the first {len(items)} are used.")
        return items
