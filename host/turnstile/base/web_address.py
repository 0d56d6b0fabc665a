"""The one test of what may be reached or opened as a web address."""

from urllib.parse import urlsplit


def is_web_address(url: str) -> bool:
    """Whether it is an http or https address whose host every reader takes to be the same."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    # A browser skips spaces and line breaks, and reads a backslash as a slash, so it could go to another host.
    plain = url.isprintable() and " " not in url and "\\" not in parts.netloc
    return plain and parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0
