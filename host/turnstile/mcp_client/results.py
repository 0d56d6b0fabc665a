"""What a server returns, malformed or not, as content blocks that the API accepts."""

import base64
import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from turnstile.base.media import left_out, media_block
from turnstile.base.wire import MEDIA, Json, dumps, shorten, text_block
from turnstile.core.tools.tool import Result

MOST_MEDIA = 20
MOST_MEDIA_BYTES = 16_000_000
"""As base64, for one result. A request may hold 32 MB in all."""
MOST_MEDIA_SECONDS = 5.0
SHORTEST_REPEAT, MOST_REPEATS = 200, 20
TEXT_TYPES = re.compile(r"^text/|\b(json|xml|yaml|toml|javascript|sql)\b", re.IGNORECASE)


def to_result(raw: Json) -> Result:
    if not isinstance(raw, dict):
        raw = {"content": raw}
    failed = raw.get("isError") in (True, "true")
    items = _listed(raw.get("content"))
    reader = _Reader(text_only=failed)
    blocks = [block for item in items for block in reader.content(item)]
    structured = raw.get("structuredContent", raw.get("toolResult"))  # The latter is from the protocol's first draft.
    if structured is not None and not _repeats(structured, items):
        blocks.append(text_block(_without_repeats(_as_text(structured), items)))
    empty = "[The tool failed and gave no reason.]" if failed else "[The tool returned no content.]"
    return Result(_filled(blocks, empty), "failed" if failed else "done")


def resource_blocks(contents: list[Json]) -> list[Json]:
    reader = _Reader()
    return _filled((block for item in _listed(contents) for block in reader.resource(item)), "[The resource is empty.]")


def prompt_blocks(messages: list[Json]) -> list[Json]:
    """One user turn: a server may not put words into Claude's mouth, so a dialogue is quoted with its roles."""
    turns = [message if isinstance(message, dict) else {"content": message} for message in _listed(messages)]
    dialogue = any(turn.get("role") == "assistant" for turn in turns)
    reader, blocks = _Reader(), []
    for turn in turns:
        said = _filled(block for item in _listed(turn.get("content")) for block in reader.content(item))
        if said and dialogue:
            blocks.append(text_block("[Assistant:]" if turn.get("role") == "assistant" else "[User:]"))
        blocks += said
    return _filled(blocks, "[The prompt is empty.]")


class _Reader:
    """Converts the items of one result, which share the room for images and documents."""

    def __init__(self, *, text_only: bool = False) -> None:
        self._text_only, self._count, self._bytes = text_only, 0, 0
        self._deadline = time.thread_time() + MOST_MEDIA_SECONDS

    def content(self, item: Any) -> Iterator[Json]:
        match item:
            case None | {"type": "text", "text": None}:
                pass
            case {"type": "text", "text": text}:
                yield text_block(_as_text(text))
            case {"type": "image"}:
                yield self._media(item.get("data"), _label("An image", item))
            case {"type": "audio"}:
                yield left_out(_label("Audio", item), "Claude cannot listen to it")
            case {"type": "resource"}:
                yield from self.resource(item.get("resource", item))
            case {"type": "resource_link"}:
                details = {key: item[key] for key in ("name", "title", "description", "size") if item.get(key)}
                yield text_block(f"[{_label('Connection to resource', item)}] {_as_text(details or '')}".rstrip())
            case _:
                yield text_block(_as_text(item))

    def resource(self, item: object) -> Iterator[Json]:
        if not isinstance(item, dict):
            yield from self.content(item)
            return
        label, text, blob = _label("Resource", item), item.get("text"), item.get("blob")
        if not text and TEXT_TYPES.search(_as_text(item.get("mimeType"))) and (data := _decoded(blob)):
            text = data.decode(errors="replace")
        if text or not blob:
            yield text_block(f"[{label} is empty.]" if text in (None, "") else f"[{label}]\n{_as_text(text)}")
            return
        block = self._media(blob, label)
        yield from [text_block(f"[{label}]"), block] if block["type"] in MEDIA else [block]

    def _media(self, encoded: object, label: str) -> Json:
        if self._text_only:
            return left_out(label, "an error can hold only text")
        if self._count >= MOST_MEDIA:
            return left_out(label, f"one result can hold {MOST_MEDIA} images and documents")
        if time.thread_time() > self._deadline:
            return left_out(label, "the images before it took too long to decode")
        if (data := _decoded(encoded)) is None:
            return left_out(label, "its data is not valid base64")
        self._count += 1
        block = media_block(data, label)
        size = len(block["source"]["data"]) if block["type"] in MEDIA else 0
        if self._bytes + size > MOST_MEDIA_BYTES:
            return left_out(label, f"one result can hold {MOST_MEDIA_BYTES // 1_000_000} MB of images and documents")
        self._bytes += size
        return block


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _filled(blocks: Iterable[Json], placeholder: str = "") -> list[Json]:
    kept = [block for block in blocks if block["type"] != "text" or (block["text"] and not block["text"].isspace())]
    return kept or ([text_block(placeholder)] if placeholder else [])


def _as_text(value: object) -> str:
    try:
        return value if isinstance(value, str) else dumps(value)
    except RecursionError:
        return "[A value was left out: it is nested too deeply.]"


def _label(kind: str, item: Json) -> str:
    uri, media_type = (shorten(_as_text(item.get(key) or ""), 2000) for key in ("uri", "mimeType"))
    return " ".join(filter(None, [kind, uri, media_type and f"of type {media_type}"]))


def _decoded(encoded: object) -> bytes | None:
    """Takes base64 as servers send it: wrapped, unpadded, in the URL alphabet, or as a data URL."""
    if not isinstance(encoded, str):
        return None
    text = "".join((encoded.partition(",")[2] if encoded.startswith("data:") else encoded).split()).rstrip("=")
    try:
        return base64.b64decode(text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        return None


def _repeats(structured: object, items: list[object]) -> bool:
    """Whether the content says all that the structured content does."""
    texts = [text for text in _strings(items, "text") if text]
    # SDKs wrap a value that is not an object, and give a list as one block for each item.
    wrapped = isinstance(structured, dict) and len(structured) == 1 and structured.keys() <= {"result", "content"}
    inner = next(iter(structured.values())) if isinstance(structured, dict) and wrapped else structured
    with suppress(RecursionError):
        if items and inner == items:
            return True
        if isinstance(inner, list) and len(inner) == len(texts) > 0 and all(map(_says, texts, inner)):
            return True
        return any(_says(text, inner, structured) for text in texts)
    return False


def _says(text: str, *values: object) -> bool:
    try:
        return text in values or json.loads(text) in values
    except ValueError:
        return False


def _without_repeats(text: str, items: list[object]) -> str:
    """Structured content often holds the same long text or image again, among other fields."""
    long = [value for value in _strings(items, "text", "data", "blob") if SHORTEST_REPEAT <= len(value) < len(text)]
    for value in long[:MOST_REPEATS]:
        text = text.replace(dumps(value), '"[given above]"')
    return text


def _strings(items: list[object], *keys: str) -> Iterator[str]:
    for item in items:
        fields = item.get("resource", item) if isinstance(item, dict) else None
        if isinstance(fields, dict):
            yield from (fields[key] for key in keys if isinstance(fields.get(key), str))
