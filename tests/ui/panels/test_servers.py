import json
import shlex
import sys
import tomllib

import pytest

from tests.fakes import keyrings
from tests.fakes.world import LOOKUP, PAY, SCRIPTED_SERVER, tool
from tests.mcp_client.rig import Rig, browse
from tests.ui.forms.frames import frame


def saved(home):
    return tomllib.loads((home.path / "config.toml").read_text())["servers"]


async def open_panel(user, command="/mcp"):
    await user.send(command)
    await user.sees("Servers and tools", "tokens")


async def find_tool(user, name):
    await open_panel(user, "/tools")
    await user.press("slash")
    await user.send(name)
    await user.sees("Tools (1)", "Enter run it")


async def test_a_server_shows_its_state_and_a_tool_what_claude_gets(open_chat, bank, snapshot):
    async with open_chat() as user:
        await open_panel(user)
        await user.sees("ready · trusted · protocol 2025-06-18 · latency", "2 offered")
        await user.press("right", "down")
        await user.sees('"name": "bank__pay"')
        snapshot(await frame(user))


async def test_a_failed_server_comes_first_with_its_log_and_can_be_restarted(open_chat, bank):
    bank.add_server("vault")
    spec = bank.path / "vault.spec.json"
    spec.rename(aside := bank.path / "aside")
    async with open_chat() as user:
        await open_panel(user)
        await user.sees("─ vault ─", "error")
        await user.press("l")
        await user.sees("Log of vault", "FileNotFoundError")
        aside.rename(spec)
        await user.press("escape", "r")
        await user.sees("● vault  2")


async def test_a_server_is_switched_off_and_on_for_good(open_chat, bank):
    async with open_chat() as user:
        await open_panel(user)
        await user.press("space")
        await user.sees("bank  off", "Tools (0)")
        assert saved(bank)["bank"]["enabled"] is False
        await user.press("space")
        await user.sees("● bank  2")
        assert "enabled" not in saved(bank)["bank"]


async def test_a_tool_that_is_switched_off_is_not_offered(open_chat, api, bank):
    api.will("Hello.")
    async with open_chat() as user:
        await find_tool(user, "pay")
        await user.press("space")
        await user.sees("Switched off.")
        await user.press("enter")
        await user.sees("Switch it on first.")
        await user.press("escape", "escape")
        await user.ask("Hello")
        assert [name for each in api.bodies[0]["tools"] if "bank" in (name := each["name"])] == ["bank__lookup"]
        await find_tool(user, "pay")
        await user.press("space")
        await user.sees("Claude gets")
        assert "disabled_tools" not in saved(bank)["bank"]


async def test_a_switch_that_another_file_overrules_says_so(open_chat, bank, tmp_path):
    (other := tmp_path / "other.toml").write_text("[servers.bank]\nenabled = true")
    async with open_chat("--config", str(other)) as user:
        await open_panel(user)
        await user.press("space")
        await user.sees("✗ Saved in your config, but", "● bank  2")


async def test_a_server_is_added_after_a_mistake(open_chat, home):
    (spec := home.path / "new.json").write_text(json.dumps({"tools": [PAY]}))
    async with open_chat() as user:
        await open_panel(user)
        await user.press("a")
        await user.sees("Add a server")
        await user.send("shop")
        await user.send(shlex.join([sys.executable, "-S", SCRIPTED_SERVER]) + f" '{spec}")
        await user.sees("no closing quotation")
        await user.send("'")
        await user.sees("● shop  1", "not trusted")
        assert saved(home)["shop"]["args"][-1] == str(spec)


async def test_a_reload_takes_a_good_config_and_survives_a_bad_one(open_chat, bank):
    async with open_chat() as user:
        await open_panel(user)
        (bank.path / "config.toml").write_text("[servers")
        await user.press("R")
        await user.sees("✗", "config.toml", "● bank  2")
        bank.add_server("shop")
        await user.press("R")
        await user.sees("● shop  2")


async def test_what_a_server_says_stays_text(open_chat, home):
    odd = tool("odd[/x]", description="[/b]\x1b[2J\u202e")
    home.add_server(tools=[odd], results={"odd[/x]": {"content": [{"type": "text", "text": "[/i]\x1b[3J"}]}})
    async with open_chat() as user:
        await find_tool(user, "odd")
        await user.sees("bank.odd[/x]", "[/b]␛[2J‹U+202E›")
        await user.press("enter")
        await user.sees("Run bank.odd[/x]")
        await user.press("ctrl+s")
        await user.sees("[/i]␛[3J")


async def test_the_inspector_runs_a_read_with_no_key(open_chat, api, home, monkeypatch, snapshot):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = {"content": [{"type": "text", "text": '{"owner": "Ann", "balance": 12}'}]}
    home.add_server(tools=[LOOKUP], results={"lookup": result})
    async with open_chat() as user:
        await find_tool(user, "lookup")
        await user.press("enter")
        await user.sees("Run bank.lookup")
        await user.send("7")
        await user.sees("✓ done", "Ann")
        snapshot((await frame(user)).replace("─", ""))
        assert (home.calls(), api.bodies) == ([("lookup", {"key": 7})], [])


@pytest.mark.parametrize(("amount", "sign", "sent"), [("5", "✓ done", 1), ("500", "✗ denied", 0)])
async def test_a_write_needs_its_own_key_and_deny_rules_hold(open_chat, bank, amount, sign, sent):
    async with open_chat("--deny", "bank.pay when args.amount > 100") as user:
        await find_tool(user, "pay")
        await user.press("enter")
        await user.sees("This may change data")
        await user.send(amount)
        await user.sees("Ctrl+S runs it.")
        assert bank.calls() == []
        await user.press("ctrl+s")
        await user.sees(sign)
        assert len(bank.calls()) == sent


async def test_a_remote_server_is_signed_in_to(open_chat, home, monkeypatch, tmp_path, request):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    request.addfinalizer((rig := Rig(tmp_path)).kill_web)
    home.configure(servers={"web": {"url": rig.web("oauth").url}})
    async with open_chat() as user:
        await open_panel(user)
        await user.sees("s sign in")
        await user.press("s")
        await user.sees("Sign in with your browser.", "Enter confirm")
        await user.press("left", "enter")
        await user.until(lambda: user.app.clipboard)
        await browse(user.app.clipboard)
        await user.sees("Signed in to web.", "● web")
