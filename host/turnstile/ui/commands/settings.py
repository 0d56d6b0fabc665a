"""Commands that change how the chat works, or open the panel that does."""

from collections.abc import Callable, Mapping
from typing import get_args

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.config import editing
from turnstile.config.project import choose_sandbox
from turnstile.core.choices import Effort
from turnstile.mcp_client.sandbox import runtime
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.modes import MEANINGS, Modes
from turnstile.ui.chat.onboarding import Onboarding
from turnstile.ui.chat.view import ChatView
from turnstile.ui.commands.command import suggestions
from turnstile.ui.panels.permissions import PermissionsScreen
from turnstile.ui.panels.project import Consent, ProjectConsentScreen
from turnstile.ui.panels.servers import ServersScreen
from turnstile.ui.prompt.menu import Suggestion
from turnstile.ui.widgets.dialogs import Choice, Picker, among

EFFORTS: dict[str, str] = dict.fromkeys(get_args(Effort), "") | {"low": "quickest and cheapest", "max": "most thorough"}


class SettingCommands:
    """Changes the model, the mode and the theme, and opens the panels."""

    def __init__(self, *, backend: Backend, view: ChatView, modes: Modes, onboarding: Onboarding) -> None:
        self._backend = backend
        self._view = view
        self._modes = modes
        self._onboarding = onboarding
        themes = sorted(view.app.available_themes.items())
        self.themes = {name: "dark" if theme.dark else "light" for name, theme in themes}

    async def model(self, name: str) -> None:
        session = self._backend.session
        self._onboarding.require_no_demo()
        if len(name.split()) > 1:
            raise TurnstileError("A model's name is one word, such as claude-opus-5-5.")
        names = await self._onboarding.model_names()
        if not (name or names):
            raise TurnstileError("The list of models cannot be had from this endpoint. Name one: /model NAME")
        if chosen := name or await self._choose("model", "", dict.fromkeys(names, ""), session.options.model.name):
            session.switch(name=chosen)
            unlisted = " The endpoint does not list that model." if names and chosen not in names else ""
            self._view.say(f"The next prompt goes to {chosen}.{unlisted}", "warning" if unlisted else "info")

    async def complete_model(self, start: int, typed: str) -> list[Suggestion]:
        return suggestions(await self._onboarding.model_names(), start, typed)

    async def effort(self, level: str) -> None:
        session = self._backend.session
        if chosen := await self._choose("effort", level, EFFORTS, session.options.model.effort):
            session.switch(effort=chosen)
            self._view.say(f"The effort is {chosen} from the next prompt on.")

    async def mode(self, name: str) -> None:
        if chosen := await self._choose("mode", name, MEANINGS, self._modes.current):
            await self._modes.change(chosen)

    async def theme(self, name: str) -> None:
        def show(name: str) -> None:
            self._view.app.theme = name

        before = self._view.app.theme
        chosen = await self._choose("theme", name, self.themes, before, show)
        show(chosen or before)
        if chosen:
            editing.set_values({("interface", "theme"): chosen})

    async def servers(self) -> None:
        await self._view.ask(ServersScreen(self._backend))

    async def tools(self) -> None:
        await self._view.ask(ServersScreen(self._backend, show_tools=True))

    async def permissions(self) -> None:
        await self._view.ask(PermissionsScreen(self._backend))
        self._modes.show()

    async def project(self) -> None:
        if self._backend.demo:
            raise TurnstileError("The demo takes nothing from this folder. Start Turnstile without --demo for that.")
        self._backend.reload()
        if not (found := self._backend.unconsented):
            raise TurnstileError("This folder has no .mcp.json, instructions or skills that wait for your consent.")
        obstacle = await background.in_thread(runtime.obstacle) if found.servers else ""
        if not (consent := await self._view.ask(ProjectConsentScreen(found, obstacle))):
            return
        if found.servers:
            choose_sandbox(found.servers.path, sandboxed=consent is Consent.SANDBOXED)
        found.consent()
        self._backend.reload()
        if found.guidance and found.guidance.content.instructions and self._backend.session.conversation.prefix:
            self._view.activity.hint("The instructions hold from the next conversation on. /clear starts one.")

    async def _choose[Name: str](
        self,
        what: str,
        typed: str,
        options: Mapping[Name, str],
        current: Name,
        preview: Callable[[Name], None] = lambda _: None,
    ) -> Name | None:
        """The option that was typed, or with none typed the one that is picked."""
        if not typed:
            choices = [Choice(name, name + " (now)" * (name == current), about) for name, about in options.items()]
            return await self._view.ask(Picker(what.capitalize(), among(choices), current=current, preview=preview))
        if chosen := next((name for name in options if name == typed.lower()), None):
            return chosen
        raise TurnstileError(f"There is no {what} '{typed}'. Choose from {', '.join(options)}.")
