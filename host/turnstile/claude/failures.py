"""A failed request: what the endpoint said, and whether to try again."""

import re

from turnstile.base.errors import TurnstileError
from turnstile.core.ports import Fault

ATTEMPTS = 6
INVALID_REQUEST = (400, 413, 415, 422)
BUSY = (429, 529)
TOO_LONG = r"(prompt|input) is too long|exceeds? .{0,30}context|context (length|window|size|limit)"
MEDIA = r"\bimage|\bpdf\b|\bdocuments?\b|media_|modal|\bvision\b"
# Few refusals have an error code, so their wording has to do. The first match wins.
FAULTS: tuple[tuple[Fault, str], ...] = (
    ("too_long", TOO_LONG),
    ("thinking", r"signature|thinking.? (or .redacted_thinking.? )?block|different conversation|tool.reference"),
    ("media", MEDIA),
)


class ApiFailure(TurnstileError):
    """A request that brought no whole reply. The message is for the person, and the fields are for deciding."""

    def __init__(
        self,
        message: str,
        *,
        attempts: int = 1,
        status: int | None = None,
        said: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.attempts = attempts
        """How many tries it is worth in all."""
        self.status = status
        """Set if the endpoint answered with an error."""
        self.said = said
        """That error's own code and words."""
        self.retry_after = retry_after

    def mentions(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.said, re.IGNORECASE)

    @property
    def fault(self) -> Fault:
        if self.status == 413:
            return "too_big"
        return next((fault for fault, pattern in FAULTS if self.mentions(pattern)), "other")


class ProtocolBroken(ApiFailure):
    """The endpoint answers, but not as the Messages API does. Another try would cost as much and end the same."""

    def __init__(self, how: str) -> None:
        super().__init__(f"The endpoint does not answer like the Messages API: {how}. Check its address and version.")
