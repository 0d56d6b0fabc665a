"""The Anthropic SDK: sending a request, and what its failures mean."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote

import anthropic
import httpx2

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json, shorten
from turnstile.claude.failures import NO_CREDENTIALS, Rejected, Transient

LOOKUP_SECONDS = 5.0
STREAM_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class Api:
    def __init__(
        self, key: str | None, base_url: str | None, transport: httpx2.AsyncBaseTransport | None = None
    ) -> None:
        """With no key, the SDK looks for its other kinds of credentials."""
        try:
            self._client = anthropic.AsyncAnthropic(
                api_key=key,
                base_url=base_url,
                max_retries=0,  # The SDK retries out of sight, and never in the middle of a stream.
                open_telemetry=False,  # Our own spans are masked.
                http_client=httpx2.AsyncClient(transport=transport) if transport else None,
            )
        except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
            raise UsageError(f"The API's address or credentials cannot be used: {error}") from error
        self.address = f"{self._client.base_url.scheme}://{self._client.base_url.netloc.decode()}"
        if not self.has_credentials and self._client.base_url.host != "api.anthropic.com":
            self._client.api_key = "none"  # A local endpoint needs no key, but the SDK insists on one.

    @property
    def has_credentials(self) -> bool:
        return bool(self._client.api_key or self._client.auth_token or self._client.credentials)

    @asynccontextmanager
    async def stream(self, body: bytes, model: str) -> AsyncIterator[tuple[str | None, AsyncIterator[Json]]]:
        """The request id and the events. `post` takes a body that is already encoded and gives plain JSON back;
        the typed methods would encode the whole history again and build an object for each delta."""
        async with self._translated(model):
            stream = await self._client.post(
                "/v1/messages", content=body, cast_to=object, stream=True, stream_cls=anthropic.AsyncStream[object]
            )
            async with stream:
                yield stream.response.headers.get("request-id"), (e async for e in stream if isinstance(e, dict))

    async def model(self, name: str) -> Json:
        """What the Models API says, or nothing: many endpoints lack it."""
        try:
            async with self._translated(name):
                path = f"/v1/models/{quote(name, safe='')}"
                found = await self._client.get(path, cast_to=object, options={"timeout": LOOKUP_SECONDS})
        except TurnstileError:
            return {}
        return found if isinstance(found, dict) else {}

    async def model_names(self) -> list[str]:
        async with self._translated(""):
            page = await self._client.models.list(limit=1000, timeout=LOOKUP_SECONDS)
        return [model.id for model in page.data or () if getattr(model, "lifecycle", None) != "retired"]

    @asynccontextmanager
    async def _translated(self, model: str) -> AsyncIterator[None]:
        if not self.has_credentials:
            raise UsageError(NO_CREDENTIALS)
        try:
            yield
        except anthropic.APIStatusError as error:
            raise self._failure(error, model) from error
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            raise Transient(f"The connection to {self.address} failed") from error
        except anthropic.AnthropicError as error:
            raise TurnstileError(f"The request could not be made: {error}") from error

    def _failure(self, error: anthropic.APIStatusError, model: str) -> TurnstileError:
        # An error in the middle of a stream comes with status 200.
        status = STREAM_STATUSES.get(error.type or "", 500) if error.status_code == 200 else error.status_code
        said = shorten(" ".join(str(error.api_message or error.body or error.message).split()), 600)
        if self._client.api_key and len(self._client.api_key) > 8:
            said = said.replace(self._client.api_key, "[key]")
        code = error.error_code or ""
        if (
            status == 402
            or "spend_limit" in code
            or re.search(r"credit balance|usage limits|spend(ing)? (limit|cap)", said)
        ):
            return TurnstileError(f"The account has reached its spend limit or has no credit left: {said}")
        match status:
            case 401:
                return TurnstileError(
                    "The API key was not accepted: check ANTHROPIC_API_KEY, or run `turnstile auth login`."
                )
            case 403:
                return TurnstileError(f"This key may not make the request: {said}")
            case 404 if model:
                return TurnstileError(
                    f"{self.address} does not know the model {model}: choose another with --model or /model."
                )
            case 400 | 413 | 422:
                return Rejected(said, status, code)
            case 408 | 409 | 429:
                return Transient("The API is rate limiting" if status == 429 else said, _retry_after(error))
            case _ if status >= 500:
                reason = "The API is overloaded" if status == 529 else f"The API failed with status {status}"
                return Transient(reason, _retry_after(error))
        return TurnstileError(f"{self.address} answered with status {status}: {said}")


def _retry_after(error: anthropic.APIStatusError) -> float | None:
    value = error.response.headers.get("retry-after", "")
    return float(value) if re.fullmatch(r"\d+(\.\d+)?", value) else None
