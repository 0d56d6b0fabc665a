"""Flags as the top layer of the configuration."""

import shlex
from argparse import Namespace
from pathlib import Path

from turnstile.base.wire import Json
from turnstile.config.load import load_settings
from turnstile.config.settings import Settings
from turnstile.core.gate.policy import Action, Rule

SETTINGS = {
    "model": ("model", "name"),
    "effort": ("model", "effort"),
    "system_prompt": ("model", "system_prompt"),
    "max_turns": ("limits", "turns"),
    "max_budget_usd": ("limits", "usd"),
    "max_total_tokens": ("limits", "tokens"),
    "timeout": ("limits", "seconds"),
    "permission_mode": ("permissions", "mode"),
}
ACTIONS: tuple[Action, ...] = ("allow", "deny")


def settings_for(args: Namespace, project: Path | None = None) -> Settings:
    """`project` is a `.mcp.json` that the person has consented to."""
    flags = {f"--{name.replace('_', '-')}": (key, getattr(args, name)) for name, key in SETTINGS.items()}
    rules = [_rule(text, action) for action in ACTIONS for text in getattr(args, action) or ()]
    return load_settings(
        config=Path(args.config) if args.config else None,
        mcp_configs=[*([project] if project else []), *map(Path, args.mcp_config or ())],
        flags={flag: (key, value) for flag, (key, value) in flags.items() if value is not None},
        rules=rules,
    )


def launch_of(args: Namespace) -> Json:
    """The flags under which a job must go on, whoever answers it and from whichever folder."""
    names = (*SETTINGS.keys() - {"system_prompt"}, *ACTIONS, "config", "mcp_config")
    return {name: value for name in sorted(names) if (value := getattr(args, name))} | {"cwd": str(Path.cwd())}


def resume_command(args: Namespace, conversation: str) -> str:
    """With the flags of this start, or it would go on with other servers, rules and limits."""
    words = ["turnstile", "--resume", conversation]
    for name, given in launch_of(args).items():
        if name not in ("model", "effort", "cwd"):  # The conversation keeps its model, which /model may change.
            for value in given if isinstance(given, list) else [given]:
                words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def restore_launch(args: Namespace, launch: Json) -> None:
    for name, value in launch.items():
        given = getattr(args, name, None)
        setattr(
            args, name, list(dict.fromkeys([*value, *(given or ())])) if isinstance(value, list) else given or value
        )


def _rule(text: str, action: Action) -> Rule:
    pattern, _, when = text.partition(" when ")
    return Rule(pattern.strip(), action, when.strip() or None, source=f"--{action}")
