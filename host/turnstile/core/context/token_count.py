"""How many tokens a history has. Models differ by half in the bytes that make a token, so that rate is learned."""

from turnstile.base.wire import BYTES_PER_TOKEN, Json, of_type, prompt_tokens, tokens
from turnstile.core.events import ReplyReceived

FEWEST_BYTES, MOST_BYTES = 1.0, 6.0
"""A rate outside these comes from an endpoint that makes its usage up."""


class TokenCount:
    """Follows what has been sent, by the API's own count where there is one and else by estimate."""

    def __init__(self) -> None:
        self.bytes_per_token: float = BYTES_PER_TOKEN
        self.sent = 0
        self._usual = 0
        """What has been sent, estimated at the usual rate."""

    def estimate(self, blocks: list[Json]) -> int:
        return tokens(blocks, self.bytes_per_token)

    def restart(self, blocks: list[Json]) -> None:
        self.sent = self.estimate(blocks)
        self._usual = tokens(blocks)

    def add(self, outgoing: list[Json], reply: ReplyReceived, *, only_text: bool) -> None:
        self._usual += tokens(outgoing)
        counted = prompt_tokens(reply.usage)
        # With server-side tools, usage is the sum over several passes and not the size of the context.
        if counted and not of_type(reply.content, "server_tool_use"):
            self.sent = counted + (reply.usage.get("output_tokens") or 0)
            rate = self._usual * BYTES_PER_TOKEN / counted
            if only_text and FEWEST_BYTES <= rate <= MOST_BYTES:
                self.bytes_per_token = rate
        else:
            self.sent += self.estimate([*outgoing, *reply.content])
        self._usual += tokens(reply.content)
