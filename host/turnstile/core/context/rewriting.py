"""The ways in which a history can be made smaller or acceptable again. Each returns new messages."""

from collections.abc import Callable, Container, Iterator

from turnstile.base.wire import MEDIA, Json, dumps, text_block, tokens

THINKING = ("thinking", "redacted_thinking")
SMALL_RESULT_TOKENS = 60
WITHHELD = (
    "[The call was made, but the API would not take its result, so that is left out. Do not repeat the call. "
    "read_result can search the result under this call's id.]"
)


def blocks_of(messages: list[Json]) -> list[Json]:
    return [block for message in messages for block in message["content"]]


def tools_found(blocks: list[Json]) -> Iterator[str]:
    """The names of the deferred tools that a search has loaded."""
    for block in blocks:
        match block:
            case {"type": "tool_search_tool_result", "content": {"tool_references": references}}:
                yield from (reference["tool_name"] for reference in references)


def as_text(messages: list[Json]) -> str:
    """What was said and called. Results are not in it: each can be fetched by its call's id."""
    lines = []
    for message in messages:
        for block in message["content"]:
            if block["type"] == "text":
                lines.append(f"[{message['role']}] {block['text']}")
            elif block["type"] == "tool_use":
                lines.append(f"[call {block['id']}] {block['name']} {dumps(block['input'])}")
    return "\n".join(lines)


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


def results_withheld(messages: list[Json], *, but: Container[str]) -> list[Json]:
    def withhold(block: Json) -> Json:
        if block["type"] != "tool_result" or block["tool_use_id"] in but:
            return block
        return {**block, "content": [text_block(WITHHELD)]}

    return _mapped(messages, withhold)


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
    for block in reversed(list(media(blocks_of(messages)))):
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
