"""What a server said and was sent, kept in memory for the person to look at. Secrets are masked on the way out."""

import time
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

from turnstile.base.wire import parse_object, shorten
from turnstile.privacy.entry_secrets import without_secrets
from turnstile.privacy.secrets import redact

LOG_LINES = 500
LOG_LINE_CHARACTERS = 2000
MESSAGES = 500
MESSAGE_CHARACTERS = 100_000
TRAFFIC_CHARACTERS = 2_000_000
LONGEST_SECRET = 100_000


@dataclass(kw_only=True, eq=False)
class Message:
    """One JSON-RPC message as it crossed the wire. It is masked and parsed only if someone looks at it."""

    at: float
    sent: bool
    unmasked: str = field(repr=False)

    @cached_property
    def text(self) -> str:
        """That of a long message is cut, and then no longer JSON."""
        return redact(without_secrets({"message": self.unmasked})["message"])

    @cached_property
    def summary(self) -> str:
        """Such as `tools/call #3` or `result #3`."""
        try:
            fields = parse_object(self.unmasked)
        except ValueError:
            return "a long message" if len(self.unmasked) == MESSAGE_CHARACTERS else "not JSON"
        kind = fields.get("method") or ("error" if fields.get("error") else "result")
        return shorten(redact(f"{kind} #{fields['id']}" if "id" in fields else str(kind)), 100)


class Records:
    """One server's log and latest traffic, over all of its connections."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=LOG_LINES)
        self._messages: deque[Message] = deque()
        self._characters = 0

    def log(self, text: str) -> None:
        self._lines.extend(_cut(line, LOG_LINE_CHARACTERS) for line in text.splitlines()[-LOG_LINES:])

    def message(self, text: str, *, sent: bool) -> None:
        text = _cut(text.strip(), MESSAGE_CHARACTERS)
        if not text:
            return
        self._messages.append(Message(at=time.time(), sent=sent, unmasked=text))
        self._characters += len(text)
        while len(self._messages) > MESSAGES or self._characters > TRAFFIC_CHARACTERS:
            self._characters -= len(self._messages.popleft().unmasked)

    def lines(self) -> list[str]:
        return redact("\n".join(self._lines)).splitlines()

    def traffic(self) -> list[Message]:
        return list(self._messages)


def _cut(text: str, length: int) -> str:
    """Masks before it cuts, since the first half of a secret would not be recognised later."""
    return text if len(text) <= length else shorten(redact(text[: length + LONGEST_SECRET]), length)
