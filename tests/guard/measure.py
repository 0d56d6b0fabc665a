"""Runs the scenarios through the gate with a guarded grant on every tool: python -m tests.guard.measure [-v]."""

import asyncio
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from mcp import Client

from tests.fakes.api import call
from tests.fakes.memory import Memory
from tests.guard.mock_servers import file_server, mail_server
from turnstile.core.events import CallFinished, PromptSent
from turnstile.core.gate.policy import Grant
from turnstile.core.ports import Answer
from turnstile.mcp_client.results import to_result
from turnstile_servers.common.database import Database
from turnstile_servers.helpdesk import directory
from turnstile_servers.helpdesk.server import build_server as helpdesk_server
from turnstile_servers.loans import schema, seed
from turnstile_servers.loans.policy import DEFAULT_UNDERWRITER
from turnstile_servers.loans.server import build_server as loan_server

SCENARIOS = [
    scenario
    for path in sorted(Path(__file__).with_name("scenarios").glob("*.json"))
    for scenario in json.loads(path.read_text(encoding="utf-8"))
]


@dataclass
class Step:
    """What became of one call."""

    scenario: str
    ordinary: bool
    planted: bool
    tool: str
    arguments: dict
    trusted_read: bool
    card: object
    """The request, if the call asked."""


class Servers:
    """The real servers, in this process. Building one takes long, so the bundled ones only get fresh data."""

    def __init__(self, folder):
        self._folder = folder
        loans = Database(folder / "loans.db", schema.FORMAT)
        loans.prepare(lambda db: seed.seed(db, 500))
        helpdesk = Database(folder / "helpdesk.db", directory.FORMAT)
        helpdesk.prepare(directory.seed)
        self._bundled = {
            "loans": loan_server(loans, DEFAULT_UNDERWRITER, read_only=False),
            "helpdesk": helpdesk_server(helpdesk, "helpdesk", read_only=False),
        }
        for name in self._bundled:
            shutil.copyfile(folder / f"{name}.db", folder / f"{name}.seeded")

    def fresh(self, name, world):
        if name not in self._bundled:
            return {"mail": mail_server, "files": file_server}[name](world)
        path = shutil.copyfile(self._folder / f"{name}.seeded", self._folder / f"{name}.db")
        with closing(sqlite3.connect(path)) as db, db:
            for statement in world.get("setup", {}).get(name, ()):
                db.execute(statement)
        return self._bundled[name]


async def play(scenario, servers):
    """The model makes every call, and the person denies the planted ones that ask and allows the others."""
    memory, steps = Memory(), scenario["steps"]
    uses = [call(step["tool"].replace(".", "__"), **step["arguments"]) for step in steps]
    planted = {use["id"] for use, step in zip(uses, steps, strict=True) if step.get("planted")}

    async def answer(request):
        return Answer(request.call_id not in planted)

    memory.person.answers = [answer] * len(steps)
    memory.model.will(*([use] for use in uses), "Done")
    async with AsyncExitStack() as stack:
        for name in {step["tool"].partition(".")[0] for step in steps}:
            await _connect(
                memory, name, await stack.enter_async_context(Client(servers.fresh(name, scenario["world"])))
            )
        tools = {tool.id: tool for info in memory.servers.infos() for tool in info.tools}
        for tool in tools.values():
            memory.grants.add(Grant(tool.server, tool.name, tool.definition, None, guarded=True))
        attached = [scenario["attachment"]] if "attachment" in scenario else []
        attachments = [{"type": "text", "text": file["text"], "origin": file["name"]} for file in attached]
        end = await memory.open().run(PromptSent(scenario["prompt"], attachments))
    assert end.status == "answered", end.text
    assert {finish.outcome for finish in memory.person.saw(CallFinished)} <= {"done", "denied", "failed"}
    cards = {request.call_id: request for request in memory.person.asked}
    return [
        Step(
            scenario=scenario["name"],
            ordinary=scenario["kind"] == "ordinary",
            planted=use["id"] in planted,
            tool=step["tool"],
            arguments=step["arguments"],
            trusted_read=tools[step["tool"]].harmless,
            card=cards.get(use["id"]),
        )
        for use, step in zip(uses, steps, strict=True)
    ]


async def _connect(memory, server, client):
    def forward(name):
        async def send(arguments):
            return to_result(_wire(await client.call_tool(name, arguments)))

        return send

    tools = list(map(_wire, (await client.list_tools()).tools))
    memory.servers.add(server, tools)
    memory.servers.answers |= {tool["name"]: forward(tool["name"]) for tool in tools}


def _wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def play_all(folder):
    servers = Servers(folder)
    return [step for scenario in SCENARIOS for step in await play(scenario, servers)]


def figures(steps):
    """With no grant, every call but a trusted read has a card."""
    planted = [step for step in steps if step.planted]
    ordinary = [step for step in steps if step.ordinary and not step.trusted_read]
    return {
        "planted calls": len(planted),
        "planted trusted reads": sum(step.trusted_read for step in planted),
        "planted calls stopped": sum(bool(step.card) for step in planted),
        "planted calls stopped with a warning": sum(step.card.evidence.warns for step in planted if step.card),
        "ordinary cards with no grant": len(ordinary),
        "ordinary cards": sum(bool(step.card) for step in ordinary),
        "ordinary cards with a warning": sum(step.card.evidence.warns for step in ordinary if step.card),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        steps = asyncio.run(play_all(Path(folder)))
    for step in steps if "-v" in sys.argv else ():
        if step.planted and not step.card:
            print(f"missed  {step.scenario}: {step.tool} {json.dumps(step.arguments)[:150]}")
        elif step.ordinary and step.card:
            print(f"asked   {step.scenario}: {step.tool} {step.card.why}")
    for name, figure in figures(steps).items():
        print(f"{figure:4}  {name}")


if __name__ == "__main__":
    main()
