import pytest

from tests.fakes.api import call
from tests.fakes.memory import Memory
from tests.fakes.world import tool
from turnstile.core.events import PromptSent
from turnstile.core.gate.policy import Grant
from turnstile.core.ports import Answer

DECISION = {"decision": {"enum": ["approve", "decline"]}}


def write(name, *, destructive=False, open_world=False, **fields):
    return tool(name, **fields) | {"annotations": {"destructiveHint": destructive, "openWorldHint": open_world}}


class Desk(Memory):
    """Two servers whose reads return what the test says, with a guarded grant on every tool."""

    def __init__(self):
        super().__init__()
        reads = [tool(name, read_only=True) for name in ("search", "read", "list_files", "get_info")]
        writes = [write("add_note"), write("move"), write("send", open_world=True), write("save", destructive=True)]
        self.servers.add("desk", [*reads, *writes, write("record_decision", destructive=True, properties=DECISION)])
        self.servers.answers |= {each["name"]: lambda _: {} for each in (*writes, {"name": "record_decision"})}
        self.servers.add("other", [tool("find", read_only=True)])
        for info in self.servers.infos():
            for each in info.tools:
                self.grants.add(Grant(each.server, each.name, each.definition, None, guarded=True))

    async def say(self, prompt, **fields):
        self.model.will("Yes")
        await self.open().run(PromptSent(prompt, **fields))

    async def read(self, result, name="desk__search", **arguments):
        """Returns the call's id."""
        self.servers.answers[name.partition("__")[2]] = lambda _: result
        self.model.will([use := call(name, **arguments)], "Read")
        await self.ask("…")
        return use["id"]

    async def card(self, name, *, answer=None, mode="default", **arguments):
        """The request if the call asks. Each step is a new process, so all of it holds across a resume."""
        self.person.asked, self.person.answers = [], [answer or Answer(False)]
        self.model.will([call(f"desk__{name}", **arguments)], "Done")
        assert (await self.ask("…", mode=mode)).status == "answered"
        return self.person.asked[0] if self.person.asked else None

    async def sources(self, name, **arguments):
        return (await self.card(name, mode="ask-all", **arguments)).evidence.sources

    async def notes(self, name, **arguments):
        return [str(source) for source in await self.sources(name, **arguments)]


@pytest.fixture
def desk():
    return Desk()
