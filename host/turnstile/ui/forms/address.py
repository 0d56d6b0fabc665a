"""What a person should know about an address before opening it."""

import webbrowser
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from turnstile.base import background
from turnstile.base.web_address import is_web_address
from turnstile.ui.widgets.symbols import reveal_line

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Address:
    """The host that an address leads to, and any reasons to doubt it."""

    host: str
    """Empty if it must not be opened."""
    warnings: list[str]


def examine(url: str) -> Address:
    if not is_web_address(url) or reveal_line(url) != url:
        return Address("", ["This is not a plain http or https address, so it will not be opened."])
    parts = urlsplit(url)
    host = unquote(parts.hostname or "").lower()
    warnings = []
    if not host.isascii() or any(label.startswith("xn--") for label in host.split(".")):
        warnings.append("The host is in Punycode or has letters outside ASCII. It may imitate a name that you know.")
    if parts.username is not None:
        warnings.append("What stands before the @ is not the host.")
    if parts.scheme == "http" and host not in LOOPBACK:
        warnings.append("The connection is not encrypted.")
    return Address(host, warnings)


async def open_in_browser(url: str) -> bool:
    return await background.in_thread(lambda: webbrowser.open(url))
