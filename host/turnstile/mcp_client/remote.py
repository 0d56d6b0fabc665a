"""A server at an address, over streamable HTTP or the older SSE transport."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.oauth import OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from turnstile.base.errors import UsageError
from turnstile.base.web_address import is_web_address
from turnstile.mcp_client.failures import NoAnswer, ServerError, SessionExpired
from turnstile.mcp_client.framing import MAX_MESSAGE_BYTES
from turnstile.mcp_client.http_client import HttpClient, explain_http
from turnstile.mcp_client.launch_spec import Address
from turnstile.mcp_client.oauth import Account
from turnstile.mcp_client.records import Records

HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+: [\t -~]*", re.ASCII)


class Remote:
    """The channel to one address."""

    def __init__(
        self, address: Address, account: Account, auth: httpx2.Auth | None, *, sse: bool, records: Records
    ) -> None:
        self._url = address.url
        self._account = account
        self._sse = sse
        self._http = HttpClient(headers=address.headers, auth=auth, sse=sse, lose=self._lose, records=records)
        self.session = self._http.session
        self.lost: asyncio.Future[ServerError] = asyncio.get_running_loop().create_future()

    @classmethod
    async def to(cls, name: str, address: Address, *, sse: bool, records: Records) -> Remote:
        _check(address)
        account = Account(name, address)
        auth = None if address.has_credentials else await account.auth()
        return cls(address, account, auth, sse=sse, records=records)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        url = self._url
        http = self._http
        limit = MAX_MESSAGE_BYTES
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
                return explain_http(cause)
        return None

    def _lose(self, error: ServerError) -> ServerError:
        if not self.lost.done():
            self.lost.set_result(error)
        return error


def _check(address: Address) -> None:
    if not is_web_address(address.url):
        raise UsageError("Its `url` is not an http or https address. Check it, and any variables in it.")
    for name, value in address.headers.items():
        if not HEADER.fullmatch(f"{name}: {value.strip()}"):
            raise UsageError(f"Its header {name} holds a line break or a character that HTTP does not allow.")
