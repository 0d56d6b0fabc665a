"""The HTTP sessions of the handshake revisions, in which a server may keep its tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

earlier_session: ContextVar[str] = ContextVar("earlier_session", default="")


@dataclass
class HttpSession:
    """A connection's own session. It has no id over stdio, or in the newer protocol."""

    id: str = ""
    open_tasks: set[str] = field(default_factory=set)
    """While there are any, the session is not ended with its connection."""


@contextmanager
def sending_in(session_id: str) -> Iterator[None]:
    """The requests of this block go to an earlier session, if one is named."""
    token = earlier_session.set(session_id)
    try:
        yield
    finally:
        earlier_session.reset(token)
