"""Flags, the top layer of the configuration."""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from turnstile.app import demo
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config import consent, project
from turnstile.config.load import load_settings
from turnstile.config.settings import Settings
from turnstile.core.choices import Effort, Mode
from turnstile.core.gate.policy import Action, Rule
from turnstile.privacy.entry_secrets import without_secrets

SETTINGS = {
    "model": ("model", "name"),
    "fallback_model": ("model", "fallback"),
    "effort": ("model", "effort"),
    "system_prompt": ("model", "system_prompt"),
    "max_turns": ("limits", "turns"),
    "max_budget_usd": ("limits", "usd"),
    "max_total_tokens": ("limits", "tokens"),
    "timeout": ("limits", "seconds"),
    "hide_from_model": ("privacy", "hide_from_model"),
    "permission_mode": ("permissions", "mode"),
    "jobs": ("batch", "jobs"),
    "total_budget_usd": ("batch", "usd"),
}
# A conversation keeps the system prompt that it began with, and a batch's row goes on alone.
NOT_SAVED = ("system_prompt", "append_system_prompt", "jobs", "total_budget_usd")


@dataclass(frozen=True, kw_only=True)
class Flags:
    """What the command line's options of the same names add to the user's configuration.

    Each run saves them, so that a job can go on as it was started, whoever answers it and from wherever.
    """

    config: list[str] = field(default_factory=list)
    mcp_config: list[str] = field(default_factory=list)
    """Files, or the JSON itself."""
    strict_mcp_config: bool = False
    trust_project: bool = False
    model: str | None = None
    fallback_model: str | None = None
    effort: Effort | None = None
    system_prompt: str | None = None
    append_system_prompt: str | None = None
    without_server_tool: list[str] = field(default_factory=list)
    max_turns: int | None = None
    max_budget_usd: float | None = None
    max_total_tokens: int | None = None
    timeout: float | None = None
    hide_from_model: bool | None = None
    permission_mode: Mode | None = None
    allow: list[str] = field(default_factory=list)
    allow_guarded: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)
    jobs: int | None = None
    total_budget_usd: float | None = None
    demo: str | None = None
    """The scratch database, if the scripted demo stands in for Claude."""
    cwd: str = field(default_factory=os.getcwd)

    def __post_init__(self) -> None:
        # Taken letter by letter, deny="a.b" would deny nothing.
        for flag in fields(self):
            value = getattr(self, flag.name)
            if flag.type == list[str] and not (isinstance(value, list) and all(isinstance(v, str) for v in value)):
                raise UsageError(f"Flags.{flag.name} takes a list of strings.")

    def settings(self) -> Settings:
        """Reads the configuration, with the folder's `.mcp.json` if the person has consented to it."""
        found = None if self.strict_mcp_config else project.find(Path(self.cwd))
        settings = self.load(found.path if found and (self.trust_project or found.consented) else None)
        return demo.settings(settings, self.demo) if self.demo else settings

    def load(self, project_file: Path | None = None) -> Settings:
        given = self._given()
        named = [config if is_inline(config) else Path(self.cwd, config) for config in self.mcp_config]
        settings = load_settings(
            *self.config_files,
            mcp_configs=[project_file, *named] if project_file else named,
            only_mcp_configs=self.strict_mcp_config,
            flags={option(name): (key, given[name]) for name, key in SETTINGS.items() if name in given},
            rules=self._rules(),
            folder=Path(self.cwd),
        )
        guidance = consent.guidance_for(Path(self.cwd), trusted=self.trust_project)
        model = replace(
            settings.model,
            system_prompt=guidance.system_prompt(
                settings.model.system_prompt, appended=self.append_system_prompt or ""
            ),
            server_tools=tuple(tool for tool in settings.model.server_tools if tool not in self.without_server_tool),
        )
        return replace(settings, model=model, guidance=guidance, launch=self.to_json())

    @property
    def config_files(self) -> list[Path]:
        return [Path(self.cwd, path) for path in self.config]

    @property
    def files(self) -> list[Path]:
        return [*self.config_files, *(Path(self.cwd, path) for path in self.mcp_config if not is_inline(path))]

    def unconsented(self) -> consent.Unconsented | None:
        """What the folder offers that a start with these flags would use, if the person agreed."""
        return None if self.trust_project or self.demo else consent.unconsented(Path(self.cwd))

    def adding(self, more: Flags) -> Flags:
        """Lists add up and single values are replaced. The folder and the demo's data stay."""
        merged = self._given()
        for name, value in more._given().items():
            if isinstance(value, list):
                merged[name] = [*(item for item in merged.get(name, ()) if item not in value), *value]
            elif name not in ("cwd", "demo"):
                merged[name] = value
        return Flags(**merged)

    def to_json(self) -> Json:
        safe = replace(self, mcp_config=[_without_secrets(c) if is_inline(c) else c for c in self.mcp_config])
        return {name: value for name, value in sorted(safe._given().items()) if name not in NOT_SAVED}

    @staticmethod
    def from_json(launch: Json) -> Flags:
        known = {flag.name: launch[flag.name] for flag in fields(Flags) if flag.name in launch}
        if isinstance(known.get("config"), str):  # In format 1 there could be only one.
            known["config"] = [known["config"]]
        return Flags(**known)

    def _rules(self) -> list[Rule]:
        guarded = (parse_rule(text, "allow") for text in self.allow_guarded)
        return [
            *(parse_rule(text, "allow") for text in self.allow),
            *(replace(rule, guarded=True, source=option("allow_guarded")) for rule in guarded),
            *(parse_rule(text, "deny") for text in self.deny),
        ]

    def _given(self) -> Json:
        return {name: value for name, value in vars(self).items() if value not in (None, []) and value is not False}


def is_inline(mcp_config: str) -> bool:
    return mcp_config.lstrip().startswith("{")


def _without_secrets(inline: str) -> str:
    return str(without_secrets({"args": [inline]})["args"][0])


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def overruled(settings: Settings) -> list[str]:
    """The flags that the machine's policy has lowered, each in a sentence."""
    notices = []
    for name, (section, key) in SETTINGS.items():
        if settings.machine and section in ("limits", "permissions") and name in settings.launch:
            in_force = getattr(getattr(settings, section), key)
            if in_force != settings.launch[name]:
                notices.append(f"This machine's policy lowers {option(name)} to {in_force}.")
    return notices


def parse_rule(text: str, action: Action) -> Rule:
    pattern, _, when = text.partition(" when ")
    return Rule(pattern.strip(), action, when.strip() or None, source=option(action))
