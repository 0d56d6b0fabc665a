"""The system's keyring, which may be missing, locked or hanging."""

import asyncio
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.privacy.secrets import redact, remember

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend


SERVICE = "turnstile"
NOTICE_SECONDS, DEADLINE_SECONDS = 2.0, 60.0
CHUNK = 600  # Windows keeps 2,560 bytes of UTF-16 in an entry, and a character can take four.
INDEX = re.compile(r"turnstile-chunks:(?P<batch>\w+):(?P<count>\d+)")

log = logging.getLogger(__name__)
tell_of_wait: ContextVar[Callable[[str], None]] = ContextVar("tell_of_wait", default=log.warning)
"""Whoever faces the person sets this, since a keyring may be asking them for a password in another window."""


class NoKeyring(TurnstileError):
    """The message says whether it is missing, locked or hanging."""


class KeyringMissing(NoKeyring):
    """This system has none that is secure."""


async def get(name: str) -> str | None:
    value = await _use(lambda keyring: _read(keyring, name))
    remember(value or "")
    return value


async def put(name: str, value: str) -> None:
    remember(value)
    await _use(lambda keyring: _write(keyring, name, value))


async def delete(name: str) -> bool:
    """Whether there was such an entry."""
    return await _use(lambda keyring: _erase(keyring, name))


async def describe() -> str:
    """The keyring's name, once it has answered a read."""

    def probe(keyring: KeyringBackend) -> str:
        keyring.get_password(SERVICE, "probe")
        return str(keyring.name)

    return await _use(probe)


async def _use[T](work: Callable[[KeyringBackend], T]) -> T:
    await background.load("keyring")
    from keyring.errors import KeyringLocked

    waiting = f"Waiting up to {DEADLINE_SECONDS:g} seconds for the keyring. It may be asking for your password."
    notice = asyncio.get_running_loop().call_later(NOTICE_SECONDS, tell_of_wait.get(), waiting)
    try:
        return await asyncio.wait_for(background.in_thread(lambda: work(_backend())), DEADLINE_SECONDS)
    except NoKeyring:
        raise
    except TimeoutError:
        raise NoKeyring(
            f"The keyring did not answer within {DEADLINE_SECONDS:g} seconds. It may be waiting to be unlocked."
        ) from None
    except KeyringLocked:
        raise NoKeyring("The keyring is locked. Unlock it and try again.") from None
    except Exception as error:  # Each backend has errors of its own.
        raise NoKeyring(f"The keyring failed ({type(error).__name__}: {redact(str(error))}).") from None
    finally:
        notice.cancel()


def _backend() -> KeyringBackend:
    import keyring.core

    chosen = keyring.core.load_env() or keyring.get_keyring()
    # A chain would fall through to its weakest member.
    backends: list[KeyringBackend] = getattr(chosen, "backends", [chosen])
    for backend in backends:
        if keyring.core.recommended(backend) and "plaintext" not in type(backend).__name__.lower():
            return backend
    raise KeyringMissing("There is no secure keyring on this system.")


def _chunk_names(name: str, head: str | None) -> list[str]:
    index = INDEX.fullmatch(head or "")
    return [f"{name}#{index['batch']}#{number}" for number in range(int(index["count"]))] if index else []


def _read(keyring: KeyringBackend, name: str) -> str | None:
    head = keyring.get_password(SERVICE, name)
    if not (names := _chunk_names(name, head)):
        return head
    chunks = [keyring.get_password(SERVICE, chunk) or "" for chunk in names]
    return "".join(chunks) if all(chunks) else None


def _write(keyring: KeyringBackend, name: str, value: str) -> None:
    """Chunks go under new names and their index last, so that a failure half way leaves the old value whole."""
    old, entries = keyring.get_password(SERVICE, name), {name: value}
    if len(value) > CHUNK or INDEX.fullmatch(value):
        chunks = [value[start : start + CHUNK] for start in range(0, len(value), CHUNK)]
        head = f"turnstile-chunks:{os.urandom(4).hex()}:{len(chunks)}"
        entries = dict(zip(_chunk_names(name, head), chunks, strict=True)) | {name: head}
    for entry, text in entries.items():
        keyring.set_password(SERVICE, entry, text)
        if keyring.get_password(SERVICE, entry) != text:
            raise NoKeyring("The keyring did not keep what it was given.")
    _erase_chunks(keyring, name, old)


def _erase(keyring: KeyringBackend, name: str) -> bool:
    if (head := keyring.get_password(SERVICE, name)) is None:
        return False
    _erase_chunks(keyring, name, head)
    keyring.delete_password(SERVICE, name)
    return True


def _erase_chunks(keyring: KeyringBackend, name: str, head: str | None) -> None:
    from keyring.errors import PasswordDeleteError

    for chunk in _chunk_names(name, head):
        with suppress(PasswordDeleteError):
            keyring.delete_password(SERVICE, chunk)
