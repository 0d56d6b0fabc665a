"""The kinds of failed request."""

import re

from turnstile.base.errors import TurnstileError
from turnstile.core.ports import Fault

NO_CREDENTIALS = (
    "There is no API key. Run `turnstile auth login`, set ANTHROPIC_API_KEY, or try `turnstile --demo` without one."
)
# Few refusals have an error code, so their wording has to do. The first match wins.
FAULTS: tuple[tuple[Fault, str], ...] = (
    ("too_long", r"prompt is too long|exceeds? .{0,30}context|context (length|window|size|limit)"),
    ("thinking", r"signature|thinking.? (or .redacted_thinking.? )?block|different conversation|tool.reference"),
    ("media", r"image|\bpdf\b|document|media_"),
)


class Transient(TurnstileError):
    """Worth another try."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Rejected(TurnstileError):
    """The API objects to something in the request."""

    def __init__(self, said: str, status: int, code: str) -> None:
        super().__init__(said)
        self.status, self.code = status, code

    def mentions(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, f"{self.code} {self}", re.IGNORECASE)

    @property
    def fault(self) -> Fault:
        if self.status == 413:
            return "too_big"
        return next((fault for fault, pattern in FAULTS if self.mentions(pattern)), "other")
