"""Under which flags a saved conversation goes on."""

from dataclasses import replace
from pathlib import Path

from turnstile.app.flags import Flags
from turnstile.core.conversation import Conversation
from turnstile.store.conversations import Store


def flags_to_resume(store: Store, conversation: str, given: Flags, *, fork: bool = False) -> Flags:
    """A job that waits goes on as it was started, since its calls were shown for those servers.

    Any other conversation takes the flags that are given now. `Host.open` adds its restrictions.
    """
    state = Conversation()
    for event in store.events(store.resolve(conversation)):
        state.apply(event)
    if not state.last_run:
        return given
    own = Flags.from_json(state.last_run.launch)
    if given.demo and not own.demo:
        return given  # The host refuses this, and says why.
    if fork or not state.waiting_calls:
        return replace(given, demo=own.demo)
    if not Path(own.cwd).is_dir():
        own = replace(own, cwd=given.cwd)
    return replace(own, model=None, effort=None).adding(given)  # /model may have changed those since.
