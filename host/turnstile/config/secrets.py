"""Secrets by reference, and the API key. They live in the keyring or the environment, never in our files."""

import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from turnstile.base.errors import UsageError
from turnstile.config.keyring_store import NoKeyring, delete, get, put
from turnstile.config.references import REFERENCE, SECRET_NAME, from_environment, remember_entry, stand_in
from turnstile.privacy.secrets import redact, remember

__all__ = ["NoKeyring", "delete", "get", "put", "redact", "remember"]

ANTHROPIC = "https://api.anthropic.com"
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
CREDENTIAL_VARIABLES = (*KEY_VARIABLES, "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")


async def expand(text: str, key: str = "") -> str:
    """Fills in each `${...}`, once. `key` is the name of the variable or header whose value this is."""
    values = {match[0]: await _resolve(match) for match in REFERENCE.finditer(text)}
    remember_entry({"env": {key: text}})
    return REFERENCE.sub(lambda match: values[match[0]], text)


def check_name(name: str) -> str:
    if not SECRET_NAME.fullmatch(name):
        raise UsageError("The name of a secret takes only letters, digits, '.', '-' and '_'.")
    return name


def without_keyring(name: str) -> str:
    return f"To do without the keyring: export {stand_in(name)}=..."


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


def credential_variable() -> str | None:
    """The variable that the credentials come from, if any."""
    # The SDK reads these too, and a stray line end would make it print the key in an error.
    for name in KEY_VARIABLES:
        if not os.environ.get(name, "").strip():
            os.environ.pop(name, None)
            continue
        try:
            os.environ[name] = clean_key(os.environ[name])
        except UsageError as error:
            raise UsageError(f"{name} cannot be used. {error}") from None
    return next((name for name in CREDENTIAL_VARIABLES if os.environ.get(name)), None)


async def api_key(base_url: str | None) -> str | None:
    """None leaves it to the SDK to find other credentials."""
    if credential_variable():
        return os.environ.get("ANTHROPIC_API_KEY")
    with suppress(NoKeyring):
        return await stored_api_key(base_url)
    return None


async def stored_api_key(base_url: str | None) -> str | None:
    return await get(_key_name(base_url))


async def store_api_key(key: str, base_url: str | None) -> None:
    await put(_key_name(base_url), clean_key(key))


async def delete_api_key(base_url: str | None) -> bool:
    return await delete(_key_name(base_url))


def _key_name(base_url: str | None) -> str:
    return f"api-key:{endpoint(base_url)}"


async def _resolve(reference: re.Match[str]) -> str:
    if (value := from_environment(reference)) is not None:
        return value
    if (name := reference["secret"]) is None:
        raise UsageError(f"The variable {reference['variable']} is not set. Export it and start Turnstile again.")
    try:
        secret = await get(check_name(name))
    except UsageError as error:
        raise UsageError(f"{reference[0]} cannot be read. {error}") from None
    except NoKeyring as error:
        raise UsageError(f"{reference[0]} cannot be read. {error} {without_keyring(name)}") from None
    if secret is None:
        raise UsageError(f"The keyring has no secret '{name}'. Store it with `turnstile auth secret {name}`.")
    return secret
