"""Secrets by reference. They live in the keyring or the environment, never in our files."""

import re

from turnstile.base.errors import UsageError
from turnstile.config import keyring_store
from turnstile.config.references import REFERENCE, SECRET_NAME, from_environment, remember_entry, stand_in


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


async def _resolve(reference: re.Match[str]) -> str:
    if (value := from_environment(reference)) is not None:
        return value
    if (name := reference["secret"]) is None:
        raise UsageError(f"The variable {reference['variable']} is not set. Export it and start Turnstile again.")
    try:
        secret = await keyring_store.get(check_name(name))
    except UsageError as error:
        raise UsageError(f"{reference[0]} cannot be read. {error}") from None
    except keyring_store.NoKeyring as error:
        raise UsageError(f"{reference[0]} cannot be read. {error} {without_keyring(name)}") from None
    if secret is None:
        raise UsageError(f"The keyring has no secret '{name}'. Store it with `turnstile auth secret {name}`.")
    return secret
