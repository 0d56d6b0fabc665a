"""Limits hold however much runs at once."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.world import ask
from turnstile.base.errors import TurnstileError
from turnstile.core.events import CallFinished, CallStarted, PromptSent, ReplyReceived


def with_subagents(model, count, rounds):
    """Claude delegates `count` tasks, and each takes `rounds` lookups."""

    def script(body):
        done = len(body["messages"]) // 2
        if "subagent" not in body["system"][0]["text"]:
            tasks = [call("delegate", task=f"Task {number}") for number in range(count)]
            return Reply([text("Done")]) if done else Reply(tasks, "tool_use")
        return Reply([call("bank__lookup", key=done)], "tool_use") if done < rounds else Reply([text("Report")])

    model.script = script


async def test_a_hundred_subagents_stay_within_one_request_of_the_dollar_limit(memory):
    with_subagents(memory.model, 100, rounds=0)
    memory.model.output_tokens = 15_000
    end = await memory.ask()
    assert end.limit == "usd" and 5 <= end.cost < 5.31


async def test_subagents_stay_within_one_request_of_the_token_limit(memory):
    with_subagents(memory.model, 100, rounds=0)
    memory.model.output_tokens = 15_000
    end = await memory.ask(limits={"tokens": 100_000})
    assert end.limit == "tokens" and sum(end.usage.values()) < 116_000


async def test_each_subagent_has_its_own_turns(memory):
    with_subagents(memory.model, 10, rounds=8)
    end = await memory.ask()
    assert (end.text, end.turns) == ("Done", 92)


async def test_a_new_prompt_ends_a_stopped_subagent_and_claude_learns_what_it_had_read(memory):
    with_subagents(memory.model, 1, rounds=5)
    assert (await memory.ask(limits={"turns": 2})).limit == "turns"
    assert (await memory.ask("Never mind")).text == "Done"
    report = memory.model.results()[0]["text"]
    assert len(memory.servers.calls) == 2
    assert all(f"id {event.call_id}" in report for event in memory.person.saw(CallFinished) if event.parent)


async def test_the_time_limit_stops_a_stalled_request(memory):
    memory.model.script = lambda _: asyncio.Future()
    assert (await memory.ask(limits={"seconds": 0.01})).limit == "seconds"


async def test_the_time_limit_lets_a_write_finish_and_starts_no_other(memory):
    session = memory.open(allow=["bank.pay"], limits={"seconds": 0.3})

    async def until_the_time_is_up(_):
        await session.budget.deadline()
        return "Paid"

    memory.servers.answers["pay"] = until_the_time_is_up
    memory.model.will([call("bank__pay", amount=1), call("bank__pay", amount=2)])
    assert (await session.run(PromptSent("Go"))).limit == "seconds"
    assert [event.outcome for event in memory.person.saw(CallFinished)] == ["done", "not_started"]


async def test_the_time_limit_gives_up_on_a_write_that_hangs(memory, monkeypatch):
    monkeypatch.setattr("turnstile.core.session.WRITE_GRACE_SECONDS", 0.01)
    memory.model.will([call("bank__pay", amount=1, hang=True)])
    assert (await memory.ask(allow=["bank.pay"], limits={"seconds": 0.3})).limit == "seconds"
    assert [event.outcome for event in memory.person.saw(CallFinished)] == ["unknown"]


async def test_a_second_run_at_the_same_time_is_refused(memory):
    memory.model.will([call("bank__pay", amount=1)], "Done")
    session = memory.open()
    first, second = await asyncio.gather(session.run(PromptSent("Go")), session.run(), return_exceptions=True)
    assert first.text == "Done" and isinstance(second, TurnstileError)
    assert len(memory.servers.calls) == 1


@pytest.mark.parametrize("interrupt", [False, True])
async def test_a_locked_database_holds_up_calls_but_not_the_loop(api, start, bank, person, interrupt):
    api.will([call("bank__pay", amount=1)], "Done")
    host = await start("--allow", "bank.pay")
    with closing(sqlite3.connect(bank.path / "conversations.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        run = asyncio.create_task(ask(host))
        await person.until(CallStarted)
        assert bank.calls() == []
        if interrupt:
            host.session.interrupt()
            assert (await run).status == "interrupted"
    await run
    await host.session.journal.flush()
    saved = host.store.events(host.session.id)
    assert [e.outcome for e in saved if isinstance(e, CallFinished)] == ["not_started" if interrupt else "done"]
    assert len(bank.calls()) == (not interrupt)


async def test_a_fork_starts_with_no_cost(api, start):
    api.will("One", "Two")
    await ask(host := await start())
    end = await ask(host := await start("--resume", host.session.id, "--fork-session"))
    assert host.session.conversation.spend.cost == host.store.list()[0].cost == end.cost
    assert sum(isinstance(event, ReplyReceived) for event in host.store.events(host.session.id)) == 2
