"""What fills the context window, by estimate."""

from collections import Counter

from turnstile.base.wire import text_tokens, tokens
from turnstile.core.context.rewriting import blocks_of, tools_found
from turnstile.core.conversation import Conversation


def context_use(conversation: Conversation) -> dict[str, int]:
    """Tokens by part, largest first, scaled so that they add up to what the API counted."""
    parts: Counter[str] = Counter({"system prompt": sum(map(text_tokens, conversation.system))})
    tools = {tool["name"]: tool for tool in conversation.tools}
    loaded = {name for name, tool in tools.items() if not tool.get("defer_loading")}
    loaded.update(tools_found(blocks_of(conversation.messages)))
    servers: dict[str, str] = {}

    def server(name: str) -> str:
        return conversation.routes[name].server if name in conversation.routes else "Anthropic"

    for message in conversation.request_messages():
        for block in message["content"]:
            part = "your prompts" if message["role"] == "user" else "Claude's replies"
            match block:
                case {"type": "tool_use"}:
                    servers[block["id"]] = server(block["name"])
                case {"type": "tool_result"}:
                    part = f"{servers[block['tool_use_id']]} results"
            parts[part] += tokens([block])
    for name in loaded & tools.keys():
        parts[f"{server(name)} tools"] += tokens([tools[name]])
    scale = conversation.context_tokens() / (parts.total() or 1)
    return {part: round(size * scale) for part, size in parts.most_common() if size}
