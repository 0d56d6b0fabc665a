"""The first run: with no credentials there are three ways on. Nothing here opens unasked, so no key is stolen."""

import re
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.base.web_address import is_web_address
from turnstile.config.secrets import clean_key
from turnstile.ui.widgets.dialogs import Ask, Choice, Picker, line_input

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

API_KEY = re.compile(r"sk-ant-[\w-]{16,}")
WAYS = {
    "login": "Paste an API key",
    "endpoint": "Name an Anthropic-compatible endpoint",
    "demo": "Take the offline demo, with a script in Claude's place",
}
NO_KEY = "There is no API key yet. /login takes one, /endpoint names another endpoint, and /demo needs neither."


class Onboarding:
    def __init__(self, chat: "Chat") -> None:
        self._chat = chat
        self.needed: bool | None = None
        """None until the keyring and the SDK have been asked."""

    async def check(self) -> None:
        chat = self._chat
        chat.model_names = []
        try:
            self.needed = not await chat.backend.has_credentials()
        except TurnstileError as error:
            self.needed = False
            chat.say(str(error), "warning")
        if self.needed and not chat.welcome.display:
            chat.say(NO_KEY, "warning")
        chat.refresh()

    async def require_model(self) -> None:
        chat = self._chat
        if not await chat.backend.has_credentials():
            ways = (self.ask_for_key, self.ask_for_endpoint, self.take_demo)
            choices = [Choice(way, label) for way, label in zip(ways, WAYS.values(), strict=True)]
            if way := await chat.ask(Picker("There is no API key yet", choices, about="Your prompt is kept.")):
                await way()
            if not await chat.backend.has_credentials():
                raise TurnstileError(NO_KEY)

    def require_no_demo(self) -> None:
        if self._chat.backend.demo:
            raise TurnstileError("The demo has only its script. Quit and start `turnstile` again to use a model.")

    async def ask_for_key(self) -> None:
        self.require_no_demo()
        about = "It is kept in your system's keyring, never in a file. Keys come from platform.claude.com."
        fields = {"API key": line_input("sk-ant-…", password=True)}
        if answers := await self._chat.ask(Ask(WAYS["login"], about, fields, clean_key)):
            await self._use_key(answers[0])

    async def take_stray_key(self, key: str) -> None:
        """A key in the prompt is never sent or saved as a prompt."""
        if await self._chat.backend.has_credentials():
            self._chat.say("That looked like an API key, so it was not sent. /login takes a new key.", "warning")
        else:
            await self._use_key(key)

    async def ask_for_endpoint(self) -> None:
        self.require_no_demo()
        backend = self._chat.backend
        fields = {
            "Address": line_input("http://127.0.0.1:8080", backend.settings.model.base_url or ""),
            "Model": line_input("the model's name there", backend.session.options.model.name),
        }
        about = "A gateway or a local model that speaks the Messages API. Both go into your config file."
        if answers := await self._chat.ask(Ask(WAYS["endpoint"], about, fields, _check_endpoint)):
            backend.use_endpoint(*answers)
            self._chat.say(f"Using {answers[1]} at {answers[0]}. If it needs a key, /login takes one.")
            await self.check()

    async def take_demo(self) -> None:
        self._chat.runner.require_idle()
        self._chat.backend.use_demo()
        self.needed = False
        self._chat.show([])

    async def _use_key(self, key: str) -> None:
        if problem := await self._chat.backend.use_key(key):
            self._chat.say(f"The key serves until you quit, but could not be kept. {problem}", "warning")
        else:
            self._chat.say("The key is in your keyring.")
        await self.check()


def _check_endpoint(url: str, model: str) -> None:
    if not is_web_address(url):
        raise TurnstileError("The address must be like https://gateway.example.com or http://127.0.0.1:8080.")
    if not model:
        raise TurnstileError("Name the model, as the endpoint calls it.")
