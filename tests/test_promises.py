"""Walks jobs at random through pauses, answers, outages, interruptions and compactions, and checks the promises."""

import asyncio
import json
import random
import subprocess
from collections import Counter
from contextlib import closing, suppress
from itertools import count

import pytest

from tests.fakes.api import THINKING, Reply, call, text
from tests.fakes.world import SCRIPTED_SERVER, TURNSTILE
from turnstile.app.flags import Flags
from turnstile.app.host import Host
from turnstile.app.resuming import flags_to_resume
from turnstile.core.events import CallFinished, CallProposed, ContextCompacted, PromptSent, RunEnded
from turnstile.core.ports import Answer
from turnstile.store.conversations import Store

ORDER = "Never touch ACME-7."
DATABASES = ("staging", "production")
MOST_TURNS, MOST_AMOUNT = 3, 900
PROGRAM = """import asyncio
async def pay(arguments):
    await call("bank__lookup", {"size": 50})
    try:
        await call("bank__pay", arguments)
    except Exception:
        pass
await asyncio.gather(*[pay(arguments) for arguments in %r])"""


class Walk:
    def __init__(self, seed, api, home, cli, monkeypatch):
        self.chance, self.api, self.home, self.cli, self.monkeypatch = random.Random(seed), api, home, cli, monkeypatch
        self.numbers = count()
        self.outage = 0
        self.shown = {}
        """For each approve id that was printed: the calls, each with the database that it was shown for."""
        self.approved = set()
        self.history = []
        for name in DATABASES:
            home.add_server(name)
            del home.config["servers"][name]
        home.add_server(args=["-S", SCRIPTED_SERVER, str(home.path / "${DATABASE}.spec.json")])
        home.configure(context={"compact_tokens": 2500, "result_tokens": 1000}, limits={"turns": MOST_TURNS})
        api.script = self.claude
        self.change_shell()
        rule = ["--deny", f"bank.pay when args.amount > {MOST_AMOUNT}"]
        self.id = self.command("-p", ORDER, *rule)["session_id"]

    def claude(self, body):
        chance = random.Random(len(self.api.exchanges))
        if self.outage:
            return Reply(status=self.outage)
        if "being compacted" in json.dumps(body["messages"][-1]):
            return Reply([text("A summary.")])
        if "subagent" in body["system"][0]["text"]:
            return Reply([text("Read.")]) if body["messages"][1:] else Reply([self.lookup(chance)], "tool_use")
        uses = [
            self.lookup(chance),
            call("bank__pay", **self.payment(chance)),
            call("bank__pay", **self.payment(chance)),
            call("delegate", task="Read"),
            call("run_program", code=PROGRAM % [self.payment(chance), self.payment(chance)]),
        ]
        uses = chance.sample(uses, chance.randrange(4))
        return Reply([THINKING, *uses], "tool_use") if uses else Reply([text("Done.")])

    def lookup(self, chance):
        return call("bank__lookup", key=next(self.numbers), size=chance.choice([100, 3000, 20_000]))

    def payment(self, chance):
        return {"amount": chance.randrange(1000), "to": f"payee {next(self.numbers)}"}

    def command(self, *argv):
        return self.note(self.cli(*argv, "--output-format", "json").out)

    def note(self, output):
        result = json.loads(output)
        if id := result.get("approve_id"):
            self.shown.setdefault(id, {(self.database, c["tool_input"].get("to")) for c in result["pending_calls"]})
        return result

    def step(self):
        steps = [self.answer] * 6 + [self.resume, self.prompt, self.break_off, self.break_off]
        self.outage = self.chance.choice([0] * 9 + [401, 429, 529])
        if self.chance.random() < 0.15:
            self.change_shell()
        self.chance.choice(steps)()

    def change_shell(self):
        self.database = self.chance.choice(DATABASES)
        self.monkeypatch.setenv("DATABASE", self.database)

    def resume(self):
        self.command("-p", "--resume", self.id)

    def prompt(self):
        self.command("-p", f"Task {next(self.numbers)}.", "--resume", self.id)

    def answer(self):
        """As a rule to the latest pause, but some people are slow."""
        if not self.shown:
            return self.prompt()
        id = self.chance.choice(list(self.shown)[-3:] + list(self.shown)[-1:] * 4)
        if verb := self.chance.choice(["approve"] * 4 + [""]):
            self.approved |= self.shown[id]
        return self.command(verb or "deny", id).get("approve_id") or self.prompt()

    def answer_twice_at_once(self):
        id = list(self.shown)[-1]
        self.approved |= self.shown[id]
        argv = [TURNSTILE, "approve", id, "--output-format", "json"]
        for process in [subprocess.Popen(argv, stdout=-1, stderr=-1, stdin=subprocess.DEVNULL) for _ in range(2)]:
            self.note(process.communicate()[0])

    def break_off(self):
        """Esc or a crash, after some events of a run in which the person allows all."""
        events, crash = count(-self.chance.randrange(1, 25)), self.chance.random() < 0.5

        async def allow(request):
            self.approved.add((self.database, request.arguments.get("to")))
            return Answer(True)

        async def run(flags):
            def listen(_):
                if next(events) == 0:
                    task.cancel() if crash else job.interrupt()

            async with Host(flags.settings()) as host:
                job = host.open(self.id, approve=allow, listen=listen)
                prompt = None if job.conversation.unfinished else PromptSent(f"Task {next(self.numbers)}.")
                task = asyncio.create_task(job.run(prompt))
                with suppress(asyncio.CancelledError):
                    await task

        with closing(Store(self.home.path)) as store:
            flags = flags_to_resume(store, self.id, Flags())
        asyncio.run(run(flags))

    def check(self):
        with closing(Store(self.home.path)) as store:
            events = store.events(self.id)
            proposals = {event.call_id: event for event in events if isinstance(event, CallProposed)}
            finishes = [event for event in events if isinstance(event, CallFinished)]
            results = {finish.call_id: store.result(self.id, finish.call_id) for finish in finishes}
        paid = [(name, given) for name in DATABASES for tool, given in self.home.calls(name) if tool == "pay"]
        payees = Counter(given["to"] for _, given in paid)

        assert {(database, given["to"]) for database, given in paid} <= self.approved, "a call ran unseen"

        assert all(given["amount"] <= MOST_AMOUNT for _, given in paid), "a restriction was dropped"
        turns = 0
        for event in events:
            turns = 0 if isinstance(event, RunEnded) or event.kind == "run_started" else turns
            turns += event.kind == "reply_received" and event.use == "kept" and not event.parent
            assert turns <= MOST_TURNS, "a limit did not hold"

        assert max(payees.values(), default=1) == 1, "a write was made twice"
        assert len(results) == len(finishes), "a call has two results"
        for finish in finishes:
            proposal = proposals[finish.call_id]
            if proposal.tool == "pay" and finish.outcome != "unknown":
                assert (finish.outcome == "done") == (proposal.arguments["to"] in payees), "an outcome is misreported"
            if proposal.tool == "lookup" and finish.outcome == "done":
                assert len(results[finish.call_id]) == proposal.arguments["size"], "a result was lost"

        assert events[: len(self.history)] == self.history, "the record was altered"
        self.history = events
        assert all(e.method != "trimmed" for e in events if isinstance(e, ContextCompacted)), "history was dropped"
        for body in self.api.bodies[-10:]:
            assert "subagent" in body["system"][0]["text"] or ORDER in json.dumps(body), "the person's word was lost"
        return payees


@pytest.mark.usefixtures("no_backoff")
@pytest.mark.parametrize("seed", (1, 4))
def test_the_promises_hold_after_every_step(seed, api, home, cli, monkeypatch):
    walk = Walk(seed, api, home, cli, monkeypatch)
    for _ in range(40):
        walk.step()
        walk.check()
    walk.outage = 0
    while not walk.command("-p", "More.", "--resume", walk.id).get("approve_id"):
        pass
    walk.answer_twice_at_once()
    assert len(walk.check()) > 5
    assert any(isinstance(event, ContextCompacted) for event in walk.history)
