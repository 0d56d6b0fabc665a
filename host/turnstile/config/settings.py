"""The configuration as typed values. Defaults and meanings are in config.toml."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from turnstile.base.wire import Json
from turnstile.config.guidance import Guidance
from turnstile.core.choices import Mode
from turnstile.core.gate.policy import MachinePolicy, Rule
from turnstile.core.options import Options


@dataclass(frozen=True)
class OAuthClient:
    """How Turnstile is known at a server's sign-in, if it does not register by itself."""

    client_id: str | None = None
    client_secret: str | None = None
    client_metadata_url: str | None = None


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """What a sandboxed server is given beside the system's programs."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    network: tuple[str, ...] = ()
    deny_read: tuple[str, ...] = ()
    deny_write: tuple[str, ...] = ()
    deny_network: tuple[str, ...] = ()

    def __str__(self) -> str:
        def listed(given: tuple[str, ...], denied: tuple[str, ...], otherwise: str) -> str:
            return (", ".join(dict.fromkeys(given)) or otherwise) + (
                f" (but not {', '.join(denied)})" if denied else ""
            )

        reads = listed((*self.read, *self.write), self.deny_read, "only programs")
        writes = listed(self.write, self.deny_write, "nowhere")
        return f"reads {reads}; writes {writes}; reaches {listed(self.network, self.deny_network, 'no network')}"


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """One server's entry. Strings are as written: `${...}` is expanded only when the server connects."""

    enabled: bool
    trusted: bool
    startup_timeout: float
    timeout: float
    max_call_seconds: float
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    transport: Literal["http", "sse"] | None = None
    oauth: OAuthClient | None = None
    tools: tuple[str, ...] | None = None
    disabled_tools: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    sandbox: Sandbox | None = None
    hide_from_model: bool | None = None
    """None leaves it to [privacy]."""

    def offers(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.tools is None or tool in self.tools)


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Permissions:
    mode: Mode


@dataclass(frozen=True)
class Privacy:
    mask: bool
    keys: tuple[str, ...]
    patterns: tuple[str, ...]
    hide_from_model: bool = False
    send_media: bool = False


@dataclass(frozen=True)
class Skills:
    disabled: tuple[str, ...]


@dataclass(frozen=True)
class Interface:
    theme: str
    bell: bool
    kitty_keys: bool


@dataclass(frozen=True)
class Hooks:
    on_waiting: tuple[str, ...]
    timeout: float


@dataclass(frozen=True)
class BatchLimits:
    jobs: int
    usd: float


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The whole configuration: the loop's options, and all that lies around the loop."""

    permissions: Permissions
    rules: tuple[Rule, ...]
    privacy: Privacy
    interface: Interface
    skills: Skills
    guidance: Guidance
    """The instructions, which are in the system prompt already, and the skills that were found in files."""
    hooks: Hooks
    batch: BatchLimits
    prices: dict[str, Price]
    servers: dict[str, ServerSettings]
    broken_servers: dict[str, str]
    """Entries that could not be read, each with the reason. They fail alone."""
    folder: Path
    """Where servers start, unless they have a `cwd` of their own."""
    launch: Json
    """The flags that these settings were made with, as each run saves them."""
    machine: tuple[MachinePolicy, ...]
    withheld: tuple[Rule, ...]
    """What `--config` files take away from servers, for a conversation that goes on without those files."""
    """The other settings are already within it, but `rules` does not hold its rules."""
