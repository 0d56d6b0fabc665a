"""`turnstile auth`: the API key and other secrets, in the keyring."""

import sys
from argparse import Namespace
from collections.abc import Coroutine
from getpass import getpass
from typing import Any

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.claude.connecting import connect
from turnstile.claude.providers.choice import require_no_cloud
from turnstile.cli.flags import settings_for
from turnstile.config import api_key, keyring_store, secrets
from turnstile.render.safe import one_line

LONGEST = 100_000

Remainder = Coroutine[Any, Any, int]
"""A command reads what is typed before the event loop starts, so that Ctrl+C ends it with the echo back on."""


def login(args: Namespace) -> Remainder:
    model = settings_for(args).model
    require_no_cloud(model)
    base_url = model.base_url
    key = api_key.clean_key(_read(f"API key for {api_key.endpoint(base_url)}"))
    return _login(key, base_url)


async def _login(key: str, base_url: str | None) -> int:
    try:
        await api_key.store_key(key, base_url)
    except keyring_store.NoKeyring as error:
        raise TurnstileError(f"{error} The key was not stored; you can export ANTHROPIC_API_KEY instead.") from None
    print(one_line(f"Stored the key for {api_key.endpoint(base_url)} in the keyring."))
    _mention_variable()
    return 0


async def logout(args: Namespace) -> int:
    base_url = settings_for(args).model.base_url
    outcome = "Removed the stored key" if await api_key.delete_key(base_url) else "There is no stored key"
    print(one_line(f"{outcome} for {api_key.endpoint(base_url)}."))
    _mention_variable()
    return 0


async def status(args: Namespace) -> int:
    model = settings_for(args).model
    api = await connect(model)
    await api.aclose()
    if not api.provider.credentials:
        raise TurnstileError(api.provider.sign_in)
    place = api.provider.cloud or api_key.endpoint(model.base_url)
    print(one_line(f"The key for {place} comes from {api.provider.credentials}."))
    return 0


def secret(args: Namespace) -> Remainder:
    name = secrets.check_name(args.name)
    if args.delete:
        return _delete_secret(name)
    if not (value := _read(f"Value for {name}").strip()):
        raise UsageError("The value is empty, so nothing was stored.")
    return _store_secret(name, value)


async def _store_secret(name: str, value: str) -> int:
    try:
        await keyring_store.put(name, value)
    except keyring_store.NoKeyring as error:
        raise TurnstileError(f"{error} Nothing was stored. {secrets.without_keyring(name)}") from None
    print(f"Stored it. In a server's settings, write ${{keyring:{name}}}.")
    return 0


async def _delete_secret(name: str) -> int:
    print(
        f"Removed {name} from the keyring."
        if await keyring_store.delete(name)
        else f"The keyring has no secret {name}."
    )
    return 0


def _read(what: str) -> str:
    try:
        if sys.stdin.isatty():
            return getpass(one_line(f"{what} (not shown):") + " ")
        text = sys.stdin.read(LONGEST + 1)
        text.encode()  # Bytes that are not text arrive as half surrogates.
    except EOFError:
        return ""
    except UnicodeError:
        raise UsageError("The piped value is not UTF-8 text.") from None
    if len(text) > LONGEST:
        raise UsageError(f"A secret can have at most {LONGEST:,} characters.")
    return text.removeprefix("\ufeff")


def _mention_variable() -> None:
    if variable := api_key.first_set(*api_key.KEY_VARIABLES, *api_key.SDK_VARIABLES):
        print(f"{variable} is set, and is used for as long as it is.", file=sys.stderr)
