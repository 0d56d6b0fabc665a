"""Microsoft Foundry."""

import os
from collections.abc import Awaitable, Callable

import anthropic

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.claude.providers.provider import Provider, address, client_options, without_api_path

SCOPE = "https://ai.azure.com/.default"


class Foundry(Provider):
    """Reaches a Foundry resource with its key or, with none, Azure's default credentials."""

    name = "foundry"
    sign_in = "Set ANTHROPIC_FOUNDRY_API_KEY, or run `az login`."

    def __init__(self, base_url: str | None) -> None:
        resource = os.environ.get("ANTHROPIC_FOUNDRY_RESOURCE")
        url = address(base_url, "ANTHROPIC_FOUNDRY_BASE_URL")
        if not (url or resource):
            raise UsageError("Foundry needs an address. Set ANTHROPIC_FOUNDRY_RESOURCE or model.base_url.")
        key = self._cloud_key("CLAUDE_CODE_SKIP_FOUNDRY_AUTH", "ANTHROPIC_FOUNDRY_API_KEY")
        self.client = anthropic.AsyncAnthropicFoundry(
            base_url=without_api_path(url or f"https://{resource}.services.ai.azure.com/anthropic"),
            api_key=key,
            azure_ad_token_provider=None if key else self._entra_tokens(),
            **client_options(),
        )

    def _entra_tokens(self) -> Callable[[], Awaitable[str]]:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        self.credentials = "Azure's default credentials"
        self.credential_errors = (AzureError,)
        token = get_bearer_token_provider(DefaultAzureCredential(), SCOPE)
        return lambda: background.in_thread(token)
