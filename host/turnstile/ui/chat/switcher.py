"""Going from one conversation to another."""

from functools import partial

from turnstile.core.events import Event, PromptSent
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.view import ChatView

LOCKED = "Waiting for the database, which another program has locked. Esc gives up."
TOLD_AFTER_SECONDS = 0.3


class Switcher:
    """Puts another conversation in the chat, once nothing is going on in the present one."""

    def __init__(self, backend: Backend, view: ChatView, runner: Runner) -> None:
        self._backend = backend
        self._view = view
        self._runner = runner

    async def open(
        self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None
    ) -> None:
        await self._get_ready(fork=fork)
        self.show(self._backend.open(conversation, fork=fork, before_prompt=before_prompt))

    async def open_demo(self) -> None:
        await self._get_ready(fork=False)
        self._backend.use_demo()
        self.show([])

    def show(self, history: list[Event]) -> None:
        """Shows the conversation that the backend has just opened, and takes up what it left open."""
        session = self._backend.session
        self._view.transcript.load(history)
        self._view.welcome.display = not any(isinstance(event, PromptSent) for event in history)
        self._view.activity.hint()
        self._view.refresh()
        session.recover()
        if session.conversation.waiting_calls:
            self._runner.go_on()
        else:
            self._runner.offer_to_go_on()

    async def _get_ready(self, *, fork: bool) -> None:
        activity = self._view.activity
        self._runner.require_idle()
        timer = activity.set_timer(TOLD_AFTER_SECONDS, partial(activity.hint, LOCKED))
        try:
            await self._backend.get_ready_to_switch(fork=fork)
        finally:
            timer.stop()
        self._runner.require_idle()
