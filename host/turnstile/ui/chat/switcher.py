"""Going from one conversation to another."""

from turnstile.core.events import Event
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.view import ChatView


class Switcher:
    """Puts another conversation in the chat, once nothing is going on in the present one."""

    def __init__(self, backend: Backend, view: ChatView, runner: Runner) -> None:
        self._backend = backend
        self._view = view
        self._runner = runner

    def open(self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None) -> None:
        self._runner.require_idle()
        self.show(self._backend.open(conversation, fork=fork, before_prompt=before_prompt))

    def open_demo(self) -> None:
        self._runner.require_idle()
        self._backend.use_demo()
        self.show([])

    def show(self, history: list[Event]) -> None:
        """Shows the conversation that the backend has just opened, and takes up what it left open."""
        session = self._backend.session
        self._view.transcript.load(history)
        self._view.welcome.display = not session.conversation.prompts
        self._view.activity.hint()
        self._view.refresh()
        session.recover()
        if session.conversation.waiting_calls:
            self._runner.go_on()
        else:
            self._runner.offer_to_go_on()
