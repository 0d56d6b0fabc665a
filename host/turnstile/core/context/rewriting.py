"""The ways in which a history can be made smaller or acceptable again. Each returns new messages."""

from collections.abc import Callable, Iterator

from turnstile.base.wire import MEDIA, Json, text_block, tokens

THINKING = ("thinking", "redacted_thinking")
SMALL_RESULT_TOKENS = 60


def _mapped(messages: list[Json], change: Callable[[Json], Json]) -> list[Json]:
    return [{**message, "content": [change(block) for block in message["content"]]} for message in messages]


def _bound_to_prefix(block: Json) -> bool:
    if block["type"] == "server_tool_use":
        return bool(block["name"].startswith("tool_search"))
    return block["type"] in (*THINKING, "tool_search_tool_result")


def unbound(messages: list[Json]) -> list[Json]:
    """Without the thinking and tool searches that are valid only behind the prefix they were made with."""
    contents = ([block for block in message["content"] if not _bound_to_prefix(block)] for message in messages)
    return [{**message, "content": content} for message, content in zip(messages, contents, strict=True) if content]


def results_cleared(messages: list[Json]) -> list[Json]:
    def clear(block: Json) -> Json:
        if block["type"] != "tool_result" or tokens(block["content"]) <= SMALL_RESULT_TOKENS:
            return block
        return {**block, "content": [text_block("[Cleared to save room; read_result has it under this call's id.]")]}

    return _mapped(messages, clear)


def media(content: list[Json]) -> Iterator[Json]:
    for block in content:
        if block["type"] in MEDIA:
            yield block
        elif block["type"] == "tool_result":
            yield from media(block["content"])


def media_bytes(block: Json) -> int:
    return len(block["source"].get("data", ""))


def media_removed(messages: list[Json], keep_count: int = 0, keep_bytes: int = 0) -> list[Json]:
    """With notes in place of all images and documents but the newest that fit."""
    kept: set[int] = set()
    for block in reversed([block for message in messages for block in media(message["content"])]):
        keep_bytes -= media_bytes(block)
        if len(kept) >= keep_count or keep_bytes < 0:
            break
        kept.add(id(block))

    def remove(block: Json) -> Json:
        if block["type"] == "tool_result":
            return {**block, "content": [remove(inner) for inner in block["content"]]}
        if block["type"] in MEDIA and id(block) not in kept:
            return text_block(f"[An attached {block['type']} was removed here: the API could not take it.]")
        return block

    return _mapped(messages, remove)
