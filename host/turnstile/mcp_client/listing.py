"""One of a server's lists: fetched page by page, and kept up to date."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from turnstile.base.wire import Json
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError

MAX_PAGES = 1000
MAX_ITEMS = 50_000
SHORTEST_PAUSE, LONGEST_PAUSE = 0.1, 60.0
UNCACHEABLE_SECONDS = 1.0
"""How long a list with a `ttlMs` of 0 serves all the same, so that one use does not fetch it several times."""


class Listing:
    """The latest entries of one list, and whether they still hold."""

    def __init__(
        self,
        key: str,
        fetch_page: Callable[[str | None], Awaitable[Json]],
        changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        self._key = key
        self._fetch_page = fetch_page
        self._changed = changed
        self._log = log
        self._fetching = asyncio.Lock()
        self._expires_at = math.inf
        self.items: list[object] = []
        self.latency: float | None = None
        self.stale = asyncio.Event()
        self.stale.set()
        self.announces_changes = False

    @property
    def current(self) -> bool:
        return not (self.stale.is_set() or self._fetching.locked())

    def check_expiry(self) -> None:
        """A `ttlMs` is no reason to poll, so it is looked at only when the list is about to be used."""
        if time.monotonic() > self._expires_at:
            self.stale.set()

    async def fetch(self) -> None:
        """Does nothing but wait if another has just fetched it."""
        async with self._fetching:
            if not self.stale.is_set():
                return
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
        cursors: list[str | None] = [None]
        lifetime = math.inf
        while len(cursors) <= MAX_PAGES and len(items) < MAX_ITEMS:
            page = await self._page(cursors[-1])
            found = entries if isinstance(entries := page.get(self._key), list) else []
            if cursors[-1] == "" and found and found == items[: len(found)]:
                break
            items += found
            lifetime = min(lifetime, self._lifetime(page))
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str) or cursor in cursors:
                break
            cursors.append(cursor)
        else:
            self._log(f"Its list of {self._key} does not end, so only the first {len(items)} are used.")
        self._expires_at = time.monotonic() + lifetime
        return items

    async def _page(self, cursor: str | None) -> Json:
        """An empty cursor is a cursor. A server that meant "no more" by it refuses it, or starts over."""
        started = time.monotonic()
        try:
            page = await self._fetch_page(cursor)
        except ServerError as error:
            if cursor != "" or isinstance(error, NoAnswer | NotSent):
                raise
            return {}
        self.latency = time.monotonic() - started
        return page

    def _lifetime(self, page: Json) -> float:
        milliseconds = page.get("ttlMs")
        if not isinstance(milliseconds, int | float):
            return math.inf
        if milliseconds > 0:
            return min(milliseconds, 1e12) / 1000
        # SDKs fill in 0 for a server that gave it no thought. Its announcements say more.
        return math.inf if self.announces_changes else UNCACHEABLE_SECONDS
