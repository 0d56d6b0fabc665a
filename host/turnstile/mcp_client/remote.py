"""A server at an address, over streamable HTTP or the older SSE transport."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import httpx2
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.web_address import is_web_address
from turnstile.config.secrets import remember
from turnstile.mcp_client.failures import NoAnswer, NotSent, ServerError, SessionExpired
from turnstile.mcp_client.framing import MAX_MESSAGE_BYTES, WholeLines, check_size, mended
from turnstile.mcp_client.launch_spec import Address
from turnstile.mcp_client.oauth import Account

CONNECT_SECONDS = 15
GOODBYE_SECONDS = 1
HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", re.ASCII)


class Remote:
    def __init__(self, address: Address, account: Account, auth: httpx2.Auth | None, sse: bool) -> None:
        self._address, self._account, self._auth, self._sse = address, account, auth, sse
        self.lost: asyncio.Future[ServerError] = asyncio.get_running_loop().create_future()

    @classmethod
    async def to(cls, name: str, address: Address, *, sse: bool) -> "Remote":
        _check(address)
        await background.in_thread(_certificates)
        account = Account(name, address)
        return cls(address, account, None if address.has_credentials else await account.auth(), sse)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        url, limit = self._address.url, MAX_MESSAGE_BYTES
        http = _Http(self._address.headers, self._auth, self._lose, self._sse)
        if self._sse:
            async with sse_client(url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=limit) as streams:
                yield streams
            return
        async with (
            http,
            streamable_http_client(
                url, http_client=http, max_sse_event_size=limit, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def explain(self, error: Exception) -> ServerError | None:
        if isinstance(error, ConnectionClosedError) and error.message == "Connection closed":
            # The SDK's transport has stopped for good, and tells of that in no other way.
            self._lose(NoAnswer("The connection was lost before the server answered."))
            return NoAnswer(str(self.lost.result()))  # What ended it may have been another request.
        match error.__cause__ if isinstance(error, ConnectionClosedError) else error:
            case SessionNotFoundError():
                return self._lose(SessionExpired("The server no longer knows this session."))
            case OAuthError() as refusal:
                explained = self._account.explain(refusal)
                return self._lose(explained) if self._account.is_signed_out(refusal) else explained
            case httpx2.HTTPError() as cause:
                return _explain_http(cause)
        return None

    def _lose(self, error: ServerError) -> ServerError:
        if not self.lost.done():
            self.lost.set_result(error)
        return error


class _Failed(httpx2.RequestError):
    """Of this type, so that the SDK fails only the one request, and hands it back as the cause."""

    def __init__(self, error: ServerError) -> None:
        super().__init__(str(error))
        self.error = error


class _Http(httpx2.AsyncClient):
    """Sees what the SDK hides: the status of a refusal, the size of a body and the end of a connection."""

    def __init__(
        self, headers: dict[str, str], auth: httpx2.Auth | None, lose: Callable[[ServerError], object], sse: bool
    ) -> None:
        super().__init__(
            headers={name: value.strip() for name, value in headers.items()},
            auth=auth,
            verify=_certificates(),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
        )
        self._lose, self._sse = lose, sse

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "DELETE":
            return await asyncio.wait_for(super().send(request, **options), GOODBYE_SECONDS)
        try:
            response = self._guarded(await super().send(request, **options), options.get("stream", False))
            remember(response.request.headers.get("authorization", "").removeprefix("Bearer "))
            if response.is_error and (request.method == "POST" or self._sse):
                await self._judge(response)
        except httpx2.RequestError as error:
            explained = _explain_http(error)
            # The SSE transport stops sending after any error.
            if self._sse or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                self._lose(explained)
            if request.method == "GET" and not self._sse:  # This resumes the answer to a request that did arrive.
                raise _Failed(NoAnswer(str(explained))) from error
            raise
        return response

    def _guarded(self, response: httpx2.Response, streamed: bool) -> httpx2.Response:
        if response.is_redirect or not streamed:
            return response
        headers = [(name, value) for name, value in response.headers.multi_items() if name != "content-encoding"]
        is_session = self._sse and response.is_success and response.request.method == "GET"
        body = _Body(response, self._lose if is_session else lambda _: None)
        return httpx2.Response(response.status_code, headers=headers, stream=body, request=response.request)

    async def _judge(self, response: httpx2.Response) -> None:
        """Leaves to the SDK what the protocol gives a meaning to."""
        status, in_session = response.status_code, MCP_SESSION_ID in response.request.headers
        body = await response.aread()
        if status == 400 and in_session and b"session" in body.lower():  # Many say so in place of 404.
            self._lose(NotSent("The server no longer knows this session."))
        if status in (401, 403, 429) or self._sse or not (b'"jsonrpc"' in body or (status == 404 and in_session)):
            raise _Failed(_explain_status(response))


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, ended: Callable[[ServerError], object]) -> None:
        self._response, self._ended = response, ended

    async def __aiter__(self) -> AsyncIterator[bytes]:
        lines, size = WholeLines(), 0
        events = "event-stream" in self._response.headers.get("content-type", "")
        try:
            async for chunk in self._response.aiter_bytes():
                check_size(size := 0 if events else size + len(chunk))
                yield lines.feed(chunk).encode()
            yield mended(lines.rest).encode()
        except NoAnswer as too_large:
            self._ended(too_large)
            raise _Failed(too_large) from None
        finally:
            self._ended(NoAnswer("The server closed its event stream."))

    async def aclose(self) -> None:
        await self._response.aclose()


def _explain_http(error: httpx2.HTTPError) -> ServerError:
    match error:
        case _Failed():
            return error.error
        case httpx2.HTTPStatusError():
            return _explain_status(error.response)
        case httpx2.ConnectError() | httpx2.ConnectTimeout() | httpx2.ProxyError():
            return NotSent(f"The server cannot be reached ({error or 'no reply'}). Check that it is up, and its `url`.")
    return NoAnswer(f"The connection was lost before the server answered ({error or type(error).__name__}).")


def _explain_status(response: httpx2.Response) -> ServerError:
    text = f"The server answered HTTP {response.status_code} {response.reason_phrase}."
    if response.status_code in (401, 403):
        return NotSent(f"{text} Check its `headers`, and what the account is allowed to do.")
    if response.status_code == 429:
        return NotSent(f"{text} Wait before trying again.")
    if response.is_server_error:  # A gateway may have passed the request on before it gave up.
        return NoAnswer(text)
    return ServerError(text + " Check its `url`." * (response.status_code in (404, 405) or response.is_redirect))


def _check(address: Address) -> None:
    if not is_web_address(address.url):
        raise UsageError("Its `url` is not an http or https address. Check it, and any variables in it.")
    for name, value in address.headers.items():
        if not HEADER.fullmatch(f"{name}: {value.strip()}"):
            raise UsageError(f"Its header {name} holds a line break or a character that HTTP does not allow.")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
