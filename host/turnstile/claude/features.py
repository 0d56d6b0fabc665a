"""What a model takes: from its name at first, then from the Models API, then from what the endpoint refuses."""

import re
from dataclasses import dataclass, field
from typing import get_args

from turnstile.base.wire import Json
from turnstile.claude.failures import Rejected
from turnstile.core.options import Effort
from turnstile.core.ports import ModelInfo

EFFORTS: tuple[str, ...] = get_args(Effort)
USUAL_WINDOW, LARGE_WINDOW = 200_000, 1_000_000
BEFORE_ADAPTIVE_THINKING = r"claude-3|(haiku|sonnet|opus)-4(-[015])?(?![-.]\d\b)"
BEFORE_TOOL_SEARCH = r"claude-3|(sonnet|opus)-4(-[01])?(?![-.]\d\b)"
NAMED_IN_REFUSAL = {
    "deferral": r"defer_loading|tool_search",
    "strict": r"\bstrict\b|schema is too complex|grammar|schema.compilation",
    "thinking": r"thinking",
    "effort": r"effort|output_config",
    "caching": r"cache_control",
}


@dataclass
class Features:
    window: int
    max_tokens: int | None = None
    efforts: tuple[str, ...] = EFFORTS
    on: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, name: str, reported: Json) -> "Features":
        capabilities = reported.get("capabilities")
        capabilities = capabilities if isinstance(capabilities, dict) else {}
        claude = "claude" in name.lower() or "thinking" in capabilities
        adaptive = claude and not re.search(BEFORE_ADAPTIVE_THINKING, name)
        searches = claude and not re.search(BEFORE_TOOL_SEARCH, name)

        def supported(guess: bool, *path: str) -> bool:
            node = capabilities
            for key in path:
                node = node.get(key) or {}
            return bool(node.get("supported", guess))

        on = {
            "caching": True,
            "deferral": searches,
            "strict": supported(searches, "structured_outputs"),
            "thinking": supported(adaptive, "thinking", "types", "adaptive"),
            "effort": supported(adaptive, "effort"),
        }
        return cls(
            window=reported.get("max_input_tokens") or (LARGE_WINDOW if adaptive else USUAL_WINDOW),
            max_tokens=reported.get("max_tokens"),
            efforts=tuple(level for level in EFFORTS if supported("effort" not in capabilities, "effort", level)),
            on={feature for feature, is_on in on.items() if is_on},
        )

    def info(self) -> ModelInfo:
        return ModelInfo(self.window, "deferral" in self.on, "strict" in self.on, "price" in self.on)

    def effort(self, wanted: str) -> str | None:
        """The highest level that the model has, up to the wanted one."""
        levels = [level for level in EFFORTS[: EFFORTS.index(wanted) + 1] if level in self.efforts]
        return levels[-1] if levels and "effort" in self.on else None

    def give_up(self, rejected: Rejected, max_tokens: int) -> str | None:
        """Leaves out from now on what the refusal names, and says what that was."""
        if (cap := rejected.mentions(r"max_tokens: \d+ > (\d+)")) and int(cap[1]) < min(
            max_tokens, self.max_tokens or max_tokens
        ):
            self.max_tokens = int(cap[1])
            return f"replies of over {self.max_tokens:,} tokens"
        for feature, pattern in NAMED_IN_REFUSAL.items():
            if feature in self.on and rejected.mentions(pattern):
                self.on.remove(feature)
                return feature
        return None

    def learn_window(self, rejected: Rejected) -> None:
        if size := rejected.mentions(r"> (\d+) maximum|context (?:size|length|window)\D{1,12}(\d{4,})"):
            self.window = min(self.window, int(size[1] or size[2]))
