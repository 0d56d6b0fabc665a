"""Messages and content blocks stay in the Messages API's wire form: plain JSON values."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from turnstile.base.cutting import start_of

Json = dict[str, Any]

BYTES_PER_TOKEN = 4
MEDIA = ("image", "document")
INVALID_JSON = "invalid_json_from_the_model"
"""The only key of a tool input that could not be parsed."""
IMAGE_TOKENS = 1600
PDF_BYTES_PER_TOKEN = 40


@dataclass(frozen=True, eq=False)
class Unloaded:
    """In place of the data of an image or a PDF that stays on disk until `str` or `dumps` needs it."""

    size: int
    load: Callable[[], str]

    def __len__(self) -> int:
        return self.size

    def __str__(self) -> str:
        return self.load()


def well_formed(text: str) -> str:
    """Replaces half surrogate pairs, which can be neither sent, saved nor drawn."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def dumps(value: object, *, sort_keys: bool = False) -> str:
    return well_formed(_encoder(sort_keys).encode(value))


@cache
def _encoder(sort_keys: bool) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys, default=_load)


def _load(value: object) -> str:
    if not isinstance(value, Unloaded):
        raise TypeError(f"{type(value).__name__} is not JSON")
    return str(value)


def parse_object(text: str) -> Json:
    """Raises ValueError unless it is a JSON object that can be sent on: no NaN, and no half surrogates left in it."""
    try:
        value = json.loads(well_formed(json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False)))
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
    if not isinstance(value, dict):
        raise ValueError("it is not an object")
    return value


def text_block(text: str) -> Json:
    return {"type": "text", "text": well_formed(text)}


def text_of(content: Iterable[Json], separator: str = "\n") -> str:
    return separator.join(block["text"] for block in content if block["type"] == "text")


def of_type(content: Iterable[Json], *types: str) -> list[Json]:
    return [block for block in content if block["type"] in types]


def text_tokens(text: str, bytes_per_token: float = BYTES_PER_TOKEN) -> int:
    return int(len(text.encode(errors="replace")) / bytes_per_token)


def tokens(blocks: Iterable[Json], bytes_per_token: float = BYTES_PER_TOKEN) -> int:
    """An estimate for content blocks or tool definitions. Only the API can count exactly."""
    return sum(_block_tokens(block, bytes_per_token) for block in blocks)


def _block_tokens(block: Json, bytes_per_token: float) -> int:
    match block:
        case {"type": "image"}:
            return IMAGE_TOKENS
        case {"type": "document", "source": {"type": "base64", "data": data}}:
            return max(IMAGE_TOKENS, len(data) // PDF_BYTES_PER_TOKEN)
        case {"type": "tool_result", "content": content}:
            return text_tokens(dumps({**block, "content": []}), bytes_per_token) + tokens(content, bytes_per_token)
    return text_tokens(dumps(block), bytes_per_token)


def prompt_tokens(usage: Json) -> int:
    """The size of a request's prompt, cached or not."""
    return sum(
        usage.get(key) or 0 for key in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else start_of(text, length - 1) + "…"
