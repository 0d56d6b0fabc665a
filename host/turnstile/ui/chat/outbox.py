"""What the person has sent and the chat has not dealt with yet. It fills from the first frame on."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from turnstile.ui.chat.activity import Activity
from turnstile.ui.prompt.draft import Draft

SHOWN_AFTER_SECONDS = 0.1


class Outbox:
    """Holds drafts in the order of sending, until they are dealt with or taken back."""

    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self._drafts: deque[Draft] = deque()
        self._filled = asyncio.Event()
        self._handling: asyncio.Future[None] | None = None

    @property
    def empty(self) -> bool:
        return not self._drafts

    def put(self, draft: Draft) -> None:
        self._drafts.append(draft)
        self._filled.set()
        self._activity.set_timer(SHOWN_AFTER_SECONDS, self._show)

    def take_back(self) -> list[Draft]:
        """Gives up the one in hand, and returns it with all that wait behind it."""
        drafts = list(self._drafts)
        self._drafts.clear()
        if self._handling and self._handling is not asyncio.current_task():
            self._handling.cancel()
        self._show()
        return drafts

    async def serve(self, handle: Callable[[Draft], Awaitable[None]]) -> None:
        """Hands the drafts over one at a time, in order, for ever."""

        async def first() -> None:
            if self._drafts:
                await handle(draft := self._drafts[0])
                if self._drafts and self._drafts[0] is draft:
                    self._drafts.popleft()
                self._show()

        while await self._filled.wait():
            while self._drafts:
                async with asyncio.TaskGroup() as group:
                    self._handling = group.create_task(first())
            self._filled.clear()

    def _show(self) -> None:
        self._activity.show_queued("outbox", [draft.typed for draft in self._drafts if not draft.command])
