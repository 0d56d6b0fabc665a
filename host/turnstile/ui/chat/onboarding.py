"""The first run: with no credentials there are three ways on. Nothing here opens unasked, so no key is stolen."""

import re
from contextlib import suppress

from turnstile.base.errors import TurnstileError
from turnstile.base.web_address import is_web_address
from turnstile.claude.providers.choice import require_no_cloud
from turnstile.config.api_key import clean_key
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.switcher import Switcher
from turnstile.ui.chat.view import ChatView
from turnstile.ui.chat.welcome import WAYS, Credentials
from turnstile.ui.widgets.dialogs import Ask, Choice, Picker, line_input

API_KEY = re.compile(r"sk-ant-[\w-]{16,}")
NO_KEY = "There is no API key yet. /login takes one, /endpoint names another endpoint, and /demo needs neither."


class Onboarding:
    """Finds out whether a model can be reached, and if not asks for a key, an endpoint or the demo."""

    def __init__(self, backend: Backend, view: ChatView, switcher: Switcher) -> None:
        self._backend = backend
        self._view = view
        self._switcher = switcher
        self._model_names: list[str] = []

    async def check(self) -> None:
        self._model_names = []
        try:
            missing = not await self._backend.has_credentials()
        except TurnstileError as error:
            missing = False
            self._view.say(str(error), "warning")
        self._view.welcome.credentials = Credentials.MISSING if missing else Credentials.FOUND
        if missing and not self._view.welcome.display:
            self._view.say(NO_KEY, "warning")
        self._view.refresh()

    async def model_names(self) -> list[str]:
        """The endpoint's list, which is kept until the key or the endpoint changes."""
        if not self._model_names:
            with suppress(TurnstileError):  # Many endpoints have no such list.
                self._model_names = await self._backend.model_names()
        return self._model_names

    async def require_model(self) -> None:
        if not await self._backend.has_credentials():
            ways = (self.ask_for_key, self.ask_for_endpoint, self.take_demo)
            choices = [Choice(way, label) for way, label in zip(ways, WAYS.values(), strict=True)]
            if way := await self._view.ask(Picker("There is no API key yet", choices, about="Your prompt is kept.")):
                await way()
            if not await self._backend.has_credentials():
                raise TurnstileError(NO_KEY)

    def require_no_demo(self) -> None:
        if self._backend.demo:
            raise TurnstileError("The demo has only its script. Quit and start `turnstile` again to use a model.")

    async def ask_for_key(self) -> None:
        self.require_no_demo()
        require_no_cloud(self._backend.settings.model)
        about = "It is kept in your system's keyring, never in a file. Keys come from platform.claude.com."
        fields = {"API key": line_input("sk-ant-…", password=True)}
        if answers := await self._view.ask(Ask(WAYS["login"], about, fields, clean_key)):
            await self._use_key(answers[0])

    async def take_stray_key(self, key: str) -> None:
        """A key in the prompt is never sent or saved as a prompt."""
        if await self._backend.has_credentials():
            self._view.say("That looked like an API key, so it was not sent. /login takes a new key.", "warning")
        else:
            await self._use_key(key)

    async def ask_for_endpoint(self) -> None:
        self.require_no_demo()
        require_no_cloud(self._backend.settings.model)
        backend = self._backend
        fields = {
            "Address": line_input("http://127.0.0.1:8080", backend.settings.model.base_url or ""),
            "Model": line_input("the model's name there", backend.session.options.model.name),
        }
        about = "A gateway or a local model that speaks the Messages API. Both go into your config file."
        if answers := await self._view.ask(Ask(WAYS["endpoint"], about, fields, _check_endpoint)):
            backend.use_endpoint(*answers)
            self._view.say(f"Using {answers[1]} at {answers[0]}. If it needs a key, /login takes one.")
            await self.check()

    async def take_demo(self) -> None:
        await self._switcher.open_demo()
        self._view.welcome.credentials = Credentials.FOUND
        self._view.refresh()

    async def _use_key(self, key: str) -> None:
        if problem := await self._backend.use_key(key):
            self._view.say(f"The key serves until you quit, but could not be kept. {problem}", "warning")
        else:
            self._view.say("The key is in your keyring.")
        await self.check()


def _check_endpoint(url: str, model: str) -> None:
    if not is_web_address(url):
        raise TurnstileError("The address must be like https://gateway.example.com or http://127.0.0.1:8080.")
    if not model:
        raise TurnstileError("Name the model, as the endpoint calls it.")
