"""The core's ports in memory: no process, socket or file. The model still refuses what the API would refuse."""

import asyncio
import inspect
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from tests.fakes import contract
from tests.fakes.api import Exchange, FakeAPI
from tests.fakes.world import LOOKUP, PAY, Person
from turnstile.base.clock import WorkClock
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import dumps, prompt_tokens, text_block, text_of
from turnstile.claude.definitions import convert
from turnstile.config.load import defaults, settings_from
from turnstile.core.events import CallFinished, Event, PromptSent, ReplyReceived
from turnstile.core.gate.policy import Policy, Rule
from turnstile.core.ports import ModelInfo, RequestRefused
from turnstile.core.run import Ports
from turnstile.core.session import Session
from turnstile.core.tools.built_in import BUILT_IN_TOOLS
from turnstile.core.tools.catalog import Catalog
from turnstile.core.tools.tool import Result, ServerInfo, Tool
from turnstile.programs.local import LocalPrograms


class MemoryModel:
    """Scripted like FakeAPI. `script` may be async; a status of 400 is a refusal, and any other error an outage."""

    will, next_reply, bodies, results = FakeAPI.will, FakeAPI.next_reply, FakeAPI.bodies, FakeAPI.results

    def __init__(self):
        self.script, self.replies, self.exchanges, self.window = self.next_reply, [], [], 1_000_000
        self.output_tokens, self.bytes_per_token = 100, 4

    async def describe(self, name):
        return ModelInfo(window=self.window, deferral=False, strict=False, priced=True)

    def cost(self, name, usage):
        return (4 * prompt_tokens(usage) + 20 * usage["output_tokens"]) / 1e6

    async def reply(self, request, emit):
        fields = {name: getattr(request, name) for name in ("model", "max_tokens", "tools", "messages")}
        encoded = dumps(fields | {"system": list(map(text_block, request.system))})
        self.exchanges.append(exchange := Exchange(body := json.loads(encoded), 0.0))
        exchange.refused = next(contract.faults(body, self.window), None)
        await asyncio.sleep(0)
        reply = self.script(body)
        reply = await reply if inspect.isawaitable(reply) else reply
        if reply.status == 400:
            raise RequestRefused("other", reply.error)
        if reply.status != 200:
            raise TurnstileError(reply.error)
        signed = {"signature": contract.signatures(body)[1]}
        usage = {"input_tokens": int(len(encoded) / self.bytes_per_token), "output_tokens": self.output_tokens}
        return ReplyReceived(
            model=request.model,
            content=[block | signed if block["type"] == "thinking" else block for block in reply.content],
            stop_reason=reply.stop_reason,
            usage=usage,
            cost=self.cost(request.model, usage),
            seconds=0.0,
        )


class MemoryServers:
    """`answers` holds, by tool name, a function of the arguments. It may be async, and gives a Result, text or JSON."""

    def __init__(self):
        self.calls, self.answers, self._infos = [], {}, {}

    def add(self, name="bank", tools=(LOOKUP, PAY), *, trusted=True, setup=None):
        listed = (
            Tool(name, t["name"], t["description"], t["inputSchema"], t["annotations"], trusted, setup=setup or {})
            for t in tools
        )
        self._infos[name] = ServerInfo(name, "ready", tools=tuple(listed))

    def fail(self, name="bank"):
        self._infos[name] = ServerInfo(name, "failed", error="It exited at once.")

    def infos(self):
        return [self._infos[name] for name in sorted(self._infos)]

    async def settle(self, seconds=None):
        pass

    async def call(self, tool, arguments, on_progress, *_, **__):
        self.calls.append((tool.name, arguments))
        await (asyncio.Future() if arguments.get("hang") else asyncio.sleep(0))
        answer = self.answers.get(tool.name, lambda _: f"{tool.name} is done")(arguments)
        answer = await answer if inspect.isawaitable(answer) else answer
        return answer if isinstance(answer, Result) else Result.of(answer if isinstance(answer, str) else dumps(answer))


class MemoryJournal:
    id = "inmemory"

    def __init__(self):
        self._rows, self._results = [], {}

    def append(self, event, *, durable=False):
        self._rows.append(dumps(event.to_json()))
        if isinstance(event, CallFinished):
            self._results.setdefault(event.call_id, text_of(event.content))

    async def flush(self):
        pass

    def store_result(self, call_id, text):
        self._results[call_id] = text

    def result(self, call_id):
        return self._results.get(call_id)

    def events(self):
        return [Event.from_json(json.loads(row)) for row in self._rows]


class MemoryGrants:
    def __init__(self):
        self._grants = []

    def list(self, conversation):
        return [grant for grant in self._grants if grant.conversation in (None, conversation)]

    def add(self, grant):
        self._grants.append(grant)

    def revoke(self, grant):
        self._grants.remove(grant)


@cache
def default_settings():
    return settings_from([defaults()])


class Memory:
    """One conversation with a trusted server, `bank`. Each `open` is a new process that resumes it."""

    def __init__(self):
        self.model, self.servers, self.person = MemoryModel(), MemoryServers(), Person()
        self.journal, self.grants = MemoryJournal(), MemoryGrants()
        self.servers.add()

    def open(self, *, mode="default", allow=(), deny=(), **tables):
        """`tables` change settings, as in `limits={"turns": 1}`."""
        settings = default_settings()
        changed = {name: replace(getattr(settings, name), **values) for name, values in tables.items()}
        rules = [
            Rule(pattern, action, when or None, source=f"--{action}")
            for action, texts in (("allow", allow), ("deny", deny))
            for pattern, _, when in (text.partition(" when ") for text in texts)
        ]
        ports = Ports(
            model=self.model,
            servers=self.servers,
            catalog=Catalog(self.servers, convert, BUILT_IN_TOOLS),
            programs=LocalPrograms(Path.cwd()),
            policy=Policy(mode, rules, self.grants),
            approve=self.person.approve,
            listen=self.person.listen,
            clock=WorkClock(),
        )
        return Session(ports, replace(settings, **changed), self.journal, self.journal.events())

    async def ask(self, prompt="Go", **options):
        return await self.open(**options).run(PromptSent(prompt))
