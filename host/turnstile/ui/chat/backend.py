"""What the interface needs from the rest of the program. It arrives after the first frame."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from turnstile.app.inbox import Inbox
    from turnstile.config.project import ProjectServers
    from turnstile.config.settings import Settings
    from turnstile.core.events import Emit, Event
    from turnstile.core.ports import Approve, Elicit
    from turnstile.core.session import Session
    from turnstile.mcp_client.pool import ServerPool
    from turnstile.store.conversations import Store


class Backend(Protocol):
    """A method that fails raises TurnstileError."""

    servers: "ServerPool"
    store: "Store"
    inbox: "Inbox"
    project: "ProjectServers | None"
    """A `.mcp.json` in the working directory."""

    @property
    def settings(self) -> "Settings": ...

    @property
    def session(self) -> "Session": ...

    @property
    def demo(self) -> bool: ...

    def open(
        self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None
    ) -> "list[Event]":
        """Replaces `session` by a saved conversation, a copy of one or a new one, and returns its history."""

    def reload(self) -> None:
        """Reads the configuration again; servers start, stop and restart to match."""

    def trust_project(self) -> None: ...

    async def has_credentials(self) -> bool: ...

    async def model_names(self) -> list[str]: ...

    async def use_key(self, key: str) -> str | None:
        """Returns the reason if the keyring cannot keep it; it then serves until the program ends."""

    def use_endpoint(self, url: str, model: str) -> None: ...

    def use_demo(self) -> None:
        """Replaces `session`, too."""


Connect = Callable[["Approve", "Elicit", "Emit"], Awaitable[tuple[Backend, list["Event"]]]]
"""Builds the backend, and returns it with the history of the conversation that it opened."""
