import json
import sys
from pathlib import Path

import pytest

from tests.fakes import keyrings
from tests.fakes.world import SCRIPTED_SERVER
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS
from turnstile.config.load import load_settings
from turnstile.ui.chat.welcome import FOR_ANY_SERVER

KEY = "sk-ant-dummy-11111111111111111111"


@pytest.fixture
def no_key(api, monkeypatch):
    """No request is made without credentials, and a test that gives some first points at the fake API again."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")


async def test_the_three_ways_on_leave_typing_and_the_server_panel_free(open_chat, no_key, home, snapshot):
    home.add_server()
    async with open_chat() as user:
        await user.sees("There is no API key yet")
        snapshot(user.screen)
        await user.type("hello")
        await user.press("f2")
        await user.until(lambda: type(user.app.screen).__name__ == "ServersScreen")
        await user.press("escape")
        await user.sees("> hello")


async def test_a_pasted_key_is_hidden_and_serves_even_with_no_keyring(open_chat, no_key, api, home, monkeypatch):
    api.will("Hello.")
    async with open_chat() as user:
        await user.sees("Paste an API key")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        await user.press("1")
        await user.sees("keyring")
        await user.press("enter")
        await user.sees("The key is empty")
        await user.paste(f" {KEY}\n")
        assert KEY not in user.screen
        await user.press("enter")
        await user.sees("serves until you quit")
        await user.ask("Hi")
    assert api.exchanges[0].headers["authorization"] == f"Bearer {KEY}"
    assert not any(KEY.encode() in file.read_bytes() for file in home.path.rglob("*") if file.is_file())


async def test_a_key_kept_in_the_keyring_serves_the_next_start(open_chat, no_key, monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    async with open_chat() as user:
        await user.paste(KEY)
        await user.ask("")
        await user.sees("The key is in your keyring.")
    async with open_chat() as user:
        assert "no API key" not in user.screen


@pytest.mark.parametrize("keyring", [keyrings.LockedKeyring, keyrings.HangingKeyring])
async def test_a_keyring_that_does_not_open_still_leads_to_the_three_ways(open_chat, no_key, monkeypatch, keyring):
    keyrings.use(monkeypatch, keyring)
    monkeypatch.setattr("turnstile.config.keyring_store.DEADLINE_SECONDS", 0.2)
    async with open_chat() as user:
        await user.sees("1  Paste an API key", "3  Take the offline demo")


async def test_a_key_in_the_prompt_is_neither_sent_nor_remembered(open_chat, api):
    async with open_chat() as user:
        await user.paste(KEY)
        await user.ask("")
        await user.press("up")
        await user.sees("looked like an API key")
        assert (api.bodies, user.prompt.text) == ([], "")


async def test_a_prompt_with_no_key_is_kept_and_sent_once_there_is_an_endpoint(open_chat, no_key, api):
    api.will("Hello.")
    async with open_chat("Hi there") as user:
        await user.sees("Your prompt is kept")
        await user.press("escape")
        await user.sees("> Hi there")
        await user.press("enter")
        await user.sees("Your prompt is kept")
        await user.press("down", "enter")
        await user.sees("Address")
        await user.send("nonsense")
        await user.press("enter")
        await user.sees("The address must be like")
        await user.press("shift+tab", "end", "ctrl+u")
        await user.send(api.url)
        await user.press("enter")
        await user.sees("Hello.")
    assert load_settings().model.base_url == api.url


async def test_the_demo_is_one_key_away_and_labelled(open_chat, no_key):
    async with open_chat() as user:
        await user.sees("offline demo")
        await user.press("3")
        await user.sees("scripted demo", SUGGESTED_PROMPTS[1])
        await user.ask("1")
        await user.sees("Example Bakery Ltd", "loans.get_application")
        await user.type("3")
        assert user.prompt.text == SUGGESTED_PROMPTS[2]
        for command in ("/login", "/endpoint", "/model"):
            await user.press("ctrl+u")
            await user.ask(command)
            await user.sees("The demo has only its script", f"> {command}")


async def test_a_number_brings_a_suggestion_unless_typing_goes_on(open_chat, home):
    home.add_server()
    async with open_chat() as user:
        await user.type("2")
        assert user.prompt.text == FOR_ANY_SERVER[1]
        await user.type("5000 is the amount")
        assert user.prompt.text == "25000 is the amount"


async def test_a_folders_servers_start_only_after_consent(open_chat, home):
    Path("spec.json").write_text(json.dumps({"tools": []}))
    local = {"command": sys.executable, "args": ["-S", SCRIPTED_SERVER, "spec.json"]}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"local": local}}))
    async with open_chat() as user:
        await user.sees(".mcp.json names servers")
        assert "local" not in [info.name for info in user.host.servers.infos()]
        await user.press("1")
        await user.until(lambda: getattr(user.app.screen, "armed", False))
        await user.press("y")
        await user.sees("● local 0")
        await user.sees_no(".mcp.json names servers")
