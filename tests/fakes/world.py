"""What a test sets up around the product: a user config with scripted servers, and a person who answers."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import tomlkit

from turnstile.core.events import Noticed, PromptSent
from turnstile.core.ports import Answer, Response

TURNSTILE = str(Path(sys.executable).with_name("turnstile"))
SCRIPTED_SERVER = str(Path(__file__).with_name("scripted_server.py"))


def tool(name, *, read_only=False, properties=None, required=(), **fields):
    """A tool in MCP's wire form."""
    return {
        "name": name,
        "description": f"The {name} tool.",
        "inputSchema": {"type": "object", "properties": properties or {}, "required": list(required)},
        "annotations": {"readOnlyHint": read_only, "openWorldHint": False},
        **fields,
    }


LOOKUP = tool("lookup", read_only=True, properties={"key": {"type": "integer"}, "size": {"type": "integer"}})
PAY = tool("pay", properties={"amount": {"type": "number"}, "to": {"type": "string"}}, required=["amount"])


class Home:
    """The user's folder. Its config starts with the loan server switched off."""

    def __init__(self, path):
        self.path = path
        self.config = {"servers": {"loans": {"enabled": False}}}
        self.configure()

    def configure(self, **tables):
        """Merges tables into the user's config; lists, such as `rules`, are replaced."""
        for name, table in tables.items():
            self.config[name] = self.config.get(name, {}) | table if isinstance(table, dict) else table
        (self.path / "config.toml").write_text(tomlkit.dumps(self.config))

    def add_server(self, name="bank", tools=(LOOKUP, PAY), results=None, **settings):
        spec = self.path / f"{name}.spec.json"
        log = self.path / f"{name}.calls"
        spec.write_text(json.dumps({"tools": list(tools), "results": results or {}, "log": str(log)}))
        command = {"command": sys.executable, "args": ["-S", SCRIPTED_SERVER, str(spec)], "trusted": True}
        self.configure(servers={name: command | settings})

    def add_loans(self):
        self.configure(servers={"loans": {"enabled": True}})

    def calls(self, server="bank"):
        """What reached a scripted server, as (tool, arguments)."""
        log = self.path / f"{server}.calls"
        lines = map(json.loads, log.read_text().splitlines() if log.exists() else ())
        return [(line["name"], line["arguments"]) for line in lines]


class Person:
    """Gives the queued answers, then allows everything. An answer may be an async function of the request."""

    def __init__(self):
        self.answers, self.asked, self.events = [], [], []
        self._heard = asyncio.Event()

    async def approve(self, request):
        self.asked.append(request)
        answer = self.answers.pop(0) if self.answers else Answer(True)
        return await answer(request) if callable(answer) else answer

    async def elicit(self, question):
        return Response("decline")

    def listen(self, event):
        self.events.append(event)
        self._heard.set()

    def saw(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def notices(self):
        return "\n".join(event.text for event in self.saw(Noticed))

    async def until(self, kind, count=1):
        while len(self.saw(kind)) < count:
            self._heard.clear()
            await self._heard.wait()


async def ask(host, prompt="Go"):
    return await host.session.run(PromptSent(prompt))


def turnstile(*argv, stdin="", **options):
    """Runs the real command to its end."""
    return subprocess.run([TURNSTILE, *map(str, argv)], input=stdin, capture_output=True, text=True, **options)
