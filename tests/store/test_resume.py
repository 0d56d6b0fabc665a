"""Resuming, forking and crashing, through the whole host. The fake API fails a test on any request it refuses."""

import asyncio
import json
import sys
from contextlib import closing, contextmanager

import pytest

from tests.fakes.api import call
from tests.fakes.world import LOOKUP, PAY, ask, tool
from tests.store.samples import exchange, paid, save
from turnstile.base.errors import UsageError
from turnstile.core.events import CallFinished, CallStarted, PromptSent
from turnstile.core.gate.policy import Grant
from turnstile.store.conversations import Store
from turnstile.store.journal import Busy

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, SIGKILL and resource limits")


def plain(value):
    """Without the cache marks, which move on with each request."""
    return json.loads(json.dumps(value), object_hook=lambda o: {k: v for k, v in o.items() if k != "cache_control"})


def assert_extends(earlier, later):
    earlier, later = plain(earlier), plain(later)
    assert (later["system"], later["model"]) == (earlier["system"], earlier["model"])
    assert [tool for tool in later["tools"] if not tool.get("defer_loading")] == earlier["tools"]
    assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


async def first_run(start, api, *flags):
    api.will([call("bank__lookup", key=1)], "Found.")
    host = await start(*flags)
    assert (await ask(host)).status == "answered"
    return host


async def test_resuming_keeps_the_prefix_the_thinking_and_the_cache(start, api, bank):
    await first_run(start, api, "--model", "claude-sonnet-5-6")
    bank.configure(model={"system_prompt": "Something else."})
    api.will("Again.")
    end = await ask(await start("--continue"))
    assert_extends(*api.bodies[-2:])
    assert api.bodies[-1]["messages"][1]["content"][0]["type"] == "thinking"
    assert end.usage["cache_read_input_tokens"] > 0


async def test_a_server_added_since_can_be_called(start, api, bank):
    id = (await first_run(start, api)).session.id
    bank.add_server("shop", [tool("stock", read_only=True)])
    api.will([call("shop__stock")], "In stock.")
    assert (await ask(await start("--resume", id))).status == "answered"
    assert bank.calls("shop") == [("stock", {})]


async def test_a_server_removed_since_leaves_the_prefix_and_its_calls_fail_softly(start, api, bank):
    await first_run(start, api)
    bank.add_server(enabled=False)
    api.will([call("bank__lookup", key=2)], "It is gone.")
    assert (await ask(await start("--continue"))).status == "answered"
    assert_extends(api.bodies[1], api.bodies[2])
    assert "not available" in api.results()[0]["text"]


async def test_a_tool_changed_since_is_held_to_its_new_schema_and_its_grant_lapses(start, api, bank, person):
    host = await first_run(start, api)
    old = host.servers.infos()[0].tools[1]
    host.store.grants.add(Grant("bank", "pay", old.definition, host.session.id))
    bank.add_server(tools=[LOOKUP, PAY | {"inputSchema": PAY["inputSchema"] | {"required": ["amount", "to"]}}])
    api.will([call("bank__pay", amount=1), call("bank__pay", amount=1, to="Ada")], "Paid.")
    await ask(await start("--continue"))
    assert "invalid input" in api.results()[0]["text"]
    assert [request.lapsed for request in person.asked] == [old.definition]


async def test_an_open_conversation_is_refused_but_can_be_forked(start, api, bank, home):
    id = (await first_run(start, api)).session.id
    await start()
    with closing(Store(home.path)) as other, closing(other.open(id)):
        with pytest.raises(Busy, match="--fork-session"):
            await start("--resume", id)
        before = other.events(id)
        api.will("In the copy.")
        await ask(await start("--resume", id, "--fork-session"))
        assert_extends(*api.bodies[-2:])
        assert other.events(id) == before


async def test_a_waiting_call_waits_again_and_runs_only_from_the_original(start, api, bank, person):
    api.will([call("bank__pay", amount=1)], "It stays with the original.", "Paid.")
    person.answers = [None]
    id = (host := await start()).session.id
    assert (await ask(host)).status == "waiting"

    await (host := await start("--resume", id, "--fork-session")).session.run()
    assert "the original conversation keeps the call" in api.results()[0]["text"]
    assert (bank.calls(), [summary.waiting for summary in host.store.list()]) == ([], [False, True])

    await (await start("--resume", id)).session.run()
    assert (len(person.asked), bank.calls()) == (2, [("pay", {"amount": 1})])


async def test_a_fork_from_before_a_prompt_learns_what_became_of_its_open_calls(start, api, bank, person):
    api.will([call("bank__pay", amount=1)], "Paid.", "In the copy.")
    person.answers = [None]
    await ask(host := await start(), "First")
    await ask(host, "Second")
    host.open(host.session.id, fork=True, before_prompt=1)
    await ask(host, "Third")
    assert host.session.conversation.prompts == ["First", "Third"]
    assert "is_error" not in api.results()[0]
    assert len(bank.calls()) == 1


def test_a_fork_takes_the_results_that_it_needs_and_no_grants(store):
    first, second = (exchange(id, between=paid(id, "A preview", stored=True)) for id in "ab")
    with closing(store.open(original := save(store, first + second))) as journal:
        for id in "ab":
            journal.store_result(id, "Whole")
    store.grants.add(Grant("bank", "pay", {}, original))
    empty, copy = store.fork(original, 0), store.fork(original, 1)
    with pytest.raises(UsageError, match="has 2"):
        store.fork(original, 2)
    store.delete(original)
    assert (store.events(empty)[:-1], store.events(copy)[:-1], store.latest("")) == ([], first, copy)
    assert (store.result(copy, "a"), store.result(copy, "b"), store.grants.list(copy)) == ("Whole", None, [])
    store.open(empty).close()


def test_a_fork_from_a_prompt_typed_during_a_run_keeps_the_work_before_it(store):
    events = exchange(between=[PromptSent("A task", parent="x"), *paid("a"), PromptSent("Also this"), *paid("b")])
    assert store.events(store.fork(save(store, events), 1))[:-1] == events[:8]


async def test_a_conversation_cut_off_after_any_event_can_be_resumed_or_forked(start, api, bank, person):
    api.will([call("bank__lookup", key=1), call("bank__pay", amount=1), call("bank__pay", amount=2)], "Paid.")
    await ask(host := await start())
    events = host.store.events(host.session.id)
    for cut in range(2, len(events)):
        crashed = save(host.store, events[:cut])
        sent = {event.call_id for event in events[:cut] if isinstance(event, CallStarted)}
        for fork in (True, False):
            person.events.clear()
            api.will("Carrying on.")
            host.open(crashed, fork=fork)
            assert (await ask(host, "Go on")).status == "answered"
            again = {event.call_id for event in person.saw(CallStarted)}
            assert not (again if fork else again & sent)


async def test_after_a_crash_each_call_is_done_unknown_or_not_started(start, api, bank, person):
    api.will([call("bank__pay", amount=1), call("bank__pay", amount=2, hang=True), call("bank__pay", amount=3)], "Hm.")
    run = asyncio.create_task(ask(await start("--allow", "bank.pay")))
    await person.until(CallStarted, 2)
    run.cancel()
    await asyncio.wait([run])

    await (await start("--continue", "--allow", "bank.pay")).session.run()
    assert [event.outcome for event in person.saw(CallFinished)] == ["done", "unknown", "not_started"]
    assert [result["text"].partition(":")[0] for result in api.results()[1:]] == ["Outcome unknown", "Not started"]
    assert len(person.saw(CallStarted)) == 2


@contextmanager
def disk():
    """Gives a function after which no file of this process can grow past the database's log."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield lambda log: resource.setrlimit(resource.RLIMIT_FSIZE, (log.stat().st_size, limits[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@posix_only
@pytest.mark.parametrize("last_saved", ["reply_received", "call_decided", "call_started", "call_finished"])
async def test_no_write_goes_out_unrecorded_when_the_disk_fills(start, api, bank, person, last_saved):
    api.will([call("bank__pay", amount=1), call("bank__pay", amount=2)], "Carrying on.")
    filling_kinds = {last_saved}
    with disk() as fill:
        person.listen = lambda event: event.kind in filling_kinds and fill(bank.path / "conversations.db-wal")
        end = await ask(host := await start("--allow", "bank.pay"))
    filling_kinds.clear()
    assert end.status == "failed"
    assert "disk" in end.text
    recorded = [event for event in host.store.events(host.session.id) if isinstance(event, CallStarted)]
    assert len(recorded) == (last_saved in ("call_started", "call_finished"))

    assert (await host.session.run()).status == "answered"
    assert len(bank.calls()) <= len(recorded)


@posix_only
def test_a_job_survives_being_killed_at_random_moments():
    from tests.benchmarks.torture import Torture

    assert Torture(seed=4).run(kills=10).writes["done, received"] > 0
