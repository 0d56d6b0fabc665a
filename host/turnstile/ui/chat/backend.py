"""What the interface needs from the rest of the program. It arrives after the first frame."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from turnstile.app.inbox import Inbox
    from turnstile.config.consent import Unconsented
    from turnstile.config.settings import Settings
    from turnstile.core.choices import Mode
    from turnstile.core.events import Emit, Event
    from turnstile.core.gate.mistakes import Mistake
    from turnstile.core.gate.policy import Policy
    from turnstile.core.ports import Approve, Elicit
    from turnstile.core.session import Session
    from turnstile.core.tools.catalog import ToolSnapshot
    from turnstile.mcp_client.pool import ServerPool
    from turnstile.store.conversations import Store


class Backend(Protocol):
    """One open conversation and all that it runs on. A method that fails raises TurnstileError."""

    servers: ServerPool
    store: Store
    inbox: Inbox
    unconsented: Unconsented | None
    """What the working directory offered at the last `reload`, and the person has not agreed to."""

    @property
    def settings(self) -> Settings: ...

    @property
    def session(self) -> Session: ...

    @property
    def demo(self) -> bool: ...

    @property
    def policy(self) -> Policy:
        """That of the open conversation."""

    def set_mode(self, mode: Mode) -> None: ...

    def rule_mistakes(self) -> list[Mistake]: ...

    def tool_snapshot(self) -> ToolSnapshot: ...

    async def context_window(self) -> int:
        """That of the conversation's model, in tokens."""

    async def wait_for_servers(self) -> None:
        """Gives those that are starting as long as a first prompt would."""

    async def get_ready_to_switch(self, *, fork: bool) -> None:
        """Once it has returned, `open` and `use_demo` neither lose a result nor wait for a locked database."""

    def open(
        self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None
    ) -> list[Event]:
        """Replaces `session` by a saved conversation, a copy of one or a new one, and returns its history."""

    def reload(self) -> None:
        """Reads the configuration again; servers start, stop and restart to match."""

    async def has_credentials(self) -> bool: ...

    async def model_names(self) -> list[str]: ...

    async def use_key(self, key: str) -> str | None:
        """Returns the reason if the keyring cannot keep it; it then serves until the program ends."""

    def use_endpoint(self, url: str, model: str) -> None: ...

    def use_demo(self) -> None:
        """Replaces `session`, too."""


Connect = Callable[["Approve", "Elicit", "Emit"], Awaitable[tuple[Backend, list["Event"]]]]
"""Builds the backend, and returns it with the history of the conversation that it opened."""
