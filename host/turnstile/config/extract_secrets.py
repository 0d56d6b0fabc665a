"""Takes the secrets out of a server's entry before it is saved, and leaves references in their place."""

import os
import re
from collections.abc import Container, Iterator
from itertools import count

from turnstile.base.wire import Json
from turnstile.config import keyring_store
from turnstile.privacy.entry_secrets import literal_secrets, swap_in_entry


async def extract_secrets(server: str, entry: Json) -> tuple[Json, list[str]]:
    """The entry to save, and what to tell the person about it."""
    references: dict[str, str] = {}
    notes, trouble = [], None
    for secret, label in literal_secrets(entry).items():
        label = label.lstrip("-")
        if not trouble:
            try:
                references[secret] = f"${{keyring:{await _store(f'{server}.{label}', secret)}}}"
                notes.append(f"Its {label} is in the keyring, as {references[secret]}.")
                continue
            except keyring_store.NoKeyring as error:
                notes.append(trouble := str(error))
        variable = _variable(server, label, secret, references.values())
        references[secret] = f"${{{variable}}}"
        if os.environ.get(variable) == secret:
            notes.append(f"Its {label} was not saved. It is read from {variable}, so keep that exported.")
        else:
            notes.append(f"Its {label} was not saved. Before you start Turnstile: export {variable}=...")
    return swap_in_entry(entry, lambda _, secret: references[secret]), notes


async def _store(wanted: str, secret: str) -> str:
    """Never over another secret, which some other server may use."""
    names = _numbered(re.sub(r"[^\w.-]", "-", wanted))
    while await keyring_store.get(name := next(names)) not in (None, secret):
        pass
    await keyring_store.put(name, secret)
    return name


def _variable(server: str, label: str, secret: str, taken: Container[str]) -> str:
    own, prefix = (re.sub(r"\W", "_", text, flags=re.ASCII).upper() for text in (label, server))
    # A plain API_KEY could be another server's, and would then be sent to this one.
    wanted = own if os.environ.get(own) == secret or own.startswith(f"{prefix}_") else f"{prefix}_{own}"
    names = _numbered(f"_{wanted}" if wanted[0].isdigit() else wanted)
    return next(name for name in names if f"${{{name}}}" not in taken and os.environ.get(name, secret) == secret)


def _numbered(name: str) -> Iterator[str]:
    return (name if number == 1 else f"{name}_{number}" for number in count(1))
