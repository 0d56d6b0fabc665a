"""Claude Code's short names for the newest model of each family."""

import os
from dataclasses import replace

from turnstile.config.settings import Settings

ALIASES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}


def full_name(name: str) -> str:
    """As in Claude Code, ANTHROPIC_DEFAULT_OPUS_MODEL and the like say what an alias means at a cloud or a gateway."""
    alias = name.lower().removesuffix("[1m]")
    if alias not in ALIASES:
        return name
    return os.environ.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL", "").strip() or ALIASES[alias]


def with_full_names(settings: Settings) -> Settings:
    model, subagent = settings.model, settings.subagent
    return replace(
        settings,
        model=replace(model, name=full_name(model.name), fallback=model.fallback and full_name(model.fallback)),
        subagent=replace(subagent, model=subagent.model and full_name(subagent.model)),
    )
