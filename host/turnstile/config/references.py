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
    value, default = os.environ.get(reference["variable"]), reference["default"]
    return value if default is None else value or default


def keyring_names(settings: object) -> list[str]:
    return sorted(set(re.findall(rf"\$\{{keyring:({SECRET_NAME.pattern})\}}", str(settings))))


def remember_entry(entry: Json) -> None:
    """Remembers a server's secrets, whether they are written out or in the variables that it refers to."""
    variables: dict[str, str] = {}

    def fill(reference: re.Match[str]) -> str:
        if reference["variable"] and (value := from_environment(reference)) is not None:
            variables[reference["variable"]] = value
            return value
        return reference[0]

    filled = map_named_texts(entry, lambda text, _: REFERENCE.sub(fill, text))
    for secret in literal_secrets({**filled, "variables": variables}):
        remember(secret)
