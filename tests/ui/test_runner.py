import threading

from tests.fakes.api import Reply, call, text
from turnstile.base.wire import text_of
from turnstile.core.events import PromptSent

HANGS = Reply([text("Let me think about this for a while")], cut="hang")


def hold(api):
    """Keeps the API from answering until the returned event is set."""
    released = threading.Event()
    api.script = lambda body: released.wait(60) and api.next_reply(body)
    return released


async def test_a_prompt_is_answered_through_a_server(open_chat, api, home):
    home.add_server()
    api.will([call("bank__lookup", key=7)], "The balance is **37**.")
    async with open_chat() as user:
        await user.ask("What is the balance?")
        await user.sees("What is the balance?", "bank.lookup", "The balance is 37.", "of $5.00 · turn 2", "● bank 2")
    assert home.calls() == [("lookup", {"key": 7})]


async def test_a_prompt_on_the_command_line_is_sent_at_start(open_chat, api):
    api.will("Hello to you.")
    async with open_chat("Say hello") as user:
        await user.sees("Say hello", "Hello to you.")


async def test_a_message_typed_during_a_run_is_delivered_at_its_next_turn(open_chat, api, home):
    home.add_server()
    api.will([call("bank__lookup", key=1)], "Both done.")
    released = hold(api)
    async with open_chat() as user:
        await user.send("First")
        await user.sees("Waiting for the model", "Esc interrupts")
        await user.send("And this too")
        await user.sees("queued  And this too")
        released.set()
        await user.sees("Both done.")
        await user.sees_no("queued")
    assert text_of(api.bodies[1]["messages"][-1]["content"]) == "And this too"


async def test_a_call_that_is_being_written_is_not_shown_as_text(open_chat, api):
    api.will(Reply([text("Paying now."), call("bank__pay", amount=1)], "tool_use", cut="hang"))
    async with open_chat() as user:
        await user.send("Pay")
        await user.sees("Paying now.", "Preparing a call")
        await user.sees_no("Writing")


async def test_escape_interrupts_and_gives_back_what_was_queued(open_chat, api):
    api.will(HANGS, "Fine.")
    async with open_chat() as user:
        await user.send("First")
        await user.sees("Writing")
        await user.send("Second")
        await user.sees("queued  Second")
        await user.type("Third")
        await user.press("escape")
        await user.idle()
        assert user.prompt.text == "Second\nThird"
        await user.press("enter")
        await user.sees("Fine.")
        assert user.host.session.conversation.prompts == ["Second\nThird"]


async def test_enter_goes_on_after_a_limit(open_chat, api, home):
    home.add_server()
    api.will([call("bank__lookup", key=1)], "Finished.")
    async with open_chat("--max-turns", "1") as user:
        await user.ask("Look it up")
        await user.sees("limits.turns", "Press Enter to go on")
        await user.press("enter")
        await user.sees("Finished.")
        await user.idle()
        await user.press("enter")
        assert not user.chat.runner.busy


async def test_enter_tries_again_after_a_failure(open_chat, api):
    api.will(Reply(status=403, error="Not today"), "Now it works.")
    async with open_chat() as user:
        await user.ask("Hello")
        await user.sees("Not today", "Press Enter to go on")
        await user.press("enter")
        await user.sees("Now it works.")


async def test_a_retry_is_counted_down(open_chat, api):
    api.will(Reply(status=429, headers={"retry-after": "30"}))
    async with open_chat() as user:
        await user.send("Hello")
        await user.sees("Retrying in")


async def test_the_first_prompt_says_which_server_it_waits_for(open_chat, home):
    home.add_server("slow", args=["-c", "import sys; sys.stdin.read()"])
    async with open_chat("Hello", wait=False) as user:
        await user.sees("Waiting for slow to start", "◌ slow starting")


async def test_a_draft_survives_the_card_and_gets_the_focus_back(open_chat, api, home):
    home.add_server()
    api.will([call("bank__pay", amount=5)], "Paid.")
    released = hold(api)
    async with open_chat() as user:
        await user.send("Pay")
        await user.type("and then")
        released.set()
        await user.until(lambda: user.app.window_title.text == "(1) Approve? · Turnstile")
        await user.answer("y")
        await user.sees("Paid.")
        await user.type(" more")
        assert (user.prompt.text, user.app.window_title.text) == ("and then more", "Turnstile")
    assert home.calls() == [("pay", {"amount": 5})]


async def test_escape_on_the_card_runs_nothing(open_chat, api, home):
    home.add_server()
    api.will([call("bank__pay", amount=5)])
    async with open_chat("Pay") as user:
        await user.answer("escape")
        await user.idle()
        await user.sees_no("Approve?")
        assert user.app.focused is user.prompt
    assert home.calls() == []


async def test_a_call_that_waited_at_quitting_waits_again(open_chat, api, home, capsys):
    home.add_server()
    api.will([call("bank__pay", amount=5)], "Paid.")
    async with open_chat("Pay the bill") as user:
        await user.sees("Approve?")
        conversation = user.host.session.id
    assert f"A call still waits for you. To go on: turnstile --resume {conversation}" in capsys.readouterr().err
    async with open_chat("--resume", conversation) as user:
        await user.sees("Pay the bill", "Approve?")
        assert home.calls() == []
        await user.answer("y")
        await user.sees("Paid.")
        prompts = [event for event in user.host.store.events(conversation) if isinstance(event, PromptSent)]
    assert (len(prompts), home.calls()) == (1, [("pay", {"amount": 5})])
