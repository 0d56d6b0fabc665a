"""What an answer to a waiting call is bound to."""

import hashlib
from collections.abc import Iterable

from turnstile.base.wire import dumps
from turnstile.core.events import CallProposed, RunEnded

DIGEST_LENGTH = 10
LEFT_WAITING = RunEnded("waiting", "A call waits for approval.", "tool_use")


def approve_id(conversation: str, waiting: Iterable[CallProposed]) -> str:
    """The conversation's id, a hyphen and a digest of all that was shown of the calls, in any order."""
    shown = sorted(
        dumps([call.call_id, call.server, call.tool, call.arguments, call.fingerprint, call.setup], sort_keys=True)
        for call in waiting
    )
    return f"{conversation}-{hashlib.sha256(dumps(shown).encode()).hexdigest()[:DIGEST_LENGTH]}"


def what_changed(shown: CallProposed, now: CallProposed) -> str:
    """In words; empty if an answer to `shown` covers `now`."""
    changes = []
    if dumps(shown.arguments, sort_keys=True) != dumps(now.arguments, sort_keys=True):
        changes.append("the arguments have changed")
    if shown.setup:
        for name in shown.setup | now.setup:
            if shown.setup.get(name) != now.setup.get(name):
                changes.append(f"{name} was {_setting(shown, name)} and is now {_setting(now, name)}")
    if shown.fingerprint != now.fingerprint:  # Last, since it says the least.
        changes.append("the tool's definition or its server's command has changed")
    return "; ".join(changes)


def _setting(call: CallProposed, name: str) -> str:
    return dumps(call.setup[name]) if name in call.setup else "not set"
