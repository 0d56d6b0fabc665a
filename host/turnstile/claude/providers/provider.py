"""What differs between the places where Claude runs."""

import os
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import anthropic
import httpx2

from turnstile.base.errors import UsageError
from turnstile.base.network import Transport
from turnstile.base.web_address import is_web_address
from turnstile.base.wire import Json
from turnstile.claude.providers.choice import is_switched_on
from turnstile.config.api_key import key_in
from turnstile.core.options import ProviderName

NO_KEY_NEEDED = "none"
"""A gateway or a local server may need no key, but the SDK insists on one."""


class Provider:
    """One of the SDK's clients, with its credentials. Building one may block."""

    name: ClassVar[ProviderName]
    sign_in: str
    """What to do about credentials that are missing or refused."""
    credential_errors: tuple[type[Exception], ...] = ()
    lists_models: ClassVar[bool] = False
    server_tools: ClassVar[Mapping[str, Json | None]] = {}
    """Those of Anthropic's own tools that it lacks, each with its stand-in if there is one."""

    client: (
        anthropic.AsyncAnthropic
        | anthropic.AsyncAnthropicBedrock
        | anthropic.AsyncAnthropicBedrockMantle
        | anthropic.AsyncAnthropicVertex
    )
    credentials: str
    """Where they come from, in words. Empty if there are none."""
    needs_key = False
    """There are no credentials, and the endpoint is known to want some."""
    renews_token = False

    @property
    def cloud(self) -> ProviderName | None:
        return None if self.name == "anthropic" else self.name

    def model_id(self, name: str) -> str:
        return name

    def payload(self, body: bytes) -> Json:
        """The arguments with which its client posts this body."""
        return {"content": body}

    def _cloud_key(self, skip_switch: str, *variables: str) -> str | None:
        """A key that takes the place of the cloud's own sign-in: the cloud's, or that of a gateway that signs in."""
        skipped = is_switched_on(skip_switch)
        if key := key_in(*variables, *(["ANTHROPIC_AUTH_TOKEN"] if skipped else [])):
            self.credentials = key.source
            return key.value
        self.credentials = f"the gateway ({skip_switch})"
        return NO_KEY_NEEDED if skipped else None


def client_options(transport: httpx2.AsyncBaseTransport | None = None) -> dict[str, Any]:
    return {
        "max_retries": 0,  # The SDK retries out of sight, and never in the middle of a stream.
        "open_telemetry": False,  # Our own spans are masked.
        "http_client": anthropic.DefaultAsyncHttpxClient(transport=transport or Transport()),
    }


def address(base_url: str | None, variable: str) -> str | None:
    url = base_url or os.environ.get(variable, "").strip()
    if url and not is_web_address(url):
        raise UsageError(f"{variable} must be an address that starts with https:// or http://.")
    return url or None


def without_api_path(url: str) -> str:
    """Servers often give their address with the part that the SDK adds."""
    return re.sub(r"(?<!/)/v1(/messages)?/*$", "", url)
