"""What a server returns, malformed or not, as content blocks that the API accepts."""

import base64
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from turnstile.base.media import left_out, media_or_note
from turnstile.base.wire import MEDIA, Json, dumps, shorten, text_block, text_of, well_formed
from turnstile.core.tools.tool import Result
from turnstile.mcp_client import structured
from turnstile.privacy.secrets import redact, redact_value

MOST_MEDIA = 20
MOST_MEDIA_BYTES = 16_000_000
"""As base64, for one result. A request may hold 32 MB in all."""
MOST_MEDIA_SECONDS = 5.0
TEXT_TYPES = re.compile(r"^text/|\b(json|xml|yaml|toml|javascript|sql)\b", re.IGNORECASE)


def to_result(raw: Json, output_schema: Json | None = None) -> Result:
    failed = raw.get("isError", raw.get("is_error")) in (True, "true")
    items = _listed(raw.get("content"))
    reader = _Reader(text_only=failed)
    blocks = _filled(block for item in items for block in reader.content(item))
    data, stray = structured.structured_part(raw), structured.stray_part(raw)
    beside = [part for part in (data, stray or None) if part is not None]
    if data is None and not blocks:
        data = stray or None
    elif (
        data is None
        and (output_schema or reader.losses)
        and isinstance(parsed := structured.meaning(text_of(blocks)), dict)
    ):
        data = parsed
    blocks += [text_block(structured.news(part, items)) for part in beside]
    empty = "[The tool failed and gave no reason.]" if failed else "[The tool returned no content.]"
    blocks = _filled([*blocks, *reader.losses], empty)
    if output_schema and not failed and (breach := structured.breach(output_schema, data)):
        blocks.append(text_block(f"[This result breaks the tool's own outputSchema: {breach}.]"))
    plain = _plain_text(items) if data is None else None
    return Result(_redacted(blocks), "failed" if failed else "done", structured=redact_value(data), plain=plain)


def resource_result(contents: object) -> Result:
    items = [{"type": "resource", "resource": item} for item in _listed(contents)]
    return Result(resource_blocks(contents), plain=_plain_text(items))


def resource_blocks(contents: object) -> list[Json]:
    reader = _Reader()
    blocks = [block for item in _listed(contents) for block in reader.resource(item)]
    return _redacted(_filled([*blocks, *reader.losses], "[The resource is empty.]"))


def prompt_blocks(messages: object) -> list[Json]:
    """One user turn: a server may not put words into Claude's mouth, so a dialogue is quoted with its roles."""
    turns = [message if isinstance(message, dict) else {"content": message} for message in _listed(messages)]
    dialogue = any(turn.get("role") == "assistant" for turn in turns)
    reader, blocks = _Reader(), []
    for turn in turns:
        said = _filled(block for item in _listed(turn.get("content")) for block in reader.content(item))
        if said and dialogue:
            blocks.append(text_block("[Assistant:]" if turn.get("role") == "assistant" else "[User:]"))
        blocks += said
    return _redacted(_filled([*blocks, *reader.losses], "[The prompt is empty.]"))


class _Reader:
    """Converts the items of one result, which share the room for images and documents."""

    def __init__(self, *, text_only: bool = False) -> None:
        self._text_only, self._count, self._bytes = text_only, 0, 0
        self.losses: list[Json] = []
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
                yield text_block(f"[{_label('Link to resource', item)}] {_as_text(details or '')}".rstrip())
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
        block, loss = media_or_note(data, label)
        size = len(block["source"]["data"]) if block["type"] in MEDIA else 0
        if self._bytes + size > MOST_MEDIA_BYTES:
            return left_out(label, f"one result can hold {MOST_MEDIA_BYTES // 1_000_000} MB of images and documents")
        self._bytes += size
        if loss:
            self.losses.append(text_block(f"[Image or document {self._count} of this result was {loss}.]"))
        return block


def _plain_text(items: Iterable[object]) -> str | None:
    """None if any item is not text."""
    texts = []
    for item in items:
        match item:
            case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
                texts.append(text)
            case _:
                return None
    return redact(well_formed("\n".join(texts)))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _filled(blocks: Iterable[Json], placeholder: str = "") -> list[Json]:
    kept = [block for block in blocks if block["type"] != "text" or (block["text"] and not block["text"].isspace())]
    return kept or ([text_block(placeholder)] if placeholder else [])


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else dumps(value)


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


def _redacted(blocks: list[Json]) -> list[Json]:
    return [block | {"text": redact(block["text"])} if block["type"] == "text" else block for block in blocks]
