"""Turns what the person sent into a command or a prompt. If that fails, the draft goes back."""

import difflib
import inspect
import logging
from collections.abc import Awaitable

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import shorten
from turnstile.core.events import PromptSent
from turnstile.core.tools import skill_files
from turnstile.core.tools.skill import Skill, named
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.onboarding import API_KEY, Onboarding
from turnstile.ui.chat.outbox import Outbox
from turnstile.ui.chat.runner import Runner
from turnstile.ui.chat.view import ChatView
from turnstile.ui.commands import server_prompts
from turnstile.ui.commands.command import Command
from turnstile.ui.commands.help import HelpScreen
from turnstile.ui.prompt import mentions
from turnstile.ui.prompt.draft import Draft
from turnstile.ui.widgets.dialogs import Choice, Picker, among

ALIASES = {"exit": "quit", "new": "clear", "servers": "mcp"}
LONGEST_SUMMARY = 100


class Dispatcher:
    """Carries out what the person sent: it runs a command, or attaches what a prompt mentions and sends it."""

    def __init__(
        self,
        *,
        backend: Backend,
        view: ChatView,
        outbox: Outbox,
        runner: Runner,
        onboarding: Onboarding,
        built_in: list[Command],
    ) -> None:
        self._backend = backend
        self._view = view
        self._outbox = outbox
        self._runner = runner
        self._onboarding = onboarding
        self._built_in = [Command("help", "List the keys and commands", self._show_help), *built_in]
        self._doubted: str | None = None

    def commands(self) -> list[Command]:
        commands = self._other_commands()
        taken = {command.name for command in commands}
        skills = (skill for skill in self._backend.tool_snapshot().skills.values() if skill.name not in taken)
        return [*commands, *map(self._skill_command, skills)]

    async def handle(self, draft: Draft) -> None:
        if not await self.attempt(self._carry_out(draft)):
            self._view.prompt.give_back(*self._outbox.take_back())
        elif not API_KEY.search(draft.typed):
            self._view.prompt.earlier.add(draft.typed)

    def press(self, name: str) -> None:
        """Runs a command for a key, leaving the draft and the outbox alone."""
        self._view.app.run_worker(self.attempt(self._run(name, "")))

    async def open_palette(self) -> None:
        def chosen(command: Command | None) -> None:
            if command and command.needs_argument:
                self._view.prompt.rewrite(f"/{command.name} {self._view.prompt.text}")
            elif command:
                self.press(command.name)

        choices = [Choice(command, command.usage, command.summary) for command in self.commands()]
        await self._view.app.push_screen(Picker("Commands", among(choices)), chosen)

    async def attempt(self, work: Awaitable[object]) -> bool:
        try:
            await work
        except TurnstileError as error:
            problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A command failed")
            problem = f"Turnstile hit a fault of its own ({type(error).__name__}). The log has details."
        else:
            self._view.refresh()
            return True
        self._view.activity.hint(problem, warning=True)
        return False

    async def _show_help(self) -> None:
        await self._view.ask(HelpScreen(self.commands()))

    async def _send(self, prompt: PromptSent, draft: Draft) -> None:
        await self._onboarding.require_model()
        self._runner.send(prompt, draft)
        self._view.transcript.follow()

    def _other_commands(self) -> list[Command]:
        return [*self._built_in, *server_prompts.commands(self._backend.servers, self._send)]

    def _skill_command(self, skill: Skill) -> Command:
        async def run_from_palette(_: str) -> None:
            await self._send_draft(Draft(f"/{skill.name}", f"/{skill.name}"), skill)

        return Command(skill.name, shorten(skill.description, LONGEST_SUMMARY), run_from_palette, "[TASK]")

    async def _skill_named(self, name: str) -> Skill | None:
        """A command of the same name comes first."""
        if name not in [*ALIASES, *(command.name for command in self.commands())]:  # Its server may be starting.
            await self._backend.wait_for_servers()
        if name in [*ALIASES, *(command.name for command in self._other_commands())]:
            return None
        return named(name, self._backend.tool_snapshot().skills)

    async def _carry_out(self, draft: Draft) -> None:
        insisted = draft.text == self._doubted
        self._doubted = None
        skill = await self._skill_named(draft.command[0]) if draft.command else None
        if draft.command and not skill:
            await self._run(*draft.command)
        elif API_KEY.fullmatch(draft.text.strip()):
            await self._onboarding.take_stray_key(draft.text.strip())
        else:
            await self._send_draft(draft, skill, insisted=insisted)

    async def _send_draft(self, draft: Draft, skill: Skill | None, *, insisted: bool = False) -> None:
        servers = self._backend.servers
        try:
            prompt = await mentions.prompt_of(draft, servers, insisted=insisted)
        except mentions.Doubt:
            self._doubted = draft.text
            raise
        await self._send(await skill_files.attached(skill, prompt, servers) if skill else prompt, draft)

    async def _run(self, name: str, argument: str) -> None:
        commands = {command.name: command for command in self.commands()}
        if not (command := commands.get(name) or commands.get(ALIASES.get(name.lower(), name.lower()))):
            close = difflib.get_close_matches(name, commands, n=1)
            advice = f"Did you mean /{close[0]}?" if close else "/help lists them."
            raise TurnstileError(f"There is no command /{name}. {advice} A leading space sends it as text.")
        if argument and not command.arguments:
            raise TurnstileError(f"/{command.name} takes no argument. A leading space sends it as text.")
        work = command.run(argument) if command.arguments else command.run()
        if inspect.isawaitable(work):
            await work
