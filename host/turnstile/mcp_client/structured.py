"""The data that a tool returns beside its content: what of it is news to Claude, and whether it keeps its promise."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turnstile.base.wire import Json, dumps
from turnstile.schema.validation import misfits

CHECK_SECONDS = 0.5
MOST_BREACHES = 3
GIVEN_ABOVE = "[given above]"
SHORTEST_REPEAT, MOST_REPEATS = 200, 20
WRAPPERS = ("result", "content", "data", "value", "output", "response", "text")
# `toolResult` is from the protocol's first draft. The last is how servers without an SDK tend to misspell it.
STRUCTURED_KEYS = ("structuredContent", "toolResult", "structured_content")
PROTOCOL_KEYS = {"content", "isError", "is_error", "_meta", "resultType", "ttlMs", "cacheScope", *STRUCTURED_KEYS}


def structured_part(raw: Json) -> Any:
    return next((raw[key] for key in STRUCTURED_KEYS if raw.get(key) is not None), None)


def stray_part(raw: Json) -> Json:
    """Data in a place where the protocol has none."""
    return {key: value for key, value in raw.items() if key not in PROTOCOL_KEYS and value is not None}


def news(data: object, items: list[object]) -> str:
    """The data as text, less what the content items say already. Empty if they say it all."""
    texts = [text for text in _strings(items, "text") if text]
    meanings = list(map(meaning, texts))
    # SDKs give a list as one item for each of its entries, and some repeat the items themselves.
    said = [*meanings, meanings, texts, items] if items else []
    if _is_said(data, said):
        return ""
    if isinstance(data, dict):
        data = {
            key: GIVEN_ABOVE if _is_bulky(value) and _is_said(value, said) else value for key, value in data.items()
        }
    text = data if isinstance(data, str) else dumps(data)
    long = [value for value in _strings(items, "text", "data", "blob") if SHORTEST_REPEAT <= len(value) < len(text)]
    for value in long[:MOST_REPEATS]:
        text = text.replace(dumps(value), dumps(GIVEN_ABOVE))
    return text


def breach(output_schema: Json, data: Any) -> str:
    """How the data breaks the schema. Empty if it does not, or if that cannot be found out."""
    if data is None:
        return "it has no structured content"
    try:
        return "; ".join(map(str, misfits(output_schema, data, CHECK_SECONDS)[:MOST_BREACHES]))
    except Exception:  # The schema may be at fault, or the result too large.
        return ""


def meaning(value: object) -> object:
    """The value that a text of JSON stands for."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _is_said(value: object, said: list[Any]) -> bool:
    if meaning(value) in said:
        return True
    if isinstance(value, list):
        return bool(value) and [meaning(_text_of(entry)) for entry in value] in said
    if not isinstance(value, dict) or len(value) != 1:
        return False
    [(key, inner)] = value.items()
    # The key of {"balance": 42} says something that a bare 42 does not.
    return (key in WRAPPERS or _is_bulky(inner)) and _is_said(inner, said)


def _is_bulky(value: object) -> bool:
    return len(value) >= SHORTEST_REPEAT if isinstance(value, str) else isinstance(value, list | dict) and bool(value)


def _text_of(entry: object) -> object:
    return entry.get("text") if isinstance(entry, dict) and entry.get("type") == "text" else entry


def _strings(items: list[object], *keys: str) -> Iterator[str]:
    for item in items:
        fields = item.get("resource", item) if isinstance(item, dict) else None
        if isinstance(fields, dict):
            yield from (fields[key] for key in keys if isinstance(fields.get(key), str))
