"""An answer covers what was shown, and a call that waits is not used up by anything but an answer."""

import asyncio
import os

import pytest

from tests.fakes.api import call
from turnstile.core.events import CallDecided, CallWaiting
from turnstile.core.gate.waiting import approve_id
from turnstile.core.ports import Answer


@pytest.fixture
async def paused(memory):
    memory.servers.add(setup={"DATABASE": "staging"})
    memory.model.will([call("bank__pay", amount=1), call("bank__lookup")], "Done")
    memory.person.answers = [None]
    assert (await memory.ask()).status == "waiting"
    return memory


def bound_id(memory):
    return approve_id("c", memory.open().conversation.waiting_calls)


async def test_a_changed_set_up_is_named_and_changes_the_id_of_the_answer(paused):
    before = bound_id(paused)
    paused.servers.add(setup={"DATABASE": "production"})
    paused.person.answers = [None]
    await paused.open().run()
    assert paused.person.asked[-1].changed == 'DATABASE was "staging" and is now "production"'
    assert bound_id(paused) != before and paused.servers.calls == []


async def test_looking_at_a_paused_job_keeps_the_id_of_the_answer(paused):
    before = bound_id(paused)
    paused.person.answers = [None]
    await paused.open().run()
    assert (bound_id(paused), paused.person.asked[-1].changed) == (before, "")


async def test_an_allowed_call_that_stood_in_line_asks_again_under_another_set_up(memory):
    memory.servers.add(setup={"DATABASE": "staging"})
    memory.model.will([call("bank__pay", amount=1), call("bank__pay", amount=2)])
    memory.person.answers = [None, Answer(True), Answer(False), None]
    await memory.ask()
    memory.servers.add(setup={"DATABASE": "production"})
    session = memory.open()
    assert (await session.run()).status == "waiting"
    assert [call.arguments for call in session.conversation.waiting_calls] == [{"amount": 2}]
    assert memory.servers.calls == []


async def test_allowing_while_the_server_is_down_leaves_the_calls_waiting(paused):
    paused.servers.fail()
    assert (await paused.open().run()).status == "waiting"
    assert "goes on waiting. The server bank is not running: It exited at once." in paused.person.notices
    paused.servers.add(setup={"DATABASE": "staging"})
    assert (await paused.open().run()).text == "Done"
    assert [name for name, _ in paused.servers.calls] == ["pay", "lookup"]


async def test_a_call_can_be_denied_while_its_server_is_down(paused):
    paused.servers.fail()
    paused.person.answers = [Answer(False)] * 2
    assert (await paused.open().run()).text == "Done"
    assert "denied" in paused.model.results()[0]["text"]


async def test_interrupting_a_resumed_card_leaves_it_waiting_with_its_edit(paused):
    async def edit_and_think(request):
        request.save_draft({"amount": 7})
        await asyncio.Future()

    paused.person.answers = [edit_and_think]
    run = asyncio.create_task((session := paused.open()).run())
    await paused.person.until(CallWaiting, 2)
    session.interrupt()
    assert (await run).status == "interrupted"
    assert (await paused.open().run()).text == "Done"
    assert (paused.person.asked[-1].draft, paused.servers.calls[0]) == ({"amount": 7}, ("pay", {"amount": 1}))


@pytest.mark.skipif(os.name == "nt", reason="needs the password database")
async def test_the_record_names_the_real_account(paused, monkeypatch):
    import pwd

    for name in ("USER", "LOGNAME", "LNAME", "USERNAME"):
        monkeypatch.setenv(name, "casey")
    await paused.open().run()
    [decision] = [event for event in paused.person.saw(CallDecided) if event.by == "person"]
    assert decision.who == pwd.getpwuid(os.getuid()).pw_name
