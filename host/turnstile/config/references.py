"""The spelling of `${VAR}`, `${VAR:-default}` and `${keyring:name}`."""

import os
import re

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
