"""The settings that the loop obeys. Their defaults and meanings are in config.toml."""

from dataclasses import dataclass, field, replace
from typing import Literal

from turnstile.core.choices import Effort

ProviderName = Literal["anthropic", "bedrock", "vertex", "foundry"]
ServerTool = Literal["web_search", "web_fetch", "code_execution"]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Which model is asked, where and how."""

    name: str
    effort: Effort
    max_tokens: int
    cache_ttl: Literal["5m", "1h"]
    server_tools: tuple[ServerTool, ...]
    system_prompt: str
    provider: ProviderName | None = None
    base_url: str | None = None
    workspace_id: str | None = None
    context_window: int | None = None
    fallback: str | None = None


@dataclass(frozen=True)
class SubagentOptions:
    """What a subagent has in place of the main model and effort."""

    effort: Effort
    model: str | None = None


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The most that one prompt may use."""

    turns: int
    usd: float
    repeats: int
    tokens: int | None = None
    seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class ContextOptions:
    """How many tokens each part of the context may take."""

    result_tokens: int
    turn_tokens: int
    tool_tokens: int
    compact_tokens: int


@dataclass(frozen=True, kw_only=True)
class ProgramLimits:
    """The most that one of Claude's programs may use."""

    seconds: float
    memory_mb: int
    calls: int


@dataclass(frozen=True, kw_only=True)
class HidingOptions:
    """Where Claude gets placeholders for personal data, gathered from [privacy] and the servers' entries."""

    everywhere: bool = False
    servers: dict[str, bool] = field(default_factory=dict)
    """Those that say for themselves."""
    keys: list[str] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)
    send_media: bool = False

    @property
    def on(self) -> bool:
        return self.everywhere or any(self.servers.values())

    def covers(self, server: str) -> bool:
        return self.servers.get(server, self.everywhere)

    def widened(self, newer: HidingOptions) -> HidingOptions:
        """What was hidden stays hidden, unless the newer options name its server."""
        return replace(
            newer,
            everywhere=self.everywhere or newer.everywhere,
            servers={server: True for server, hidden in self.servers.items() if hidden} | newer.servers,
            keys=sorted({*self.keys, *newer.keys}),
            patterns=sorted({*self.patterns, *newer.patterns}),
        )


@dataclass(frozen=True, kw_only=True)
class Options:
    """The part of the settings that the core sees."""

    model: ModelOptions
    subagent: SubagentOptions
    limits: Limits
    context: ContextOptions
    hiding: HidingOptions
    programs: ProgramLimits
