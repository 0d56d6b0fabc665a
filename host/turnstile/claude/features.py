"""What a model takes: from its name at first, then from the Models API, then from what the endpoint refuses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import get_args

from turnstile.base.wire import Json
from turnstile.core.choices import Effort
from turnstile.core.ports import ModelInfo

EFFORTS: tuple[str, ...] = get_args(Effort)
USUAL_WINDOW, LARGE_WINDOW = 200_000, 1_000_000
BEFORE_ADAPTIVE_THINKING = r"claude-3|(haiku|sonnet|opus)-4(-[015])?(?![-.]\d\b)"
BEFORE_TOOL_SEARCH = r"claude-3|(sonnet|opus)-4(-[01])?(?![-.]\d\b)"
FEWEST_BYTES_PER_TOKEN = 2


class Feature(Enum):
    """Something that a request can do without. Its value names it to the person."""

    CACHING = "caching"
    DEFERRAL = "tool search"
    STRICT = "strict"
    THINKING = "thinking"
    EFFORT = "effort"
    FOREIGN_IDS = "another model's form of call ids"


@dataclass(kw_only=True)
class Features:
    """What one model at one endpoint takes, as far as is known."""

    model_id: str
    window: int
    max_tokens: int | None
    efforts: tuple[str, ...]
    on: set[Feature]
    server_tools: Mapping[str, Json | None] = field(default_factory=dict)
    """As in Provider."""
    has_answered: bool = False

    @classmethod
    def of(cls, name: str, reported: Json) -> Features:
        capabilities = reported.get("capabilities")
        capabilities = capabilities if isinstance(capabilities, dict) else {}
        claude = "claude" in name.lower() or "thinking" in capabilities
        adaptive = claude and not re.search(BEFORE_ADAPTIVE_THINKING, name)
        searches = claude and not re.search(BEFORE_TOOL_SEARCH, name)

        def supported(guess: bool, *path: str) -> bool:
            node = capabilities
            for key in path:
                node = child if isinstance(child := node.get(key), dict) else {}
            return bool(node.get("supported", guess))

        on = {
            Feature.CACHING: True,
            Feature.DEFERRAL: searches,
            Feature.STRICT: supported(searches, "structured_outputs"),
            Feature.THINKING: supported(adaptive, "thinking", "types", "adaptive"),
            Feature.EFFORT: supported(adaptive, "effort"),
            Feature.FOREIGN_IDS: not claude,
        }
        return cls(
            model_id=name,
            window=_count(reported.get("max_input_tokens")) or (LARGE_WINDOW if adaptive else USUAL_WINDOW),
            max_tokens=_count(reported.get("max_tokens")),
            efforts=tuple(level for level in EFFORTS if supported("effort" not in capabilities, "effort", level)),
            on={feature for feature, is_on in on.items() if is_on},
        )

    def info(self, *, priced: bool = False) -> ModelInfo:
        deferral, strict = Feature.DEFERRAL in self.on, Feature.STRICT in self.on
        return ModelInfo(window=self.window, deferral=deferral, strict=strict, priced=priced)

    def effort(self, wanted: str) -> str | None:
        """The highest level that the model has, up to the wanted one."""
        levels = [level for level in EFFORTS[: EFFORTS.index(wanted) + 1] if level in self.efforts]
        return levels[-1] if levels and Feature.EFFORT in self.on else None

    @property
    def least_reply_room(self) -> int:
        """Compaction leaves this much of the window free."""
        return self.window // 4

    def reply_room(self, wanted: int, *, prompt_bytes: int) -> int:
        """The `max_tokens` to ask for. Many servers refuse one that does not fit into the window beside the prompt."""
        free = self.window - prompt_bytes // FEWEST_BYTES_PER_TOKEN
        return min(wanted, self.max_tokens or wanted, max(free, self.least_reply_room))

    def offered(self, tools: list[Json]) -> list[Json]:
        """Without those of Anthropic's own tools that the provider lacks."""
        adapted = (self.server_tools.get(tool["name"], tool) if "type" in tool else tool for tool in tools)
        return [tool for tool in adapted if tool]


def _count(reported: object) -> int | None:
    return reported if isinstance(reported, int) and reported > 0 else None
