"""Claude Code's short names for the newest model of each family."""

import os
import re
from dataclasses import replace

from turnstile.config.settings import Settings

ALIASES = {
    "opus": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}
LONG_WINDOW = re.compile(r"\[1m\]$", re.IGNORECASE)
"""Claude Code's mark behind a name. No endpoint knows it."""


def full_name(name: str) -> str:
    """As in Claude Code, ANTHROPIC_DEFAULT_OPUS_MODEL and the like say what an alias means at a cloud or a gateway."""
    alias = LONG_WINDOW.sub("", name).lower()
    if alias in ALIASES:
        name = os.environ.get(f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL", "").strip() or ALIASES[alias]
    return LONG_WINDOW.sub("", name)


def with_full_names(settings: Settings) -> Settings:
    model, subagent = settings.model, settings.subagent
    return replace(
        settings,
        model=replace(model, name=full_name(model.name), fallback=model.fallback and full_name(model.fallback)),
        subagent=replace(subagent, model=subagent.model and full_name(subagent.model)),
    )
