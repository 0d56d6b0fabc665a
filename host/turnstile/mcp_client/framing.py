"""From a server's bytes to whole lines that can be parsed: well-formed, and bounded in size, depth and haste."""

import json
import re
import time
from array import array
from collections import Counter
from itertools import accumulate

from turnstile.mcp_client.failures import NoAnswer

MAX_MESSAGE_BYTES = 128 * 2**20
MAX_DEPTH = 180
"""The SDK's parser gives up at 200 levels."""
TOO_DEEP = "[nested too deeply, so given as text] "
PROGRESS_WINDOW_SECONDS = 0.1
PROGRESS_PER_WINDOW = 20

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(?P<opens>[\[{])|(?P<closes>[\]}])')
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[{]}'))


class WholeLines:
    """Collects the chunks of one stream into mended lines."""

    def __init__(self) -> None:
        self.rest = bytearray()
        self._progress = _ProgressLimit()

    def feed(self, chunk: bytes) -> list[str]:
        """The lines that `chunk` completes, with their endings."""
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        self.rest += chunk[: end or None]
        check_size(len(self.rest))
        if not end:
            return []
        complete, self.rest = self.rest, bytearray(chunk[end:])
        return [mended(line) for line in complete.splitlines(keepends=True) if self._progress.admits(line)]


class _ProgressLimit:
    """Drops the progress messages that come faster than anyone could read, since a result would wait behind them."""

    def __init__(self) -> None:
        self._window_ends = 0.0
        self._counts: Counter[object] = Counter()

    def admits(self, line: bytearray) -> bool:
        if b"/progress" not in line:
            return True
        try:
            message = json.loads(line.removeprefix(b"data:").decode())
            if message["method"] != "notifications/progress":
                return True
            params = message["params"]
            is_last = params["progress"] == params.get("total")
            return self._count((params["progressToken"], is_last)) <= PROGRESS_PER_WINDOW
        except ValueError, LookupError, TypeError, RecursionError:
            return True

    def _count(self, key: object) -> int:
        if (now := time.monotonic()) > self._window_ends:
            self._window_ends = now + PROGRESS_WINDOW_SECONDS
            self._counts.clear()
        self._counts[key] += 1
        return self._counts[key]


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise NoAnswer(f"The server sent a message over the limit of {MAX_MESSAGE_BYTES // 2**20} MiB.")


def mended(line: bytes | bytearray) -> str:
    """JSON text without the bad bytes, half surrogate pairs and deep nesting that would cost the whole message."""
    text = line.decode(errors="replace")
    if _SURROGATE.search(text):
        text = _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
    return _flattened(text) if _is_too_deep(line) else text


def _is_too_deep(line: bytes | bytearray) -> bool:
    """Every message comes by here, so no step loops in Python."""
    if line.count(b"[") + line.count(b"{") <= MAX_DEPTH:
        return False
    unescaped = line.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(_BRACKETS_AS_STEPS, _NOT_STRUCTURE).replace(b'""', b"")
    steps = b"".join(structure.split(b'"')[::2])  # Every other piece is the inside of a string.
    return max(accumulate(array("b", steps)), default=0) > MAX_DEPTH


def _flattened(text: str) -> str:
    """Turns each value that lies too deep into a string that holds its text."""
    pieces = []
    depth = copied = deep_start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token["opens"]:
            if depth == MAX_DEPTH:
                deep_start = token.start()
            depth += 1
        elif token["closes"]:
            depth -= 1
            if depth == MAX_DEPTH:
                pieces += [text[copied:deep_start], json.dumps(TOO_DEEP + text[deep_start : token.end()])]
                copied = token.end()
    return "".join(pieces) + text[copied:]
