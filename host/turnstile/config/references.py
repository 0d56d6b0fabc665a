"""The spelling of `${VAR}`, `${VAR:-default}` and `${keyring:name}`."""

import os
import re

from turnstile.base.wire import Json
from turnstile.privacy.entry_secrets import literal_secrets, map_named_texts
from turnstile.privacy.secrets import remember

# Our own entries have a colon in their names, so no server's settings can refer to them.
SECRET_NAME = re.compile(r"[\w.-]+")
REFERENCE = re.compile(
    r"\$\{(?:keyring:(?P<secret>[^{}]*)|(?:env:)?(?P<variable>[A-Za-z_]\w*)(?::-(?P<default>[^{}]*))?)\}"
)


def from_environment(reference: re.Match[str]) -> str | None:
    """None if the variable is not set and has no default."""
    if reference["secret"] is not None:
        return os.environ.get(stand_in(reference["secret"])) or None
    value, default = os.environ.get(reference["variable"]), reference["default"]
    return value if default is None else value or default


def stand_in(secret_name: str) -> str:
    """The variable that takes the place of a keyring's secret, for machines that have no keyring."""
    return "TURNSTILE_SECRET_" + re.sub(r"\W", "_", secret_name, flags=re.ASCII).upper()


def keyring_names(settings: object) -> list[str]:
    return sorted(set(re.findall(rf"\$\{{keyring:({SECRET_NAME.pattern})\}}", str(settings))))


def remember_entry(entry: Json) -> None:
    """Remembers a server's secrets, whether they are written out or in the variables that it refers to."""
    variables: dict[str, str] = {}

    def fill(reference: re.Match[str]) -> str:
        if (value := from_environment(reference)) is None:
            return reference[0]
        if reference["variable"]:
            variables[reference["variable"]] = value
        else:
            remember(value)
        return value

    filled = map_named_texts(entry, lambda text, _: REFERENCE.sub(fill, text))
    for secret in literal_secrets({**filled, "variables": variables}):
        remember(secret)
