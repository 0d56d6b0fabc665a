"""The settings that the loop obeys. Their defaults and meanings are in config.toml."""

from dataclasses import dataclass
from typing import Literal

from turnstile.core.choices import Effort as Effort

ProviderName = Literal["anthropic", "bedrock", "vertex", "foundry"]
ServerTool = Literal["web_search", "web_fetch", "code_execution"]


@dataclass(frozen=True)
class ModelOptions:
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
    effort: Effort
    model: str | None = None


@dataclass(frozen=True)
class Limits:
    turns: int
    usd: float
    repeats: int
    tokens: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class ContextOptions:
    result_tokens: int
    turn_tokens: int
    tool_tokens: int
    compact_tokens: int


@dataclass(frozen=True)
class ProgramLimits:
    seconds: float
    memory_mb: int
    calls: int


@dataclass(frozen=True)
class Options:
    model: ModelOptions
    subagent: SubagentOptions
    limits: Limits
    context: ContextOptions
    programs: ProgramLimits
