"""Answering other conversations' calls from the chat."""

import pytest

from tests.fakes.api import call
from tests.fakes.world import ask
from tests.ui.approval.test_card import amounts, pay


@pytest.fixture
def pause(start, person, api, bank):
    """Leaves a job waiting on each call, and returns their ids."""

    async def pause(*calls, flags=()):
        host, ids = await start(*flags), []
        for number, each in enumerate(calls, 1):
            api.will([each])
            person.answers = [None]
            assert (await ask(host, f"Settle bill-{number}")).status == "waiting"
            ids.append(host.session.id)
            host.open()
        return ids

    return pause


async def open_inbox(user, *texts):
    await user.send("/inbox")
    await user.sees("y allow", *texts)
    return user.app.screen.card


async def answer(user, card, key):
    await user.until(lambda: card.armed)
    await user.press(key)


async def test_the_chat_says_what_waits_and_one_table_answers_it(pause, open_chat, api, home):
    await pause(pay(1), pay(20), pay(300))
    api.will("Refused.", "Paid.", "Paid.")
    async with open_chat() as user:
        await user.sees("3 calls wait for you in other conversations")
        card = await open_inbox(user, "Approve 3 calls?", "total amount 321", "Settle bill-3")
        await answer(user, card, "n")
        await user.sees("Refused.")
        await answer(user, card, "ctrl+y")
        await user.sees("Jobs: 3 finished")
        assert sorted(amounts(home)) == [20, 300]
        await user.press("enter")
        await user.sees("Conversation ", "denied by")


async def test_a_later_call_needs_its_own_answer_and_closing_leaves_it_waiting(pause, open_chat, api, home):
    [job] = await pause(pay(1, to="bill-1"))
    api.will([pay(90_000)])
    async with open_chat() as user:
        card = await open_inbox(user, "from your prompt")
        await answer(user, card, "s")
        await user.sees(f"Conversation {job}", "Settle bill-1")
        await user.press("escape")
        await answer(user, card, "y")
        await user.sees("amount   90000")
        await user.press("escape")
        await user.sees("1 left waiting")
        await open_inbox(user, "amount   90000")
    assert amounts(home) == [1]


async def test_a_job_goes_on_behind_the_chat_and_quitting_asks(pause, open_chat, api, home):
    await pause(pay(1, hang=True))
    async with open_chat() as user:
        await answer(user, await open_inbox(user), "y")
        await user.until(home.calls)
        await user.press("escape", "ctrl+q")
        await user.sees("Quit now?")
        await user.press("enter")
        await user.sees_no("Quit now?")
        assert user.app.is_running


async def test_a_job_keeps_its_rules_and_one_that_is_open_elsewhere_says_so(pause, open_chat, api, home):
    busy, _ = await pause(pay(1), pay(2), flags=["--deny", "bank.lookup"])
    api.will([call("bank__lookup", key=1)], "Done.")
    async with open_chat() as user:
        journal = user.host.store.open(busy)
        await answer(user, await open_inbox(user, "1 stopped"), "y")
        await user.sees("1 finished")
        journal.close()
    assert home.calls() == [("pay", {"amount": 2})]


async def test_jobs_beyond_the_bound_follow_and_one_that_fails_says_how_to_go_on(
    pause, open_chat, api, home, monkeypatch
):
    monkeypatch.setattr("turnstile.ui.inbox.jobs.MOST_OPEN", 1)
    _, second = await pause(pay(1), pay(2))
    api.will("Paid.")
    async with open_chat(size=(160, 24)) as user:
        card = await open_inbox(user, "1 waiting, 1 in line")
        await answer(user, card, "y")
        await user.sees("amount   2")
        await answer(user, card, "y")
        await user.sees("1 finished, 1 stopped")
        await user.press("home")
        await user.sees(f"/resume {second}")
    assert amounts(home) == [1, 2]


async def test_an_empty_inbox_says_so(open_chat):
    async with open_chat() as user:
        await user.send("/inbox")
        await user.sees("Nothing waits.")
