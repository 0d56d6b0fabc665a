"""Requests through one of the Anthropic SDK's clients."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import quote

import anthropic
import httpx2

from turnstile.base import network
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json
from turnstile.claude.error_answers import failure_from, quoted
from turnstile.claude.failures import ATTEMPTS, ApiFailure, ProtocolBroken
from turnstile.claude.providers.provider import Provider

LOOKUP_SECONDS = 5.0
ATTEMPTS_AFTER_A_DROP = 3
"""Fewer than usual, since each is billed."""


class Api:
    """Sends a request once, and gives plain JSON or an ApiFailure back."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._client = provider.client
        self.address = network.origin(self._client.base_url)

    @property
    def has_credentials(self) -> bool:
        return not self.provider.needs_key

    def describe_route(self) -> str:
        """The address, and the proxy on the way there."""
        with self._translated(1):
            proxy = network.proxy_for(self._client.base_url)
        return f"{self.address} through {proxy}" if proxy else self.address

    def require_credentials(self) -> None:
        if not self.has_credentials:
            raise UsageError(self.provider.sign_in)

    @asynccontextmanager
    async def stream(self, body: bytes) -> AsyncIterator[tuple[str | None, AsyncIterator[Json]]]:
        """The request id and the events. `post` takes a body that is already encoded; the typed methods would encode
        the whole history again and build an object for each delta."""
        response = await self._send("post", "/v1/messages", stream=True, **self.provider.payload(body))
        try:
            async with aclosing(self._events(response)) as events:
                yield response.headers.get("request-id"), events
        finally:
            await response.aclose()

    async def model(self, name: str) -> Json:
        """What the Models API says, or nothing: many endpoints lack it."""
        with suppress(TurnstileError):
            return await self._look_up(f"/v1/models/{quote(name, safe='')}")
        return {}

    async def model_names(self) -> list[str]:
        """Empty if the endpoint has no list."""
        try:
            page = await self._look_up("/v1/models", limit=1000)
        except ApiFailure as failure:
            if failure.status in (404, 405, 501):
                return []
            raise
        try:
            return [model["id"] for model in page.get("data") or () if model.get("lifecycle") != "retired"]
        except AttributeError, KeyError, TypeError:
            raise ProtocolBroken(f"its list of models is {quoted(page)!r}") from None

    async def aclose(self) -> None:
        await self._client.close()

    async def _look_up(self, path: str, **query: object) -> Json:
        if not self.provider.lists_models:
            return {}
        response = await self._send("get", path, options={"timeout": LOOKUP_SECONDS, "params": query})
        return _parsed(response.text)

    async def _send(self, method: str, path: str, **arguments: Any) -> httpx2.Response:
        self.require_credentials()
        send: Callable[..., Awaitable[httpx2.Response]] = getattr(self._client, method)
        with self._translated(ATTEMPTS):
            if self.provider.renews_token:
                with suppress(anthropic.AuthenticationError):  # The SDK then drops the token and gets another.
                    return await send(path, cast_to=httpx2.Response, **arguments)
            return await send(path, cast_to=httpx2.Response, **arguments)

    async def _events(self, response: httpx2.Response) -> AsyncGenerator[Json]:
        """An event's own `type` counts, so a frame needs no name."""
        attempts = 1 if response.headers.get("x-should-retry") == "false" else ATTEMPTS_AFTER_A_DROP
        with self._translated(attempts):
            kind = response.headers.get("content-type", "")
            if ("json" in kind or "html" in kind) and b"\ndata:" not in b"\n" + await response.aread():
                for event in _as_events(self._checked(response, response.text)):
                    yield event
                return
            async for frame in anthropic.AsyncStream.raw_events(response):
                if frame.event == "error":
                    raise failure_from(response, frame.data, sign_in=self.provider.sign_in)
                if frame.data == "[DONE]":
                    yield {"type": "message_stop"}
                elif frame.data and frame.event != "ping":
                    yield {"type": frame.event} | self._checked(response, frame.data)

    def _checked(self, response: httpx2.Response, text: str) -> Json:
        event = _parsed(text)
        if event.get("error"):
            raise failure_from(response, event, sign_in=self.provider.sign_in)
        if "choices" in event:
            raise ProtocolBroken("it speaks OpenAI's chat format")
        return event

    @contextmanager
    def _translated(self, attempts: int) -> Iterator[None]:
        """A lost connection is worth `attempts`."""
        try:
            yield
        except anthropic.APIStatusError as error:
            raise failure_from(error.response, error.body, sign_in=self.provider.sign_in) from error
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            causes = list(network.causes(error))
            for cause in causes:
                if isinstance(cause, network.ConnectFailed):
                    raise ApiFailure(str(cause), attempts=1 if cause.lasting else attempts) from error
            said = "it fell silent" if isinstance(error, anthropic.APITimeoutError) else quoted(str(causes[-1]))
            message = f"The connection to {self.address} was lost: {said.rstrip('.') or 'no reason given'}."
            raise ApiFailure(message, attempts=attempts) from error
        except self.provider.credential_errors as error:
            said = quoted(str(error)).rstrip(".")
            raise ApiFailure(f"Signing in to {self.provider.name} failed: {said}. {self.provider.sign_in}") from error
        except anthropic.AnthropicError as error:
            raise ApiFailure(f"The request could not be made: {quoted(str(error))}") from error


def _parsed(text: str) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    raise ProtocolBroken(f"it sent {quoted(text)!r}")


def _as_events(message: Json) -> list[Json]:
    """For an endpoint that sends its reply in one piece."""
    if not isinstance(message.get("content"), list):
        raise ProtocolBroken(f"it sent {quoted(message)!r}")
    start = {"type": "message_start", "message": message}
    return [start, {"type": "message_delta", "delta": message}, {"type": "message_stop"}]
