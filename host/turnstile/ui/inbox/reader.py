"""Another conversation, to read."""

from functools import partial

from textual.app import ComposeResult

from turnstile.store.conversations import Store
from turnstile.ui.approval.waiting import Place
from turnstile.ui.panels.panel import Panel
from turnstile.ui.transcript.widget import Transcript


class ReaderScreen(Panel):
    """Shows a job's transcript as it is saved now: at its end, or where a value came from."""

    def __init__(self, store: Store, conversation: str, place: Place | None = None) -> None:
        super().__init__(f"Conversation {conversation}")
        self._place = place
        self._transcript = Transcript(partial(store.result, conversation))
        self._transcript.load(store.history(conversation), paused=True)
        self.show_keys(("↑↓", "move"), ("Enter", "unfold"), ("PgUp PgDn", "scroll"), ("Esc", "back"))

    def contents(self) -> ComposeResult:
        yield self._transcript

    def on_mount(self) -> None:
        if place := self._place:
            self.call_after_refresh(self._transcript.jump_to, place.text, call_id=place.call_id, prompt=place.prompt)
