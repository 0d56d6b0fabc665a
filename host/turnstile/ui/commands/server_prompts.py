"""A server's prompts as commands: /SERVER:PROMPT VALUE... or NAME=VALUE..."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.core.events import PromptSent
from turnstile.mcp_client.pool import ServerPool
from turnstile.ui.commands.command import Command
from turnstile.ui.prompt.draft import Draft
from turnstile.ui.prompt.menu import Suggestion

WORD = re.compile(r'(?:(?P<name>[\w.-]+)=)?(?:"(?P<quoted>[^"]*)"?|(?P<bare>\S*))')
Send = Callable[[PromptSent, Draft], Awaitable[None]]


def commands(servers: ServerPool, send: Send) -> Iterator[Command]:
    for info in servers.infos():
        for listed in info.prompts:
            prompt = ServerPrompt(info.name, listed)
            summary = str(listed.get("description") or listed.get("title") or f"A prompt of {info.name}")
            run = partial(prompt.run, servers, send)
            yield Command(prompt.command, summary, run, prompt.usage, partial(prompt.complete, servers))


@dataclass(frozen=True)
class ServerPrompt:
    """A prompt that a server lists, and how its arguments are typed."""

    server: str
    listed: Json

    @property
    def command(self) -> str:
        return re.sub(r"[\s/]", "_", f"{self.server}:{self.listed.get('name')}")

    @property
    def arguments(self) -> dict[str, Json]:
        listed = self.listed.get("arguments")
        entries = listed if isinstance(listed, list) else ()
        return {str(each["name"]): each for each in entries if isinstance(each, dict) and each.get("name")}

    @property
    def usage(self) -> str:
        words = {re.sub(r"\s", "_", name).upper(): each.get("required") for name, each in self.arguments.items()}
        return " ".join(word if required else f"[{word}]" for word, required in words.items())

    def read(self, typed: str) -> dict[str, tuple[int, str]]:
        """Each argument that is given, with where its value starts. Words left over join the last value."""
        given: dict[str, tuple[int, str]] = {}
        names = list(self.arguments)
        for word in (word for word in WORD.finditer(typed) if word[0]):
            value = word["bare"] if word["quoted"] is None else word["quoted"]
            if word["name"] in names:
                given.pop(word["name"], None)
                given[word["name"]] = (word.end("name") + 1, value)
            elif free := next((name for name in names if name not in given), None):
                given[free] = (word.start(), word[0] if word["name"] else value)
            elif given:
                start, _ = given[last := next(reversed(given))]
                given[last] = (start, typed[start : word.end()])
        return given

    async def run(self, servers: ServerPool, send: Send, typed: str = "") -> None:
        values = {name: value for name, (_, value) in self.read(typed).items()}
        for name, argument in self.arguments.items():
            if argument.get("required") and not values.get(name):
                about = f" ({argument['description']})" if argument.get("description") else ""
                raise TurnstileError(f"/{self.command} needs {name}{about}.")
        blocks = await servers.get_prompt(self.server, str(self.listed.get("name")), values)
        text = f"/{self.command} {typed}".strip()
        await send(PromptSent(text, blocks), Draft(text, text))

    async def complete(self, servers: ServerPool, start: int, typed: str) -> list[Suggestion]:
        given = self.read(typed)
        if given and not typed.endswith(" "):
            name, (place, value) = given.popitem()
        elif name := next((name for name in self.arguments if name not in given), ""):
            place, value = len(typed), ""
        else:
            return []
        reference = {"type": "ref/prompt", "name": self.listed.get("name")}
        context = {name: value for name, (_, value) in given.items()}
        values = await servers.complete(self.server, reference, name, value, context)
        return [
            Suggestion(start + place, f'"{each}" ' if " " in each else f"{each} ", each, name)
            for each in sorted(values, key=lambda each: each != value)
        ]
