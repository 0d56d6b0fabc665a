"""The connection to the model, made in the background."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from turnstile.app import demo
from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.claude.connecting import connect
from turnstile.config.settings import Settings
from turnstile.mcp_client.openings import SDK_MODULES

if TYPE_CHECKING:
    from turnstile.claude.api import Api

MODEL_MODULES = ("turnstile.claude.api", "turnstile.claude.prices", "genai_prices.data", "jsonschema")


class Endpoint:
    """Builds the API client once, for all of a host's jobs."""

    def __init__(self, settings: Callable[[], Settings]) -> None:
        self._settings = settings
        self.key: str | None = None
        self._api: asyncio.Task[Api] | None = None

    def connect(self) -> asyncio.Task[Api]:
        if self._api and self._api.done() and not self._api.cancelled() and self._api.exception():
            self._api = None  # The person may have signed in since.
        self._api = self._api or asyncio.create_task(self._build())
        return self._api

    async def api(self) -> Api:
        return await asyncio.shield(self.connect())

    def reset(self, key: str | None = None) -> None:
        """The next request connects afresh, with `key` in place of the usual credentials."""
        self.key = key
        self._api = None

    async def close(self) -> None:
        if self._api:
            self._api.cancel()
            with suppress(asyncio.CancelledError, TurnstileError):
                await (await self._api).aclose()

    async def _build(self) -> Api:
        # The servers' SDK comes first, so that they start while the other one loads.
        if any(server.enabled for server in self._settings().servers.values()):
            await background.load(*SDK_MODULES)
        await background.load(*MODEL_MODULES)
        settings = self._settings()
        return await background.in_thread(demo.api) if demo.is_in(settings) else await connect(settings.model, self.key)
