"""What can be learned from a refused request, so that another may pass."""

import re
from dataclasses import dataclass

from turnstile.base.wire import MEDIA, Json
from turnstile.claude import failures
from turnstile.claude.failures import ApiFailure
from turnstile.claude.features import Feature, Features
from turnstile.core.events import Emit, Noticed
from turnstile.core.ports import Request, RequestRefused

GRAMMAR_TROUBLE = r"schema is too complex|grammar|schema.compilation"
NAMED_IN_REFUSAL = {
    Feature.FOREIGN_IDS: r"tool_use\W{1,3}(id|name)\b|tool_use_id\W{1,3}string",
    Feature.DEFERRAL: r"defer_loading|tool_search",
    Feature.STRICT: rf"\bstrict\b|{GRAMMAR_TROUBLE}",
    Feature.THINKING: r"thinking",
    Feature.EFFORT: r"effort|output_config",
    Feature.CACHING: r"cache_control",
}
WINDOW = r"> (\d+) maximum|\d+ \+ \d+ > (\d+)|context (?:size|length|window)\D{1,12}(\d{4,})"
SMALLEST_REPLY_CAP = 512


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """A failure beside the request that drew it."""

    failure: ApiFailure
    request: Request
    max_tokens: int
    """As it was sent."""
    features: Features
    sent_with: frozenset[Feature]
    """Requests in parallel are refused alike, though only the first finds the feature still on."""
    emit: Emit

    def mendable(self) -> RequestRefused | None:
        """None unless something in the request is at fault."""
        failure = self.failure
        if Feature.STRICT in self.sent_with and failure.mentions(GRAMMAR_TROUBLE):  # Also as a 429 or a 5xx.
            return self._without(Feature.STRICT)
        if failure.status in failures.INVALID_REQUEST:
            return self._invalid()
        # Gateways and local servers give these two faults a 404 or a 500.
        if failure.status in (404, 500, 501):
            if failure.mentions(failures.TOO_LONG):
                return self._too_long()
            if self._is_about_media():
                return RequestRefused("media", str(failure))
        return None

    def _invalid(self) -> RequestRefused:
        failure, tool = self.failure, self._named_tool()
        if tool.get("type", "").startswith("tool_search") and Feature.DEFERRAL in self.sent_with:
            return self._without(Feature.DEFERRAL)
        if tool or failure.fault == "other":
            for feature, pattern in NAMED_IN_REFUSAL.items():
                if feature in self.sent_with and failure.mentions(pattern):
                    return self._without(feature)
        if tool:
            return RequestRefused("tool", str(failure), tool["name"])
        if failure.fault == "too_long":
            return self._too_long()
        if cap := self._reply_cap():
            self.features.max_tokens = cap
            return self._again_without(f"replies of over {cap:,} tokens")
        return RequestRefused(failure.fault, str(failure))

    def _named_tool(self) -> Json:
        place, tools = self.failure.mentions(r"\btools[.\[](\d+)"), self.features.offered(self.request.tools)
        return tools[int(place[1])] if place and int(place[1]) < len(tools) else {}

    def _reply_cap(self) -> int | None:
        """However it is worded, the cap is the largest number that is less than what was asked for."""
        if not self.failure.mentions(r"max.(\w+.)?tokens|maximum (output )?tokens"):
            return None
        numbers = (int(digits.replace(",", "")) for digits in re.findall(r"\b\d+(?:,\d{3})*\b", self.failure.said))
        return max((number for number in numbers if SMALLEST_REPLY_CAP <= number < self.max_tokens), default=None)

    def _too_long(self) -> RequestRefused:
        features = self.features
        if stated := self.failure.mentions(WINDOW):
            features.window = min(features.window, int(next(filter(None, stated.groups()))))
        # Many servers count the room for the reply too. If that is to blame, the history can stay as it is.
        if self.failure.mentions(rf"\b{self.max_tokens}\b") and self.max_tokens > features.least_reply_room:
            features.max_tokens = features.least_reply_room
            return self._again_without(f"replies of over {features.max_tokens:,} tokens")
        return RequestRefused("too_long", str(self.failure))

    def _is_about_media(self) -> bool:
        blocks = [block for message in self.request.messages for block in message["content"]]
        blocks += [inner for block in blocks if block["type"] == "tool_result" for inner in block["content"]]
        if not any(block["type"] in MEDIA for block in blocks):
            return False
        # A model that has answered exists, so its 404 has another reason.
        if self.failure.status == 404 and self.features.has_answered:
            return True
        said = self.failure.said.replace(self.features.model_id, "")
        return bool(re.search(failures.MEDIA, said, re.IGNORECASE))

    def _without(self, feature: Feature) -> RequestRefused:
        if feature not in self.features.on:
            return RequestRefused("feature", str(self.failure))
        self.features.on.remove(feature)
        return self._again_without(feature.value)

    def _again_without(self, what: str) -> RequestRefused:
        self.emit(Noticed(f"The endpoint does not take {what} for {self.request.model}, so that is left out.", "info"))
        return RequestRefused("feature", str(self.failure))
