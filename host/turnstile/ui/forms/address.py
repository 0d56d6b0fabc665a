"""What a person should know about an address before opening it."""

import webbrowser
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from turnstile.base import background
from turnstile.ui.forms.symbols import reveal_line

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Address:
    host: str
    """Empty if it must not be opened."""
    warnings: list[str]


def examine(url: str) -> Address:
    try:
        parts = urlsplit(url)
    except ValueError:
        return Address("", ["This is not a valid address, so it will not be opened."])
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return Address("", ["This is not an http or https address, so it will not be opened."])
    # A browser reads these in its own way, and could go to another host than the one shown.
    if "\\" in url or " " in url or reveal_line(url) != url:
        return Address("", ["This address holds backslashes, spaces or hidden characters, so it will not be opened."])
    host, warnings = unquote(parts.hostname).lower(), []
    if not host.isascii() or any(label.startswith("xn--") for label in host.split(".")):
        warnings.append("The host is in Punycode or has letters outside ASCII. It may imitate a name that you know.")
    if parts.username is not None:
        warnings.append("What stands before the @ is not the host.")
    if parts.scheme == "http" and host not in LOOPBACK:
        warnings.append("The connection is not encrypted.")
    return Address(host, warnings)


async def open_in_browser(url: str) -> bool:
    return await background.in_thread(lambda: webbrowser.open(url))
