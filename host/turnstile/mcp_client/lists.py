"""All that a server lists, fetched when it connects and again when it changes or expires."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from mcp import Client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import MCPError
from mcp_types import METHOD_NOT_FOUND
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from turnstile.base.wire import Json
from turnstile.mcp_client.answers import LIST_OF
from turnstile.mcp_client.listing import LONGEST_PAUSE, Listing

PATIENCE_SECONDS = 3.0
"""How long anything waits for a list that it can do without."""
SKILLS = "io.modelcontextprotocol/skills"


class Lists:
    """One connection's tools, resources, templates, prompts and skills."""

    def __init__(
        self,
        fetch_page: Callable[[str, str | None], Awaitable[Json]],
        changed: Callable[[], None],
        log: Callable[[str], None],
    ) -> None:
        def listing(method: str) -> Listing:
            return Listing(LIST_OF[method], partial(fetch_page, method), changed, log)

        self._log = log
        self.tools = listing("tools/list")
        self.resources = listing("resources/list")
        self.templates = listing("resources/templates/list")
        self.prompts = listing("prompts/list")
        self.skills = listing("skills/list")
        self._by_kind = {
            "tools": [self.tools],
            "resources": [self.resources, self.templates],
            "prompts": [self.prompts],
        }
        self._followed: list[Listing] = []

    async def start(
        self, client: Client, capabilities: dict[str, Json], group: asyncio.TaskGroup
    ) -> list[asyncio.Task[None]]:
        """Returns once the tools are there, with the tasks that keep the lists fresh until they are cancelled."""
        kinds = [kind for kind in self._by_kind if kind in capabilities] or ["tools"]
        changing = [kind for kind in kinds if capabilities.get(kind, {}).get("listChanged")]
        self._followed = self._of(kinds)
        if SKILLS in capabilities.get("extensions", {}):
            self._followed.append(self.skills)
        for listing in self._of(changing):
            listing.announces_changes = True
        tasks = []
        if changing and client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            listening = asyncio.Event()
            tasks.append(group.create_task(self._listen(client, changing, listening)))
            await _within_patience(listening.wait())
        others = [group.create_task(listing.refresh()) for listing in self._followed if listing is not self.tools]
        if "tools" in capabilities:
            await self.tools.fetch()
        elif "tools" in kinds:
            await self.tools.refresh()
        if others:  # Slow ones join later.
            await asyncio.wait(others, timeout=PATIENCE_SECONDS)
        return [*tasks, *others, *(group.create_task(listing.follow()) for listing in self._followed)]

    async def catch_up(self) -> None:
        """Waits for the tools if they have changed or expired. The other lists follow by themselves."""
        for listing in self._followed:
            listing.check_expiry()
        if not self.tools.current:
            await _within_patience(self.tools.refresh())

    def mark_stale(self, *kinds: str) -> None:
        for listing in self._of(list(kinds)):
            listing.stale.set()

    def _of(self, kinds: list[str]) -> list[Listing]:
        return [listing for kind in kinds for listing in self._by_kind.get(kind, [])]

    async def _listen(self, client: Client, kinds: list[str], listening: asyncio.Event) -> None:
        """A modern server announces changes only while this stream is open. The connection acts on them."""
        pause = 0.5
        while True:
            try:
                async with client.listen(
                    tools_list_changed="tools" in kinds,
                    prompts_list_changed="prompts" in kinds,
                    resources_list_changed="resources" in kinds,
                ) as changes:
                    if listening.is_set():
                        self.mark_stale(*kinds)
                    listening.set()
                    async for _ in changes:
                        pause = 0.5
            except SubscriptionLost:
                pass
            except Exception as error:
                self._log(f"It cannot announce changes: {error}")
                if isinstance(error, MCPError) and error.code == METHOD_NOT_FOUND:
                    return
            finally:
                listening.set()
            pause = min(pause * 2, LONGEST_PAUSE)
            await asyncio.sleep(pause)


async def _within_patience(work: Awaitable[object]) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(work, PATIENCE_SECONDS)
