"""Builds the parts of the chat that arrive after the first frame, and gives each what it uses."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from turnstile.core.calls import CallEvent
from turnstile.core.events import CallProgressed, Event, PromptSent, TextStreamed
from turnstile.core.ports import ApprovalRequest
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.card import ApprovalCard
from turnstile.ui.approval.waiting import Place
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.dispatcher import Dispatcher
from turnstile.ui.chat.find import FindBar
from turnstile.ui.chat.modes import Modes
from turnstile.ui.chat.onboarding import Onboarding
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.screen import ChatScreen
from turnstile.ui.chat.switcher import Switcher
from turnstile.ui.chat.title import WindowTitle
from turnstile.ui.chat.view import ChatView
from turnstile.ui.chat.welcome import Welcome
from turnstile.ui.commands.completion import suggest
from turnstile.ui.commands.conversations import ConversationCommands
from turnstile.ui.commands.reports import ReportCommands
from turnstile.ui.commands.settings import SettingCommands
from turnstile.ui.commands.table import built_in_commands
from turnstile.ui.inbox.jobs import InboxJobs
from turnstile.ui.inbox.screen import InboxScreen
from turnstile.ui.transcript.widget import Transcript, warm_up
from turnstile.ui.widgets.dialogs import confirmation

REMEMBERED_PROMPTS = 1000


class Chat:
    """Joins the parts to the backend, and passes on events and the screen's keys. No part knows of it."""

    def __init__(self, screen: ChatScreen, window_title: WindowTitle, backend: Backend) -> None:
        self._screen = screen
        self._window_title = window_title
        self._backend = backend
        self._waiting = 0
        self._showing_source = False

        self.transcript = Transcript(lambda call_id: backend.session.journal.result(call_id))
        self.card = ApprovalCard(show_source=self._show_source, tools_of=self._tools_of, prompt=screen.prompt)
        self.welcome = Welcome(backend, screen)
        self._find_bar = FindBar(self.transcript)
        self._view = view = ChatView(screen, self.transcript, self.welcome)

        self.runner = Runner(backend, view)
        self._inbox_jobs = InboxJobs(screen.app, backend, view.say)
        self._modes = Modes(backend, screen)
        self._switcher = Switcher(backend, view, self.runner)
        self._onboarding = Onboarding(backend, view, self._switcher)
        self._conversations = ConversationCommands(
            backend=backend, view=view, runner=self.runner, switcher=self._switcher, onboarding=self._onboarding
        )
        commands = built_in_commands(
            view=view,
            conversations=self._conversations,
            reports=ReportCommands(backend, view),
            settings=SettingCommands(backend=backend, view=view, modes=self._modes, onboarding=self._onboarding),
            onboarding=self._onboarding,
            open_inbox=lambda: view.ask(InboxScreen(backend, self._inbox_jobs)),
        )
        self.dispatcher = Dispatcher(
            backend=backend,
            view=view,
            outbox=screen.outbox,
            runner=self.runner,
            onboarding=self._onboarding,
            built_in=commands,
        )

    async def start(self, history: list[Event]) -> None:
        screen, backend = self._screen, self._backend
        await screen.body.mount(self.welcome, self.transcript, self._find_bar, self.card)
        screen.top_bar.backend = backend
        screen.status_line.backend = backend
        backend.servers.watch(self._view.refresh)
        screen.prompt.suggest = partial(suggest, self.dispatcher.commands, backend.servers)
        screen.prompt.shortcut = self.welcome.shortcut
        screen.prompt.note_typing = self.card.note_typing
        screen.prompt.earlier.add_older(backend.store.prompt_history(REMEMBERED_PROMPTS))
        self._switcher.show(history)
        self._modes.show()
        if (theme := backend.settings.interface.theme) != screen.app.theme:
            self._view.say(f"There is no theme '{theme}' (interface.theme). /theme lists them.", "warning")
        screen.controls = self

    async def serve(self, pick: Literal["resume", "fork"] | None) -> None:
        screen = self._screen
        screen.app.run_worker(self._onboarding.check())
        screen.app.run_worker(warm_up())
        self._inbox_jobs.announce()
        if pick:
            await self.dispatcher.attempt(self._conversations.pick(fork=pick == "fork"))
        for action in screen.early_actions:
            await screen.run_action(action)
        await screen.outbox.serve(self.dispatcher.handle)

    def hear(self, event: Event) -> None:
        self.transcript.show(event)
        self.runner.hear(event)
        if isinstance(event, PromptSent):
            self.welcome.display = False
        if not isinstance(event, TextStreamed | CallEvent | CallProgressed):  # Those come by the thousand.
            self._screen.status_line.refresh()

    def calls_wait(self, waiting: int) -> None:
        screen, app = self._screen, self._screen.app
        if waiting and not self._waiting and self._backend.settings.interface.bell:
            app.bell()
        if not waiting and screen.focused in (None, self.card):
            screen.focus_prompt()
        if not waiting and self._showing_source:  # What the answer leads to should be in sight.
            self._showing_source = False
            self.transcript.follow()
        self._waiting = waiting
        self._window_title.show(f"({waiting}) Approve? · {app.title}" if waiting else app.title)
        screen.activity.pause(bool(waiting))

    async def quit(self) -> None:
        app = self._screen.app
        if running := self._inbox_jobs.running:
            about = (
                f"Jobs from the inbox that are still at work: {running}. Quitting stops them where they are; "
                "/resume takes each up again."
            )
            if not await self._view.ask(confirmation("Quit now?", about, "Stay", "Stop them and quit")):
                return
        app.exit()

    def run_command(self, name: str) -> None:
        self.dispatcher.press(name)

    async def open_palette(self) -> None:
        await self.dispatcher.open_palette()

    def open_find(self) -> None:
        self._find_bar.open()

    async def cycle_mode(self) -> None:
        await self._modes.cycle()

    def _show_source(self, _: ApprovalRequest, place: Place) -> None:
        self._showing_source = self.transcript.jump_to(place.text, call_id=place.call_id, prompt=place.prompt)

    def _tools_of(self, server: str) -> Sequence[Tool]:
        return next((info.tools for info in self._backend.servers.infos() if info.name == server), ())
