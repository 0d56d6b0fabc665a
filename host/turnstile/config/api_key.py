"""The API key. It lives in the keyring or the environment, never in our files."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from turnstile.base.errors import UsageError
from turnstile.config import keyring_store
from turnstile.privacy.secrets import remember

ANTHROPIC = "https://api.anthropic.com"
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
SDK_VARIABLES = ("ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")


@dataclass(frozen=True)
class ApiKey:
    """A key, and where it comes from."""

    value: str = field(repr=False)
    source: str


def clean_key(text: str) -> str:
    key = re.sub("[\ufeff\u200b]", "", text).strip().strip("'\"")
    if not key:
        raise UsageError("The key is empty.")
    remember(key)
    if not re.fullmatch(r"[!-~]+", key):
        raise UsageError("The key holds a space, a line break or a character that no key has. Copy it again.")
    return key


def endpoint(base_url: str | None) -> str:
    """Where requests go, spelled in one way and without any password."""
    try:
        parts = urlsplit(base_url or os.environ.get("ANTHROPIC_BASE_URL") or ANTHROPIC)
    except ValueError:
        raise UsageError("ANTHROPIC_BASE_URL is not an address.") from None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def first_set(*variables: str) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)


def key_in(*variables: str) -> ApiKey | None:
    if not (name := first_set(*variables)):
        return None
    try:
        return ApiKey(clean_key(os.environ[name]), name)
    except UsageError as error:
        raise UsageError(f"{name} cannot be used. {error}") from None


async def find_key(base_url: str | None) -> ApiKey | None:
    """None leaves it to the SDK to find other credentials. Raises NoKeyring if the keyring was needed and failed."""
    if first_set(*KEY_VARIABLES, *SDK_VARIABLES):
        return key_in(*KEY_VARIABLES)
    stored = await keyring_store.get(_entry_name(base_url))
    return ApiKey(stored, "the keyring") if stored else None


async def store_key(key: str, base_url: str | None) -> None:
    await keyring_store.put(_entry_name(base_url), clean_key(key))


async def delete_key(base_url: str | None) -> bool:
    return await keyring_store.delete(_entry_name(base_url))


def _entry_name(base_url: str | None) -> str:
    return f"api-key:{endpoint(base_url)}"
