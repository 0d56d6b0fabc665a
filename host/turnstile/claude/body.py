"""A request as bytes, with its cache marks."""

import hashlib
import re
from dataclasses import dataclass

from turnstile.base.wire import Json, dumps, text_block
from turnstile.claude.features import Feature, Features
from turnstile.core.ports import Request

REMEMBERED_CONVERSATIONS = 64
SMALLEST_CACHED_BYTES = 1500
"""The API caches nothing under 512 tokens."""
FORBIDDEN_IN_ID = re.compile(r"[^a-zA-Z0-9_-]")
LONGEST_ID = 128


@dataclass(frozen=True, kw_only=True)
class Body:
    """An encoded request."""

    content: bytes
    prefix: int | None
    """Equal for requests that can share a cached prefix. None if it is not cached."""
    max_tokens: int


class Encoding:
    """One conversation's tools and messages, each encoded once: a round costs what is new in it."""

    def __init__(self, tools: list[Json], features: Features) -> None:
        self.tools = tools
        self.encoded_tools = _encode(features.offered(tools))
        self._features, self._on = features, set(features.on)
        self._messages: list[Json] = []
        self._encoded: list[bytes] = []

    def suits(self, features: Features) -> bool:
        return features is self._features and features.on == self._on

    def messages(self, messages: list[Json]) -> list[bytes]:
        # Lists compare by identity first, so this is quick for an append-only history.
        known = max(0, len(self._messages) - 1)
        if messages[:known] != self._messages[:known]:
            known = 0
        self._messages = messages
        self._encoded[known:] = map(self.message, messages[known:])
        return list(self._encoded)

    def message(self, message: Json) -> bytes:
        if Feature.FOREIGN_IDS in self._on:
            return _encode(message)
        return _encode({**message, "content": list(map(_with_valid_ids, message["content"]))})


class Encoder:
    """Encodes the requests of all conversations, and remembers the latest."""

    def __init__(self, cache_ttl: str) -> None:
        self._mark = {"type": "ephemeral"} if cache_ttl == "5m" else {"type": "ephemeral", "ttl": cache_ttl}
        self._encodings: list[Encoding] = []

    def body(self, request: Request, features: Features) -> Body:
        encoding = self._encoding(request.tools, features)
        messages, tools = encoding.messages(request.messages), encoding.encoded_tools
        system = list(map(text_block, request.system))
        prefix_bytes = len(tools) + sum(map(len, request.system))
        caching = Feature.CACHING in features.on
        if caching:
            system = self._marked(system)
            # The earlier mark is where the last request ended, so it hits however many blocks came since.
            users = (i for i in reversed(range(len(messages))) if request.messages[i]["role"] == "user")
            for _, i in zip(range(2), users, strict=False):
                messages[i] = encoding.message(
                    {"role": "user", "content": self._marked(request.messages[i]["content"])}
                )
        effort = features.effort(request.effort)
        max_tokens = features.reply_room(request.max_tokens, prompt_bytes=prefix_bytes + sum(map(len, messages)))
        fields = {
            "model": features.model_id,
            "max_tokens": max_tokens,
            "stream": True,
            "system": system,
            "thinking": Feature.THINKING in features.on and {"type": "adaptive", "display": "summarized"},
            "output_config": effort and {"effort": effort},
            "tool_choice": request.text_only and request.tools and {"type": "none"},
            "container": request.container,
        }
        head = _encode({key: value for key, value in fields.items() if value})[:-1]
        cached = caching and prefix_bytes >= SMALLEST_CACHED_BYTES
        return Body(
            content=b'%s,"tools":%s,"messages":[%s]}' % (head, tools, b",".join(messages)),
            prefix=hash((features.model_id, tools, *request.system)) if cached else None,
            max_tokens=max_tokens,
        )

    def _marked(self, blocks: list[Json]) -> list[Json]:
        return [*blocks[:-1], *({**last, "cache_control": self._mark} for last in blocks[-1:])]

    def _encoding(self, tools: list[Json], features: Features) -> Encoding:
        """Each conversation, a subagent's too, has a tool list of its own, which so identifies it."""
        encoding = next((known for known in self._encodings if known.tools is tools), None)
        if not (encoding and encoding.suits(features)):
            encoding = Encoding(tools, features)
        others = [known for known in self._encodings if known.tools is not tools]
        self._encodings = [encoding, *others[: REMEMBERED_CONVERSATIONS - 1]]
        return encoding


def _encode(value: object) -> bytes:
    return dumps(value).encode()


def _with_valid_ids(block: Json) -> Json:
    """Other models write ids such as `functions.lookup:0`. They need them back so, but Claude refuses them."""
    if block["type"] == "tool_use":
        return {**block, "id": _valid(block["id"]), "name": _valid(block["name"])}
    if block["type"] == "tool_result":
        return {**block, "tool_use_id": _valid(block["tool_use_id"])}
    return block


def _valid(name: str) -> str:
    if 0 < len(name) <= LONGEST_ID and not FORBIDDEN_IN_ID.search(name):
        return name
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"{FORBIDDEN_IN_ID.sub('_', name)[:40]}_{digest}"
