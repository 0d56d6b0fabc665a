"""From the settings to a client with credentials. The SDK and a cloud's libraries load only here."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.claude.providers.choice import chosen_provider
from turnstile.config.api_key import ApiKey, find_key
from turnstile.config.keyring_store import KeyringMissing, NoKeyring
from turnstile.core.options import ModelOptions
from turnstile.privacy.secrets import redact

if TYPE_CHECKING:
    from turnstile.claude.api import Api
    from turnstile.claude.providers.provider import Provider


async def connect(model: ModelOptions, key: str | None = None) -> Api:
    """`key` takes the place of the usual one. No request is made, so the credentials may still be refused."""
    name = chosen_provider(model)
    await background.load("turnstile.claude.api", "turnstile.claude.providers.direct")
    from turnstile.claude.api import Api

    try:
        return Api(await (_direct(model, key) if name == "anthropic" else _cloud(name, model.base_url)))
    except TurnstileError:
        raise
    except ImportError as error:
        advice = f"Install Turnstile with that extra: in its folder, `uv tool install '.[{name}]'`."
        raise UsageError(f"The provider {name} needs the package {error.name}. {advice}") from error
    except Exception as error:  # Each library that reads credentials has errors of its own.
        raise UsageError(f"The settings or credentials for {name} cannot be used: {redact(str(error))}") from error


async def _direct(model: ModelOptions, typed_key: str | None) -> Provider:
    from turnstile.claude.providers.direct import Direct

    key, obstacle = None, ""
    try:
        key = ApiKey(typed_key, "what you typed") if typed_key else await find_key(model.base_url)
    except KeyringMissing:
        pass
    except NoKeyring as error:  # The endpoint may need no key.
        obstacle = str(error)
    return await background.in_thread(
        lambda: Direct(model.base_url, key, workspace_id=model.workspace_id, keyring_obstacle=obstacle)
    )


async def _cloud(name: str, base_url: str | None) -> Provider:
    module = f"turnstile.claude.providers.{name}"
    await background.load(module)
    cloud: Callable[[str | None], Provider] = getattr(import_module(module), name.title())
    return await background.in_thread(lambda: cloud(base_url))
