"""The templates that servers give for their resources' addresses (RFC 6570)."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError

if TYPE_CHECKING:
    from mcp.shared.uri_template import UriTemplate


def variables(template: str) -> dict[str, bool]:
    """Each name, and whether it is needed. Those of the query are not."""
    parsed = _parsed(template)
    return {name: name not in parsed.query_variable_names for name in parsed.variable_names}


def expand(template: str, values: Mapping[str, str]) -> str:
    return _parsed(template).expand(values)


def _parsed(template: str) -> UriTemplate:
    from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate

    try:
        return UriTemplate.parse(template)
    except InvalidUriTemplate as error:
        raise TurnstileError(f"The server's template cannot be read: {error}") from None
