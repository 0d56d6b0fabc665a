"""Commands that start, continue and copy conversations."""

import time
from functools import partial

from turnstile.base import background
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import shorten
from turnstile.core.events import PromptSent
from turnstile.render.figures import dollars
from turnstile.store.conversations import Summary
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.onboarding import Onboarding
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.switcher import Switcher
from turnstile.ui.chat.view import ChatView
from turnstile.ui.prompt import editor
from turnstile.ui.widgets.dialogs import Choice, Picker, among

MOST_LISTED, TITLE_WIDTH = 100, 50
NOW = -1


class ConversationCommands:
    """Starts, continues and copies conversations."""

    def __init__(
        self, *, backend: Backend, view: ChatView, runner: Runner, switcher: Switcher, onboarding: Onboarding
    ) -> None:
        self._backend = backend
        self._view = view
        self._runner = runner
        self._switcher = switcher
        self._onboarding = onboarding

    async def clear(self) -> None:
        left = self._backend.session.conversation.last_run
        await self._switcher.open()
        if left:
            self._view.activity.hint("This is a new conversation. /resume brings the last one back.")

    async def compact(self, focus: str) -> None:
        if not self._backend.session.conversation.messages:
            raise TurnstileError("There is nothing to compact yet.")
        await self._onboarding.require_model()
        self._runner.require_idle()
        self._runner.compact(focus)

    def go_on(self) -> None:
        self._runner.require_idle()
        if not self._backend.session.conversation.unfinished:
            raise TurnstileError("Nothing is unfinished. /resume goes on with an earlier conversation.")
        self._runner.go_on()

    async def resume(self, words: str) -> None:
        self._runner.require_idle()
        try:
            conversation = self._backend.store.resolve(words)
        except UsageError:
            await self.pick(words)
        else:
            await self._switcher.open(conversation)

    async def pick(self, words: str = "", *, fork: bool = False) -> None:
        async def find(query: str) -> list[Choice[str]]:
            summaries = await background.in_thread(partial(self._backend.store.list, query, MOST_LISTED))
            return [_choice(summary, self._backend.session.id) for summary in summaries]

        picker = Picker(f"{'Fork' if fork else 'Resume'} a conversation", find, query=words)
        if conversation := await self._view.ask(picker):
            await self._switcher.open(conversation, fork=fork)

    async def fork(self) -> None:
        self._runner.require_idle()
        original = self._backend.session.id
        events = await background.in_thread(partial(self._backend.store.events, original))
        prompts = [event.text for event in events if isinstance(event, PromptSent) and not event.parent]
        if not prompts:
            raise TurnstileError("There is nothing to fork yet.")
        choices = [Choice(n, f"Before prompt {n + 1}", shorten(text, 2000)) for n, text in enumerate(prompts)]
        choices = [Choice(NOW, "From here", "the whole conversation"), *reversed(choices)]
        about = "The original stays as it is. What its calls changed is not undone."
        if (number := await self._view.ask(Picker("Fork", among(choices), about=about))) is None:
            return
        await self._switcher.open(original, fork=True, before_prompt=None if number == NOW else number)
        self._view.say(f"This is a copy. The original: /resume {original}")
        if number != NOW:
            self._view.prompt.rewrite("\n".join(filter(None, [prompts[number], self._view.prompt.text])))

    async def write_in_editor(self) -> None:
        prompt = self._view.prompt
        prompt.rewrite(await editor.edit(self._view.app, prompt.pastes.unfold(prompt.text)))
        prompt.focus(scroll_visible=False)


def _choice(summary: Summary, current: str) -> Choice[str]:
    when = time.strftime("%b %d %H:%M", time.localtime(summary.updated))
    state = "(open) " if summary.id == current else "(a call waits) " if summary.waiting else ""
    prompts = f"{summary.prompts} prompt{'s' * (summary.prompts != 1)}"
    return Choice(
        summary.id,
        shorten(state + summary.title, TITLE_WIDTH),
        f"{when} · {prompts} · {dollars(summary.cost)} · {summary.id}",
    )
