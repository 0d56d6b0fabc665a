"""Signing in to a server. The SDK runs OAuth and refreshes tokens, in a file whose key is in the keyring."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from secrets import token_hex

import httpx2
from filelock import AsyncFileLock
from mcp.client import oauth
from pydantic import ValidationError

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.network import ConnectFailed, Transport, causes
from turnstile.config import keyring_store
from turnstile.config.paths import state_dir
from turnstile.mcp_client.failures import NeedsLogin, NotSent, ServerError
from turnstile.mcp_client.launch_spec import Address
from turnstile.mcp_client.server_cache import CachedFact
from turnstile.privacy.secrets import redact

STORE_KEY = "oauth:store"
REGISTERED_REDIRECT = "http://127.0.0.1:47821/callback"
"""A client that was registered by hand, or described in a document, has to name its redirect in advance."""


class Account:
    """The person's sign-in at one server."""

    def __init__(self, name: str, address: Address) -> None:
        self._name, self._address = name, address
        self._issuer = CachedFact(address.url, "issuer")
        """Set from the first sign-in until `logout`. Other servers never need the keyring."""
        self._challenge = CachedFact(address.url, "challenge")
        """The last refusal, which names the scopes to ask for. The sign-in may be in another process."""

    async def auth(self) -> oauth.UserAuth:
        issuer = self._issuer.read()
        try:
            return self._auth(issuer, await keyring_store.get(STORE_KEY) if issuer else None)
        except keyring_store.NoKeyring as error:
            raise NeedsLogin(f"Its tokens cannot be read. {error}") from None

    async def login(self, open_url: Callable[[str], Awaitable[None]]) -> None:
        if self._address.has_credentials:
            raise UsageError(f"'{self._name}' has credentials in its settings. Remove them to sign in with OAuth.")
        key, challenge = await _store_key(), None
        with suppress(ValidationError):
            challenge = oauth.Challenge.model_validate_json(self._challenge.read())
            challenge = challenge.model_copy(update={"server_url": self._address.url})
        try:
            issuer = self._issuer.read()
            if self._address.oauth.client_id and not issuer:
                issuer = await self._discover_issuer(challenge)
            auth = self._auth(issuer, key)
            await oauth.authorize_in_browser(auth, challenge, open_url=open_url)
            if tokens := await auth.get_tokens():
                self._issuer.write(tokens.authorization_server.issuer)
        except oauth.PreRegistrationRequiredError as error:
            raise UsageError(
                f"{error.issuer} does not register clients by itself. Register one there with the redirect "
                f"{REGISTERED_REDIRECT}, and put its client_id in the `oauth` setting of '{self._name}'."
            ) from None
        except oauth.OAuthError as error:
            raise TurnstileError(redact(f"Signing in to '{self._name}' failed. {_describe(error)}")) from None

    async def logout(self) -> None:
        try:
            await (await self.auth()).delete_tokens()
        except oauth.OAuthError as error:
            raise TurnstileError(f"The tokens of '{self._name}' could not be removed. {_describe(error)}") from None
        self._issuer.write("")
        self._challenge.write("")

    def explain(self, error: oauth.OAuthError) -> ServerError:
        if not isinstance(error, oauth.AuthorizationRequiredError):
            return NotSent(f"Authorization failed. {_describe(error)}")
        if error.challenge:  # Without the address, which may hold a secret.
            self._challenge.write(error.challenge.model_copy(update={"server_url": ""}).model_dump_json())
        wants = "a sign-in" if self.is_signed_out(error) else "further permissions for that"
        return NeedsLogin(f"The server wants {wants}. Run `turnstile mcp login {self._name}`.")

    @staticmethod
    def is_signed_out(error: oauth.OAuthError) -> bool:
        return isinstance(error, oauth.AuthorizationRequiredError) and error.reason != "insufficient_scope"

    async def _discover_issuer(self, challenge: oauth.Challenge | None) -> str:
        context = oauth.StepContext(server_url=self._address.url, challenge=challenge, http_client_factory=_http_client)
        return (await oauth.OAuthSteps().discover(context)).authorization_server.issuer

    def _auth(self, issuer: str, key: str | None) -> oauth.UserAuth:
        """A configured client's secret goes only to `issuer`, whatever the server names later."""
        url, given = self._address.url, self._address.oauth
        store = oauth.FileOAuthStore(state_dir() / "oauth", encryption_key=key) if key else oauth.InMemoryOAuthStore()
        try:
            settings = oauth.ServerSettings()
            if given.client_id and issuer:
                client = oauth.RegisteredClient(
                    issuer=issuer, client_id=given.client_id, client_secret=given.client_secret
                )
                settings = oauth.ServerSettings(
                    client=client, redirect_uri=REGISTERED_REDIRECT, allow_fixed_redirect_uri=True
                )
            elif given.client_metadata_url:
                settings = oauth.ServerSettings(redirect_uri=REGISTERED_REDIRECT, allow_fixed_redirect_uri=True)
            app = oauth.OAuthApp(
                "Turnstile",
                store=store,
                client_metadata_url=given.client_metadata_url,
                server_settings={url: settings},
                http_client_factory=_http_client,
            )
            return app.auth(url, user_id="local")
        except (ValueError, oauth.OAuthError) as error:
            raise UsageError(f"The `url` or `oauth` setting of '{self._name}' cannot be used: {error}") from None


async def _store_key() -> str:
    try:
        async with AsyncFileLock(state_dir() / "oauth.lock"):  # Two first sign-ins must not each make a key.
            if not (key := await keyring_store.get(STORE_KEY)):
                await keyring_store.put(STORE_KEY, key := token_hex(32))
            return key
    except keyring_store.NoKeyring as error:
        way_out = 'Without one, give the server a token: headers = { Authorization = "Bearer ${TOKEN}" }.'
        raise keyring_store.NoKeyring(f"Tokens are kept only under a keyring's protection. {error} {way_out}") from None


def _http_client() -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=Transport())


def _describe(error: oauth.OAuthError) -> str:
    if unreachable := next((cause for cause in causes(error) if isinstance(cause, ConnectFailed)), None):
        return str(unreachable)
    return f"{str(error).rstrip('.')}{f' ({error.description})' if error.description else ''}."
