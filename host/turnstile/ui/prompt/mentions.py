"""Turns a draft into a prompt, with what it mentions attached."""

from pathlib import Path

from turnstile.app import mentions
from turnstile.base.errors import TurnstileError
from turnstile.core.events import PromptSent
from turnstile.mcp_client.pool import ServerPool
from turnstile.ui.prompt.draft import Draft

SERVER_PATIENCE_SECONDS = 5


class Doubt(TurnstileError):
    """The person may mean it all the same, and says so by sending the same prompt again."""


async def prompt_of(draft: Draft, servers: ServerPool, *, insisted: bool = False) -> PromptSent:
    found = await mentions.find(draft.typed, folder=Path(), servers=servers, patience=SERVER_PATIENCE_SECONDS)
    doubts = []
    for mention in found:
        if not mention.source:
            doubts.append(f"There is no file or resource {mention.name}. Enter again sends the prompt without it.")
        elif any(mention.written in part for part in draft.pasted):
            doubts.append(f"Pasted text mentions {mention.written}. Enter again attaches it; `backticks` keep it text.")
    if doubts and not insisted:
        raise Doubt(" ".join(dict.fromkeys(doubts)))
    return PromptSent(draft.text, await mentions.read(found, servers), pasted=list(draft.folded))
