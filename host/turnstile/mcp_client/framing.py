"""From a server's bytes to whole lines of well-formed text, within the size limit."""

import re

from turnstile.mcp_client.failures import NoAnswer

MAX_MESSAGE_BYTES = 128 * 2**20

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise NoAnswer(f"The server sent a message over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB.")


def mended(data: bytes | bytearray) -> str:
    """JSON text with U+FFFD for bad bytes and for escaped half pairs, either of which would cost the whole message."""
    text = data.decode(errors="replace")
    if not _SURROGATE.search(text):
        return text
    return _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)


class WholeLines:
    def __init__(self) -> None:
        self.rest = bytearray()

    def feed(self, chunk: bytes) -> str:
        """The lines that `chunk` completes, with their endings."""
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        self.rest += chunk[: end or None]
        check_size(len(self.rest))
        if not end:
            return ""
        lines, self.rest = self.rest, bytearray(chunk[end:])
        return mended(lines)
