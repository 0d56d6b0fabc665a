import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.api import call
from turnstile.cli.main import run


async def test_the_empty_chat(open_chat, home, snapshot):
    home.add_server()
    async with open_chat() as user:
        snapshot(user.screen)


@pytest.mark.parametrize("size", [(80, 24), (160, 50)], ids=["small", "large"])
async def test_a_waiting_call(open_chat, api, home, snapshot, size):
    home.add_server()
    home.configure(prices={"claude-opus-5-5": {"input": 0.0, "output": 0.0}})
    api.will([call("bank__lookup", key=7)], [call("bank__pay", amount=25000, to="Example Bakery Ltd")])
    async with open_chat(size=size) as user:
        await user.send("Pay the bakery")
        await user.sees("y allow", "turn 2")
        await user.pilot.pause()
        snapshot(user.screen)


@pytest.mark.parametrize(("key", "sign"), [("/", "/compact"), ("ctrl+p", "Commands"), ("f1", "Keys")])
async def test_the_commands(open_chat, snapshot, key, sign):
    async with open_chat() as user:
        await user.press(key)
        await user.sees(sign)
        await user.pilot.pause()
        snapshot(user.screen)


async def test_many_servers_fit_the_header_and_a_broken_one_stands_out(open_chat, home):
    for number in range(8):
        home.add_server(f"server-{number}")
    home.configure(servers={"odd": {"command": "no-such-program-[/x]"}})
    async with open_chat() as user:
        header = user.screen.split("\n")[0]
        assert header.startswith(" Turnstile   claude-opus-5-5 · high")
        assert header.endswith("● 8 ready   ✗ odd failed")
        await user.sees("no-such-program-[/x]", "and 5 more")


async def test_shift_tab_never_reaches_allow_all_by_itself(open_chat):
    async with open_chat() as user:
        policy, seen = user.host.session.ports.policy, []
        for key in [*["shift+tab"] * 7, "enter"]:
            await user.press(key)
            seen.append(policy.mode)
        assert seen == ["read-only", "ask-all", "ask-all", "default", "read-only", "ask-all", "ask-all", "ask-all"]


async def test_allow_all_is_confirmed_and_unmistakable(open_chat, api, home):
    home.add_server()
    api.will([call("bank__pay", amount=5)], "Paid.")
    async with open_chat() as user:
        await user.send("/mode allow-all")
        await user.sees("Switch to allow-all?")
        await user.press("down", "enter")
        await user.ask("Pay")
        await user.sees("ALLOW-ALL", "Paid.")


async def test_the_transcript_is_scrolled_and_searched_from_the_prompt(open_chat, api):
    api.will("\n\n".join(["The needle.", *(f"Straw {n}." for n in range(60))]))
    async with open_chat() as user:
        await user.ask("Talk")
        await user.sees("Straw 59.")
        await user.press("pageup")
        await user.sees_no("Straw 59.")
        await user.press("ctrl+f")
        await user.type("needle")
        await user.sees("The needle.")
        await user.type("s")
        await user.sees("no match")
        await user.press("escape", "x")
        assert user.prompt.text == "x"


async def test_text_typed_in_the_transcript_goes_to_the_prompt(open_chat, api):
    api.will("Hello.")
    async with open_chat() as user:
        await user.ask("Talk")
        await user.press("tab")
        assert user.app.focused is user.chat.transcript
        await user.press("h", "o", "w")
        assert user.prompt.text == "how"


async def test_what_is_typed_before_the_host_is_there_is_kept(open_chat, api):
    api.will("Hello.")
    async with open_chat(wait=False) as user:
        await user.send("Early")
        await user.type("next")
        await user.sees("Hello.", "> next")


async def test_an_unknown_theme_is_named_and_does_not_stop_the_chat(open_chat, home):
    home.configure(interface={"theme": "plaid"})
    async with open_chat() as user:
        await user.sees("There is no theme 'plaid'")


async def test_an_empty_conversation_leaves_no_closing_line(open_chat, capsys):
    async with open_chat():
        pass
    assert capsys.readouterr().err == ""


async def test_the_closing_command_resumes_under_the_same_rules(open_chat, api, capsys):
    api.will("Hello.", "Hello again.")
    async with open_chat("--deny", "bank.* when args.amount > 5", "--max-turns", "7", "--effort", "low") as user:
        await user.ask("Hello")
        await user.ask("/effort max")
        await user.ask("Again")
        before = user.host.session.options
    cost, command = capsys.readouterr().err.split("To go on: turnstile ")
    assert cost.startswith("Cost: $0.0")
    async with open_chat(*shlex.split(command)) as user:
        await user.sees("Again")
        after = user.host.session.options
        assert (after.limits.turns, after.model.effort) == (7, "max")
        assert user.host.settings.rules == before.rules != ()


def test_the_screenshot_shows_the_card_and_loads_nothing():
    subprocess.run([sys.executable, Path(__file__).parents[2] / "docs" / "screenshot.py", "new.svg"], check=True)
    svg = Path("new.svg").read_text(encoding="utf-8")
    assert "Approve?" in svg and "loans.record_decision" in svg and "DOC-000077-1" in svg
    assert not re.search(r"url\((?!#)|href|@import", svg)


def test_without_a_terminal_it_points_to_print_mode(capsys):
    assert run([]) == 2
    assert "turnstile -p" in capsys.readouterr().err
