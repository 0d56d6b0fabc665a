"""A request as bytes, with its cache marks."""

from turnstile.base.wire import Json, dumps, text_block
from turnstile.claude.features import Features
from turnstile.core.ports import Request

REMEMBERED_CONVERSATIONS = 16


def _encode(value: object) -> bytes:
    return dumps(value).encode()


class Encoding:
    """One conversation's tools and messages, each encoded once: a round costs what is new in it."""

    def __init__(self, tools: list[Json]) -> None:
        self.tools, self.encoded_tools = tools, _encode(tools)
        self._messages: list[Json] = []
        self._encoded: list[bytes] = []

    def messages(self, messages: list[Json]) -> list[bytes]:
        # Lists compare by identity first, so this is quick for an append-only history.
        known = max(0, len(self._messages) - 1)
        if messages[:known] != self._messages[:known]:
            known = 0
        self._messages = messages
        self._encoded[known:] = map(_encode, messages[known:])
        return list(self._encoded)


class Encoder:
    def __init__(self, cache_ttl: str) -> None:
        self._mark = {"type": "ephemeral"} if cache_ttl == "5m" else {"type": "ephemeral", "ttl": cache_ttl}
        self._encodings: list[Encoding] = []

    def body(self, request: Request, features: Features) -> bytes:
        encoding = self._encoding(request.tools)
        messages, system = encoding.messages(request.messages), list(map(text_block, request.system))
        if "caching" in features.on:
            system = self._marked(system)
            # The earlier mark is where the last request ended, so it hits however many blocks came since.
            users = (i for i in reversed(range(len(messages))) if request.messages[i]["role"] == "user")
            for _, i in zip(range(2), users, strict=False):
                messages[i] = _encode({"role": "user", "content": self._marked(request.messages[i]["content"])})
        effort = features.effort(request.effort)
        fields = {
            "model": request.model,
            "max_tokens": min(request.max_tokens, features.max_tokens or request.max_tokens),
            "stream": True,
            "system": system,
            "thinking": "thinking" in features.on and {"type": "adaptive", "display": "summarized"},
            "output_config": effort and {"effort": effort},
            "tool_choice": request.text_only and request.tools and {"type": "none"},
            "container": request.container,
        }
        head = _encode({key: value for key, value in fields.items() if value})[:-1]
        return b'%s,"tools":%s,"messages":[%s]}' % (head, encoding.encoded_tools, b",".join(messages))

    def _marked(self, blocks: list[Json]) -> list[Json]:
        return [*blocks[:-1], *({**last, "cache_control": self._mark} for last in blocks[-1:])]

    def _encoding(self, tools: list[Json]) -> Encoding:
        """Each conversation, a subagent's too, has a tool list of its own, which so identifies it."""
        encoding = next((known for known in self._encodings if known.tools is tools), None) or Encoding(tools)
        others = [known for known in self._encodings if known is not encoding]
        self._encodings = [encoding, *others[: REMEMBERED_CONVERSATIONS - 1]]
        return encoding
