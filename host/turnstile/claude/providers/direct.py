"""Anthropic's own API, and whatever else speaks it at an address."""

import os

import anthropic
import httpx2

from turnstile.claude.providers.provider import NO_KEY_NEEDED, Provider, address, client_options, without_api_path
from turnstile.config.api_key import ANTHROPIC, ApiKey, endpoint

WAYS_TO_A_KEY = (
    "Run `turnstile auth login`, export ANTHROPIC_API_KEY, set model.provider to use your cloud, "
    "or try `turnstile --demo` without one."
)


class Direct(Provider):
    """Reaches the Messages API with a key or, with none, the SDK's other kinds of credentials."""

    name = "anthropic"
    sign_in = "Check ANTHROPIC_API_KEY, or run `turnstile auth login`."
    lists_models = True

    def __init__(
        self,
        base_url: str | None,
        key: ApiKey | None,
        *,
        workspace_id: str | None = None,
        keyring_obstacle: str = "",
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        url = address(base_url, "ANTHROPIC_BASE_URL")
        # With its own credentials the SDK reads the variable itself.
        workspace_id = workspace_id or (os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip() if key else None)
        self.client = client = anthropic.AsyncAnthropic(
            api_key=key.value if key else None,
            base_url=url and without_api_path(url),
            default_headers={"anthropic-workspace-id": workspace_id} if workspace_id else None,
            **client_options(transport),
        )
        if not client.base_url.host:  # The SDK takes an empty variable for an address.
            client.base_url = ANTHROPIC
        self.renews_token = bool(client.credentials)
        if key:
            self.credentials = key.source
        elif client.credentials:
            self.credentials = "the profile or federation of Anthropic's SDK"
        else:
            self.credentials = ""
            client.api_key, client.auth_token = NO_KEY_NEEDED, None
            self.needs_key = client.base_url.host == httpx2.URL(ANTHROPIC).host
            self.sign_in = f"There is no API key for {endpoint(base_url)}. {WAYS_TO_A_KEY}"
            if keyring_obstacle:
                finding = f"No key can be read for {endpoint(base_url)}. {keyring_obstacle}"
                self.sign_in = f"{finding} You can export ANTHROPIC_API_KEY."
