"""`turnstile auth`: the API key and other secrets, in the keyring."""

import os
import sys
from argparse import Namespace
from collections.abc import Coroutine
from getpass import getpass
from typing import Any

from turnstile.base import background
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.cli.flags import settings_for
from turnstile.config import keyring_store, secrets
from turnstile.render.safe import one_line

LONGEST = 100_000

Remainder = Coroutine[Any, Any, int]
"""A command reads what is typed before the event loop starts, so that Ctrl+C ends it with the echo back on."""


class NoKey(TurnstileError):
    pass


def login(args: Namespace) -> Remainder:
    base_url = settings_for(args).model.base_url
    key = secrets.clean_key(_read(f"API key for {secrets.endpoint(base_url)}"))
    return _login(key, base_url)


async def _login(key: str, base_url: str | None) -> int:
    try:
        await secrets.store_api_key(key, base_url)
    except secrets.NoKeyring as error:
        raise TurnstileError(f"{error} The key was not stored; you can export ANTHROPIC_API_KEY instead.") from None
    print(one_line(f"Stored the key for {secrets.endpoint(base_url)} in the keyring."))
    _mention_variable()
    return 0


async def logout(args: Namespace) -> int:
    base_url = settings_for(args).model.base_url
    outcome = "Removed the stored key" if await secrets.delete_api_key(base_url) else "There is no stored key"
    print(one_line(f"{outcome} for {secrets.endpoint(base_url)}."))
    _mention_variable()
    return 0


async def status(args: Namespace) -> int:
    base_url = settings_for(args).model.base_url
    print(one_line(f"The key for {secrets.endpoint(base_url)} comes from {await key_source(base_url)}."))
    return 0


async def key_source(base_url: str | None) -> str:
    """Raises if there is no key."""
    if variable := secrets.credential_variable():
        return variable
    finding, advice = "There is no key", "Run `turnstile auth login`, or export ANTHROPIC_API_KEY."
    try:
        if await secrets.stored_api_key(base_url):
            return "the keyring"
    except secrets.NoKeyring as error:
        finding = finding if isinstance(error, keyring_store.KeyringMissing) else "No key can be read"
        advice = f"{error} You can export ANTHROPIC_API_KEY."
    await background.load("turnstile.claude.api")
    from turnstile.claude.api import Api

    if Api(None, secrets.ANTHROPIC).has_credentials:
        return "the active profile of Anthropic's SDK"
    raise NoKey(f"{finding} for {secrets.endpoint(base_url)}. {advice}")


def secret(args: Namespace) -> Remainder:
    name = secrets.check_name(args.name)
    if args.delete:
        return _delete_secret(name)
    if not (value := _read(f"Value for {name}").strip()):
        raise UsageError("The value is empty, so nothing was stored.")
    return _store_secret(name, value)


async def _store_secret(name: str, value: str) -> int:
    try:
        await secrets.put(name, value)
    except secrets.NoKeyring as error:
        raise TurnstileError(f"{error} Nothing was stored. {secrets.without_keyring(name)}") from None
    print(f"Stored it. In a server's settings, write ${{keyring:{name}}}.")
    return 0


async def _delete_secret(name: str) -> int:
    print(f"Removed {name} from the keyring." if await secrets.delete(name) else f"The keyring has no secret {name}.")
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
    if variable := next(filter(os.environ.get, secrets.CREDENTIAL_VARIABLES), None):
        print(f"{variable} is set, and is used for as long as it is.", file=sys.stderr)
