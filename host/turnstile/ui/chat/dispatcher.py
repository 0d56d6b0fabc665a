"""Turns what the person sent into a command or a prompt. If that fails, the draft goes back."""

import difflib
import inspect
import logging
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.core.events import PromptSent
from turnstile.ui.chat.onboarding import API_KEY
from turnstile.ui.commands import server_prompts
from turnstile.ui.commands.command import Command
from turnstile.ui.commands.table import ALIASES, COMMANDS
from turnstile.ui.prompt import mentions
from turnstile.ui.prompt.draft import Draft
from turnstile.ui.widgets.dialogs import Choice, Picker, among

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat


class Dispatcher:
    def __init__(self, chat: "Chat") -> None:
        self._chat = chat
        self._doubted: str | None = None

    def commands(self) -> list[Command]:
        return [*COMMANDS, *server_prompts.commands(self._chat.backend.servers)]

    async def handle(self, draft: Draft) -> None:
        screen = self._chat.screen
        if not await self.attempt(self._carry_out(draft)):
            screen.prompt.give_back(*screen.inbox.take_back())
        elif not API_KEY.search(draft.typed):
            screen.prompt.earlier.add(draft.typed)

    def press(self, name: str) -> None:
        """Runs a command for a key, leaving the draft and the inbox alone."""
        self._chat.app.run_worker(self.attempt(self._run(name, "")))

    async def open_palette(self) -> None:
        def chosen(command: Command | None) -> None:
            if command and command.needs_argument:
                self._chat.screen.prompt.rewrite(f"/{command.name} {self._chat.screen.prompt.text}")
            elif command:
                self.press(command.name)

        choices = [Choice(command, command.usage, command.summary) for command in self.commands()]
        await self._chat.app.push_screen(Picker("Commands", among(choices)), chosen)

    async def attempt(self, work: Awaitable[object]) -> bool:
        try:
            await work
        except TurnstileError as error:
            problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A command failed")
            problem = f"Turnstile hit a fault of its own ({type(error).__name__}). The log has details."
        else:
            self._chat.refresh()
            return True
        self._chat.screen.activity.hint(problem, warning=True)
        return False

    async def send(self, prompt: PromptSent, draft: Draft) -> None:
        await self._chat.onboarding.require_model()
        self._chat.runner.send(prompt, draft)
        self._chat.transcript.follow()

    async def _carry_out(self, draft: Draft) -> None:
        insisted, self._doubted = draft.text == self._doubted, None
        if draft.command:
            await self._run(*draft.command)
        elif API_KEY.fullmatch(draft.text.strip()):
            await self._chat.onboarding.take_stray_key(draft.text.strip())
        else:
            try:
                attachments = await mentions.attachments(draft, self._chat.backend.servers, insisted=insisted)
            except mentions.Doubt:
                self._doubted = draft.text
                raise
            await self.send(PromptSent(draft.text, attachments), draft)

    async def _run(self, name: str, argument: str) -> None:
        commands = {command.name: command for command in self.commands()}
        if ":" in name and name not in commands:  # Its server may be starting.
            await self._chat.backend.servers.settle(self._chat.backend.session.ports.patience)
            commands = {command.name: command for command in self.commands()}
        if not (command := commands.get(name) or commands.get(ALIASES.get(name.lower(), name.lower()))):
            close = difflib.get_close_matches(name, commands, n=1)
            advice = f"Did you mean /{close[0]}?" if close else "/help lists them."
            raise TurnstileError(f"There is no command /{name}. {advice} A leading space sends it as text.")
        if argument and not command.arguments:
            raise TurnstileError(f"/{command.name} takes no argument. A leading space sends it as text.")
        if inspect.isawaitable(work := command.run(self._chat, argument)):
            await work
