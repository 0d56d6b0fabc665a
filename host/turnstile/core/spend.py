"""What has been spent."""

from collections import Counter
from dataclasses import dataclass, field

from turnstile.base.wire import prompt_tokens
from turnstile.core.events import ReplyReceived

TOKEN_KINDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


@dataclass
class Spend:
    """Adds up the turns, tokens and dollars of replies."""

    turns: int = 0
    usage: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(TOKEN_KINDS, 0)))
    known_cost: float = 0.0
    cache_saving: float = 0.0
    unpriced: bool = False

    def add(self, reply: ReplyReceived) -> None:
        self.turns += reply.stop_reason is not None and reply.use != "summary"
        self.usage.update({kind: reply.usage.get(kind) or 0 for kind in TOKEN_KINDS})
        self.known_cost += reply.cost or 0.0
        self.cache_saving += reply.cache_saving
        self.unpriced |= reply.cost is None

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.known_cost

    @property
    def cache_hit_rate(self) -> float:
        return self.usage["cache_read_input_tokens"] / (prompt_tokens(self.usage) or 1)
