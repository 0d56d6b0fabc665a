"""Tells an answer to the card from typing that was meant for the prompt."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.widget import Widget
from textual.widgets import TextArea

from turnstile.ui.widgets.pause import TypingPause

WITH_DRAFT = 2
"""Of the pause. Someone in the middle of a sentence may only be thinking."""
AFTER_LETTER = 0.25
"""Of the pause. A letter that others follow within this time is the start of a word."""


class TypingGuard:
    """Waits for a pause before a key counts, and after a letter for the rest of a word."""

    def __init__(self, owner: Widget, prompt: TextArea | None, on_change: Callable[[], None]) -> None:
        self._owner = owner
        self._prompt = prompt
        self.pause = TypingPause(owner, on_change)
        self.held: events.Key | None = None
        """A letter that answers unless more follow."""

    @property
    def has_draft(self) -> bool:
        return bool(self._prompt and self._prompt.text)

    def restart(self, seconds: float) -> None:
        drafting = self.has_draft and self._owner.screen.focused is self._prompt
        self.pause.restart(seconds * WITH_DRAFT if drafting else seconds)

    def hold(self, letter: events.Key, seconds: float, act: Callable[[], None]) -> None:
        def release() -> None:
            if self.held is letter:
                self.held = None
                act()

        self.held = letter
        # Behind the keys that are queued by then, first at the app and then at the card.
        behind_queues = partial(self._owner.app.call_later, self._owner.call_later, release)
        self._owner.set_timer(seconds * AFTER_LETTER, behind_queues)

    def pass_on(self, event: events.Key | events.Paste) -> None:
        """The person has gone on with their draft, which gets any letter that was held too."""
        held = self.held
        self.held = None
        if self._prompt:
            if held:
                self._prompt.post_message(events.Key(held.key, held.character))
            self._prompt.post_message(event)
