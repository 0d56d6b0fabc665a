"""Commands that change how the chat works, or open the panel that does."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar, get_args

from turnstile.base.errors import TurnstileError
from turnstile.config import editing
from turnstile.core.options import Effort
from turnstile.ui.chat.modes import MEANINGS
from turnstile.ui.commands.command import suggestions
from turnstile.ui.panels.permissions import PermissionsScreen
from turnstile.ui.panels.project import ProjectConsentScreen
from turnstile.ui.panels.servers import ServersScreen
from turnstile.ui.prompt.menu import Suggestion
from turnstile.ui.widgets.dialogs import Choice, Picker, among

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

Name = TypeVar("Name", bound=str)
EFFORTS: dict[str, str] = dict.fromkeys(get_args(Effort), "") | {"low": "quickest and cheapest", "max": "most thorough"}


async def model(chat: "Chat", name: str) -> None:
    session = chat.backend.session
    chat.onboarding.require_no_demo()
    if len(name.split()) > 1:
        raise TurnstileError("A model's name is one word, such as claude-opus-5-5.")
    names = await _model_names(chat)
    if not (name or names):
        raise TurnstileError("The list of models cannot be had from this endpoint. Name one: /model NAME")
    if chosen := name or await _choose(chat, "model", "", dict.fromkeys(names, ""), session.options.model.name):
        session.switch(name=chosen)
        unlisted = " The endpoint does not list that model." if names and chosen not in names else ""
        chat.say(f"The next prompt goes to {chosen}.{unlisted}", "warning" if unlisted else "info")


async def complete_model(chat: "Chat", start: int, typed: str) -> list[Suggestion]:
    return suggestions(await _model_names(chat), start, typed)


async def effort(chat: "Chat", level: str) -> None:
    session = chat.backend.session
    if chosen := await _choose(chat, "effort", level, EFFORTS, session.options.model.effort):
        session.switch(effort=chosen)
        chat.say(f"The effort is {chosen} from the next prompt on.")


async def mode(chat: "Chat", name: str) -> None:
    if chosen := await _choose(chat, "mode", name, MEANINGS, chat.modes.current):
        await chat.modes.change(chosen)


def themes(chat: "Chat") -> dict[str, str]:
    return {name: "dark" if each.dark else "light" for name, each in sorted(chat.app.available_themes.items())}


async def theme(chat: "Chat", name: str) -> None:
    def show(name: str) -> None:
        chat.app.theme = name

    before = chat.app.theme
    chosen = await _choose(chat, "theme", name, themes(chat), before, show)
    show(chosen or before)
    if chosen:
        editing.set_values({("interface", "theme"): chosen})


async def servers(chat: "Chat", _: str) -> None:
    await chat.ask(ServersScreen(chat.backend))


async def tools(chat: "Chat", _: str) -> None:
    await chat.ask(ServersScreen(chat.backend, show_tools=True))


async def permissions(chat: "Chat", _: str) -> None:
    await chat.ask(PermissionsScreen(chat.backend))
    chat.modes.show()


async def project(chat: "Chat", _: str) -> None:
    if not (found := chat.backend.project):
        raise TurnstileError("This folder had no .mcp.json when Turnstile started.")
    if found.consented:
        raise TurnstileError("You have agreed to this folder's .mcp.json already. /mcp shows its servers.")
    if await chat.ask(ProjectConsentScreen(found)):
        chat.backend.trust_project()


async def _model_names(chat: "Chat") -> list[str]:
    if not chat.model_names:
        with suppress(TurnstileError):  # Many endpoints have no such list.
            chat.model_names = await chat.backend.model_names()
    return chat.model_names


async def _choose(
    chat: "Chat",
    what: str,
    typed: str,
    options: Mapping[Name, str],
    current: Name,
    preview: Callable[[Name], None] = lambda _: None,
) -> Name | None:
    """The option that was typed, or with none typed the one that is picked."""
    if not typed:
        choices = [Choice(name, name + " (now)" * (name == current), about) for name, about in options.items()]
        return await chat.ask(Picker(what.capitalize(), among(choices), current=current, preview=preview))
    if chosen := next((name for name in options if name == typed.lower()), None):
        return chosen
    raise TurnstileError(f"There is no {what} '{typed}'. Choose from {', '.join(options)}.")
