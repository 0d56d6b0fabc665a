"""Where a job's events go, and which it starts with."""

from functools import partial

from turnstile.core.events import Event, Forked
from turnstile.store.conversations import Store, new_id
from turnstile.store.forks import forked
from turnstile.store.journal import StoredJournal
from turnstile.store.unsaved import UnsavedJournal

OpenJournal = StoredJournal | UnsavedJournal


def saved(
    store: Store, conversation: str | None, *, fork: bool, before_prompt: int | None, id: str | None
) -> tuple[OpenJournal, list[Event]]:
    """`id` is for a new conversation or a copy."""
    if not conversation:
        return store.create(id), []
    journal = store.open(store.fork(conversation, before_prompt, id) if fork else conversation)
    try:
        return journal, store.history(journal.id)  # Only with the lock are they all.
    except BaseException:
        journal.close()
        raise


def unsaved(store: Store, conversation: str | None, *, id: str | None) -> tuple[OpenJournal, list[Event]]:
    """A saved conversation goes on as a copy, so that none of its open calls can be sent off the record."""
    if not conversation:
        return UnsavedJournal(id or new_id(), lambda _: None), []
    history = [*forked(store.history(conversation), None), Forked(conversation)]
    return UnsavedJournal(id or new_id(), partial(store.result, conversation)), history
