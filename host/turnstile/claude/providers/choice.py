"""Which provider is meant."""

import os

from turnstile.base.errors import UsageError
from turnstile.core.options import ModelOptions, ProviderName

MANTLE_SWITCH = "CLAUDE_CODE_USE_MANTLE"
SWITCHES: dict[str, ProviderName] = {
    "CLAUDE_CODE_USE_BEDROCK": "bedrock",
    MANTLE_SWITCH: "bedrock",
    "CLAUDE_CODE_USE_VERTEX": "vertex",
    "CLAUDE_CODE_USE_FOUNDRY": "foundry",
}
UNSUPPORTED_SWITCHES = (
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_GATEWAY",
)


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def chosen_provider(model: ModelOptions) -> ProviderName:
    """The setting, else Claude Code's switches. Where those leave a doubt, nothing is sent anywhere."""
    if model.provider:
        return model.provider
    switches = list(filter(is_switched_on, (*SWITCHES, *UNSUPPORTED_SWITCHES)))
    advice = "Set model.provider to anthropic, bedrock, vertex or foundry."
    if unsupported := [switch for switch in switches if switch not in SWITCHES]:
        raise UsageError(f"{unsupported[0]} names a provider that Turnstile lacks, so nothing was sent. {advice}")
    if len({SWITCHES[switch] for switch in switches}) > 1:
        raise UsageError(f"{' and '.join(switches)} name different providers, so nothing was sent. {advice}")
    return SWITCHES[switches[0]] if switches else "anthropic"


def require_no_cloud(model: ModelOptions) -> None:
    """Before a key or an address is taken, which a cloud would ignore or take for its own."""
    if (provider := chosen_provider(model)) != "anthropic":
        raise UsageError(f"Requests go to {provider}, with its own sign-in and address. See `turnstile doctor`.")


def require_same_cloud(held_on: str, model: ModelOptions) -> None:
    """A shell that merely lacks a switch must not send a conversation elsewhere."""
    if held_on != "anthropic" and not model.provider and chosen_provider(model) != held_on:
        raise UsageError(
            f"That conversation was held on {held_on}, and this shell would send it elsewhere. "
            f"Set CLAUDE_CODE_USE_{held_on.upper()}=1 to go on there, or model.provider to move it."
        )
