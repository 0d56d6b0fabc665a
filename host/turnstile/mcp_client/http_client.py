"""The HTTP client under the SDK's transports, and what each HTTP failure means for a call."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx2
from mcp.client.streamable_http import MCP_SESSION_ID

from turnstile.base.network import ConnectFailed, Transport
from turnstile.base.wire import shorten
from turnstile.mcp_client.failures import Forbidden, NoAnswer, NotSent, ServerError
from turnstile.mcp_client.framing import WholeLines, check_size, mended
from turnstile.mcp_client.http_session import HttpSession, earlier_session
from turnstile.mcp_client.records import Records
from turnstile.privacy.secrets import redact, remember

CONNECT_SECONDS = 15
GOODBYE_SECONDS = 1
Lose = Callable[[ServerError], object]


class _Failed(httpx2.RequestError):
    """Of this type, so that the SDK fails only the one request, and hands it back as the cause."""

    def __init__(self, error: ServerError) -> None:
        super().__init__(str(error))
        self.error = error


class HttpClient(httpx2.AsyncClient):
    """Sees what the SDK hides: the status of a refusal, the size of a body and the end of a connection."""

    def __init__(
        self, *, headers: dict[str, str], auth: httpx2.Auth | None, sse: bool, lose: Lose, records: Records
    ) -> None:
        super().__init__(
            headers={name: value.strip() for name, value in headers.items()},
            auth=auth,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            transport=Transport(httpx2.Limits(max_connections=None, keepalive_expiry=2)),
        )
        self._sse = sse
        self._lose = lose
        self._records = records
        self.session = HttpSession()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "DELETE":
            if self.session.open_tasks:
                return httpx2.Response(204, request=request)
            return await asyncio.wait_for(super().send(request, **options), GOODBYE_SECONDS)
        if earlier_session.get():
            request.headers[MCP_SESSION_ID] = earlier_session.get()
        self._records.message((await request.aread()).decode(), sent=True)
        try:
            response = await super().send(request, **options)
            remember(response.request.headers.get("authorization", "").removeprefix("Bearer "))
            self.session.id = self.session.id or response.headers.get(MCP_SESSION_ID, "")
            if options.get("stream") and not response.is_redirect:
                response = await self._guarded(response)
            if response.is_error and (request.method == "POST" or self._sse):
                await self._judge(response)
        except httpx2.RequestError as error:
            explained = explain_http(error)
            # The SSE transport stops sending after any error.
            if self._sse or isinstance(error, ConnectFailed):
                self._lose(explained)
            if request.method == "GET" and not self._sse:  # This resumes the answer to a request that did arrive.
                raise _Failed(NoAnswer(str(explained))) from error
            raise
        return response

    async def _guarded(self, response: httpx2.Response) -> httpx2.Response:
        headers = [(name, value) for name, value in response.headers.multi_items() if name != "content-encoding"]
        if self._sse and response.is_success and response.request.method == "GET":
            body = _Body(response, self._records, ended=self._lose)
            await body.check_endpoint()
        else:
            body = _Body(response, self._records, ended=lambda _: None)
        return httpx2.Response(response.status_code, headers=headers, stream=body, request=response.request)

    async def _judge(self, response: httpx2.Response) -> None:
        """Leaves to the SDK what the protocol gives a meaning to."""
        status, in_session = response.status_code, MCP_SESSION_ID in response.request.headers
        body = await response.aread()
        if status in (400, 404) and earlier_session.get():
            raise _Failed(ServerError("The session that it was begun in has ended."))
        if status == 400 and in_session and b"session" in body.lower():  # Many say so in place of 404.
            self._lose(NotSent("The server no longer knows this session."))
        if status in (401, 403, 429) or self._sse or not (b'"jsonrpc"' in body or (status == 404 and in_session)):
            raise _Failed(_explain_status(response, _gist(response.text)))


class _Body(httpx2.AsyncByteStream):
    """A response's body, mended, bounded and recorded."""

    def __init__(self, response: httpx2.Response, records: Records, ended: Lose) -> None:
        self._response = response
        self._records = records
        self._ended = ended
        self._is_events = "event-stream" in response.headers.get("content-type", "")
        self._texts = self._read()
        self._read_ahead = ""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._read_ahead.encode()
        async for text in self._texts:
            yield text.encode()

    async def aclose(self) -> None:
        await self._response.aclose()

    async def check_endpoint(self) -> None:
        """The older transport opens by naming where to post. On any fault there, the SDK waits for ever."""
        url = str(self._response.request.url)
        async for text in self._texts:
            self._read_ahead += text
            check_size(len(self._read_ahead))
            if (endpoint := _endpoint_in(self._read_ahead)) is None:
                continue
            ours, theirs = urlsplit(url), urlsplit(urljoin(url, endpoint))
            if (theirs.scheme, theirs.netloc) == (ours.scheme, ours.netloc):
                return
            fault = f"The server wants its messages at another origin, {theirs.scheme}://{theirs.netloc}."
            way_out = "Nothing was sent there. If you trust it, put it in `url`; else mend the server's public address."
            raise _Failed(NotSent(f"{fault} {way_out}"))
        raise _Failed(ServerError("The server's answer is not an MCP event stream. Check its `url`."))

    async def _read(self) -> AsyncIterator[str]:
        try:
            async for text in self._events() if self._is_events else self._whole():
                yield text
        except NoAnswer as too_large:
            self._ended(too_large)
            raise _Failed(too_large) from None
        finally:
            self._ended(NoAnswer("The server closed its event stream."))

    async def _events(self) -> AsyncIterator[str]:
        framer = WholeLines()
        async for chunk in self._response.aiter_bytes():
            lines = framer.feed(chunk)
            for line in lines:
                if line.startswith("data:"):
                    self._records.message(line.removeprefix("data:"), sent=False)
            yield "".join(lines)
        yield mended(framer.rest)

    async def _whole(self) -> AsyncIterator[str]:
        body = bytearray()
        async for chunk in self._response.aiter_bytes():
            body += chunk
            check_size(len(body))
        text = mended(body)
        self._records.message(text, sent=False)
        yield text


def explain_http(error: httpx2.HTTPError) -> ServerError:
    match error:
        case _Failed():
            return error.error
        case httpx2.HTTPStatusError():
            return _explain_status(error.response)
        case ConnectFailed():
            return NotSent(f"The server cannot be reached. {error}")
    return NoAnswer(f"The connection was lost before the server answered ({error or type(error).__name__}).")


def _explain_status(response: httpx2.Response, gist: str = "") -> ServerError:
    status = response.status_code
    text = f"The server answered HTTP {status} {response.reason_phrase}{f': {gist}' if gist else ''}."
    if status in (401, 403):
        return Forbidden(f"{text} Check its `headers`, and what the account is allowed to do.")
    if status == 429:
        return NotSent(f"{text} Wait before trying again.")
    if response.is_server_error:  # A gateway may have passed the request on before it gave up.
        return NoAnswer(text)
    if status in (404, 405) or response.is_redirect:
        return ServerError(f"{text} Check its `url`.")
    return ServerError(text)


def _gist(body: str) -> str:
    """An error page's words on one line."""
    words = re.sub(r"<[^<>]*>", " ", redact(body[:100_000])).split()
    return shorten(" ".join(words), 300).rstrip(".")


def _endpoint_in(stream: str) -> str | None:
    *events, _unfinished = stream.replace("\r\n", "\n").replace("\r", "\n").split("\n\n")
    for event in events:
        fields = dict(re.findall(r"^(\w+): ?(.*)", event, re.MULTILINE))
        if fields.get("event") == "endpoint":
            return str(fields.get("data", ""))
    return None
