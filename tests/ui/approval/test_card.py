import re

import pytest
from textual import events

from tests.fakes.api import call
from tests.fakes.world import ask, tool
from tests.ui.forms.frames import frame
from turnstile.ui.approval.card import ApprovalCard


def pay(amount=5, **more):
    return call("bank__pay", amount=amount, **more)


def amounts(home):
    return [arguments["amount"] for _, arguments in home.calls()]


async def test_y_sends_the_call_and_n_does_not(card, api, home):
    async with card(pay(1), then=[[pay(2)], "Done."]) as user:
        assert home.calls() == []
        await user.answer("y")
        await user.answer("n")
        await user.sees("Done.", "allowed by", "denied by")
        assert amounts(home) == [1]
        assert api.results()[0]["is_error"]
        assert user.app.focused is user.prompt


async def test_r_tells_claude_the_reason_and_escape_only_leaves_its_box(card, api, home):
    async with card(pay()) as user:
        await user.answer("r")
        await user.press("escape")
        await user.sees("y allow")
        await user.send("rwrong payee, ask Ann")
        await user.sees("Done.")
        assert api.results()[0]["text"].endswith("Their reason: wrong payee, ask Ann")
        assert home.calls() == []


async def test_escape_interrupts_and_sends_nothing(card, home):
    async with card(pay()) as user:
        await user.press("escape")
        await user.sees("Interrupted")
        await user.sees_no("Approve?")
        assert home.calls() == []


async def test_hidden_characters_and_markup_are_shown_and_sent_as_they_are(card, home, snapshot):
    arguments = {"amount": 5, "to": 'a\u202eb\x1b[2J [/x] \u00a0\namount   "0"', "[b]\u200b": {"n": [None, True]}}
    async with card(pay(**arguments)) as user:
        snapshot(await frame(user))
        await user.answer("y")
        await user.sees("Done.")
        assert home.calls() == [("pay", arguments)]


async def test_a_long_argument_hides_no_other_and_can_be_read_to_its_end(card, home):
    arguments = {"to": "line of text\n" * 20_000 + "THE END", "amount": 987}
    async with card(pay(**arguments), pay(to="second call")) as user:
        await user.press("enter")
        await user.sees("amount   987", "more lines below")
        await user.press("end")
        await user.sees('THE END"')
        await user.answer("y")
        await user.sees('"second call"', "amount   5")
        await user.answer("n")
        await user.sees("Done.")
        assert home.calls() == [("pay", arguments)]


async def test_a_name_too_long_for_the_border_stands_inside(card, home):
    home.add_server(tools=[tool(name := "transfer_" + "x" * 30 + "_and_erase")])
    async with card(call("bank__" + name), size=(60, 24)) as user:
        await user.sees(f"│ bank.{name}", "No arguments.")


async def test_a_key_pressed_twice_does_not_answer_the_next_call(card, home, monkeypatch):
    async with card(pay(1), pay(2)) as user:
        monkeypatch.setattr(ApprovalCard, "PAUSE", 600)
        monkeypatch.setattr("turnstile.ui.approval.typing_guard.AFTER_LETTER", 1e-6)
        await user.press("y")
        await user.until(home.calls)
        await user.press("y", "ctrl+y")
        await user.sees("waiting for a pause")
        assert (amounts(home), user.prompt.text) == ([1], "")


@pytest.mark.parametrize("words", ["yes, but wait", "not yet", "and then?", "explain", "why?", "let me see"])
async def test_a_word_typed_at_the_card_goes_to_the_draft(card, home, words):
    async with card(pay()) as user:
        await user.type(words)
        await user.until(lambda: user.prompt.text == words)
        await user.answer("n")
        await user.sees("Done.")
        assert (home.calls(), user.prompt.text) == ([], words)


async def test_a_paste_and_a_key_from_before_the_pause_go_to_the_draft(card, home):
    early = events.Key("y", "y")
    async with card(pay()) as user:
        user.app.post_message(early)
        await user.until(lambda: user.prompt.text == "y" and user.chat.card.armed)
        await user.paste("y")
        await user.until(lambda: user.prompt.text == "yy" and user.chat.card.armed)
        assert home.calls() == []


@pytest.mark.parametrize("way", ["tab", "click"])
async def test_the_card_leaves_the_keys_with_someone_who_reads_the_transcript(open_chat, api, bank, way):
    api.will([call("bank__lookup", key=1, meet=2)], [pay()], "Done.")
    async with open_chat() as user:
        await user.send("Go")
        await user.until(bank.calls)
        await user.press("tab")
        [lookup, _] = user.host.servers.infos()[0].tools
        await user.host.servers.call(lookup, {"meet": 2}, lambda *_: None)
        await user.sees("or click here to answer")
        assert user.app.focused is user.chat.transcript
        await (user.press("tab") if way == "tab" else user.pilot.click(user.chat.card, offset=(5, 1)))
        await user.answer("y")
        await user.sees("Done.")
        assert bank.calls()[-1] == ("pay", {"amount": 5})


async def test_keys_of_one_burst_keep_their_order_in_an_edit(card, home):
    async with card(pay(250)) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        for key in ("ctrl+u", "7", "9", "backspace", "5", "enter"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.sees("amount (edited)", "y allow")
        await user.answer("y")
        await user.sees("Done.")
    assert home.calls()[0][1]["amount"] == 75


async def test_an_edit_is_checked_as_it_is_typed_shown_on_the_card_and_told_to_claude(card, api, home, snapshot):
    async with card(pay(250, to="Ann\u200b")) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        await user.send("x")
        await user.sees("✗ not a number")
        await user.press("backspace", "backspace", "enter")
        await user.sees("amount (edited)", "y allow")
        snapshot(await frame(user))
        assert home.calls() == []
        await user.answer("y")
        await user.sees("Done.")
    assert home.calls() == [("pay", {"amount": 25, "to": "Ann\u200b"})]
    assert re.search(r'edited.*"amount": ?25,', api.results()[0]["text"])
    assert api.bodies[-1]["messages"][-2]["content"][-1]["input"]["amount"] == 250


async def test_an_edit_that_a_rule_would_deny_is_refused_as_it_is_typed(card, home):
    async with card(pay(90), flags=["--deny", "bank.pay when args.amount > 100"]) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        await user.send("0")
        await user.sees("Edit bank.pay", "Your settings would refuse this (rule: deny bank.pay")
        await user.press("backspace", "backspace", "enter")
        await user.answer("y")
        await user.sees("Done.")
        assert amounts(home) == [9]


async def test_an_edit_that_is_left_changes_nothing(card, home):
    async with card(pay(90)) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        await user.press("0", "escape")
        await user.answer("y")
        await user.sees("Done.")
        assert amounts(home) == [90]


async def test_an_open_form_closes_when_its_call_is_interrupted(card, home):
    async with card(pay()) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        user.host.session.interrupt()
        await user.sees_no("Edit bank.pay")
        await user.sees("Interrupted")
        assert home.calls() == []


async def test_a_paused_job_is_answered_in_the_chat(start, person, open_chat, api, bank):
    api.will([pay()], "Done.")
    person.answers = [None]
    assert (await ask(await start())).status == "waiting"
    await start()
    async with open_chat("--continue") as user:
        await user.answer("y")
        await user.sees("Done.")
        assert amounts(bank) == [5]


async def test_a_call_and_its_edit_outlast_later_quitting_and_escape(card, open_chat, home):
    async with card(pay(90)) as user:
        await user.answer("e")
        await user.sees("Edit bank.pay")
        await user.send("0")
        await user.answer("l")
        await user.sees_no("Approve?")
        await user.idle()
    async with open_chat("--resume", user.host.session.id) as user:
        await user.sees("amount (edited)   900", "y allow")
        await user.press("escape")
        await user.sees_no("Approve?")
        await user.idle()
        assert home.calls() == []
        await user.press("enter")
        await user.answer("y")
        await user.sees("Done.")
    assert amounts(home) == [900]


async def test_the_card_says_why_a_call_cannot_be_sent_and_what_changed_while_it_waited(card, open_chat, home):
    async with card(pay()) as user:
        job = user.host.session.id
    home.add_server(enabled=False)
    async with open_chat("--resume", job) as user:
        await user.sees("! It cannot be sent now", "is not running")
        await user.answer("y")
        await user.sees("goes on waiting")
    home.add_server(env={"DATABASE": "production"})
    async with open_chat("--resume", job) as user:
        await user.sees("! Changed since it was last shown", "DATABASE")
        assert home.calls() == []
