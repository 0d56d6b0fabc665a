"""The parts of the chat that arrive after the first frame, joined to the backend. Commands act on this."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeVar

from rich.console import RenderableType
from textual.screen import Screen

from turnstile.base import background
from turnstile.core.events import Event, Noticed, PromptSent, TextStreamed
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.card import ApprovalCard
from turnstile.ui.chat.backend import Backend, Connect
from turnstile.ui.chat.dispatcher import Dispatcher
from turnstile.ui.chat.find import FindBar
from turnstile.ui.chat.modes import Modes
from turnstile.ui.chat.onboarding import Onboarding
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.welcome import DEMO_INVITATION, Welcome
from turnstile.ui.commands import conversations
from turnstile.ui.forms.elicitation import elicit
from turnstile.ui.prompt.box import INVITATION
from turnstile.ui.prompt.completion import suggest
from turnstile.ui.transcript.widget import WARM_MODULES, Transcript

if TYPE_CHECKING:
    from turnstile.ui.chat.app import ChatApp

T = TypeVar("T")
REMEMBERED_PROMPTS = 1000
QUEUE_INVITATION = "Type to queue a message for the next turn"


class Chat:
    backend: Backend

    def __init__(self, app: "ChatApp") -> None:
        self.app: ChatApp = app
        self.screen = app.main
        self.transcript = Transcript(lambda call_id: self.backend.session.journal.result(call_id))
        self.card = ApprovalCard(lambda: self.backend.session.id, self._tools_of)
        self.find_bar, self.welcome = FindBar(self.transcript), Welcome(self)
        self.runner, self.modes = Runner(self), Modes(self)
        self.dispatcher: Dispatcher = Dispatcher(self)
        self.onboarding: Onboarding = Onboarding(self)
        self.model_names: list[str] = []
        """The endpoint's list, once it has been asked for."""
        self._waiting = 0

    async def start(self, connect: Connect) -> None:
        screen, prompt = self.screen, self.screen.prompt
        await screen.body.mount(self.welcome, self.transcript, self.find_bar, self.card)
        self.backend, history = await connect(self.card.approve, partial(elicit, self.app), self._hear)
        screen.top_bar.backend = screen.status_line.backend = self.backend
        self.backend.servers.watch(self.refresh)
        prompt.suggest = partial(suggest, self)
        prompt.shortcut, prompt.note_typing = self.welcome.shortcut, self.card.note_typing
        prompt.earlier.add_older(self.backend.store.prompt_history(REMEMBERED_PROMPTS))
        self.show(history)
        self.modes.show()
        if (theme := self.backend.settings.interface.theme) != self.app.theme:
            self.say(f"There is no theme '{theme}' (interface.theme). /theme lists them.", "warning")
        screen.chat = self

    async def serve(self, pick: Literal["resume", "fork"] | None) -> None:
        self.app.run_worker(self.onboarding.check())
        self.app.run_worker(background.load(*WARM_MODULES))
        if pick:
            await self.dispatcher.attempt(conversations.pick(self, fork=pick == "fork"))
        for action in self.screen.early_actions:
            await self.screen.run_action(action)
        await self.screen.inbox.serve(self.dispatcher.handle)

    def show(self, history: list[Event]) -> None:
        """Shows the conversation that the backend has just opened, and takes up what it left open."""
        session = self.backend.session
        self.transcript.load(history)
        self.welcome.display = not session.conversation.prompts
        self.screen.activity.hint()
        self.refresh()
        session.recover()
        if session.conversation.waiting_calls:
            self.runner.go_on()
        else:
            self.runner.offer_to_go_on()

    def refresh(self) -> None:
        invitation = DEMO_INVITATION if self.backend.demo else INVITATION
        self.screen.prompt.invite(QUEUE_INVITATION if self.runner.busy else invitation)
        self.screen.refresh_bars()
        self.welcome.redraw()

    def say(self, text: str, level: Literal["info", "warning"] = "info") -> None:
        """A line in the transcript that is not saved."""
        self.transcript.show(Noticed(text, level))
        self.transcript.follow()

    def report(self, renderable: RenderableType) -> None:
        self.welcome.display = False
        self.transcript.add(renderable)

    async def ask(self, dialog: Screen[T]) -> T | None:
        return await self.app.push_screen_wait(dialog)

    def calls_wait(self, waiting: int) -> None:
        if waiting and not self._waiting and self.backend.settings.interface.bell:
            self.app.bell()
        if not waiting and self.screen.focused in (None, self.card):
            self.screen.focus_prompt()
        self._waiting = waiting
        self.app.window_title.show(f"({waiting}) Approve? · {self.app.title}" if waiting else self.app.title)
        self.screen.activity.pause(bool(waiting))

    def _hear(self, event: Event) -> None:
        self.transcript.show(event)
        self.runner.hear(event)
        if isinstance(event, PromptSent):
            self.welcome.display = False
        if not isinstance(event, TextStreamed):
            self.screen.status_line.refresh()

    def _tools_of(self, server: str) -> Sequence[Tool]:
        return next((info.tools for info in self.backend.servers.infos() if info.name == server), ())
