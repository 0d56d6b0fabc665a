import json
import sys
from pathlib import Path

import pytest

from tests.fakes.world import PAY, SCRIPTED_SERVER
from turnstile.mcp_client.sandbox import runtime


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr(runtime, "obstacle", lambda: "Install one.")

    def write(**more):
        Path("spec.json").write_text(json.dumps({"tools": [PAY]}))
        server = {"command": sys.executable, "args": ["-S", SCRIPTED_SERVER, "spec.json"], **more}
        Path(".mcp.json").write_text(json.dumps({"mcpServers": {"shop": server}}))

    write()
    return write


def started(user):
    return "shop" in [info.name for info in user.host.servers.infos()]


async def review(user):
    await user.send("/project")
    await user.sees("Start this folder's servers?", "spec.json", "y start them")


@pytest.mark.parametrize("key", ["enter", "n", "escape"])
async def test_nothing_starts_without_a_yes(open_chat, project, key):
    async with open_chat() as user:
        await review(user)
        await user.press(key)
        await user.idle()
        assert not started(user)


async def test_the_demo_asks_for_no_consent_that_it_would_not_use(open_chat, project):
    async with open_chat("--demo") as user:
        await user.send("/project")
        await user.sees("The demo takes nothing from this folder")
        assert ".mcp.json" not in user.screen


async def test_consent_is_kept_until_the_file_changes(open_chat, project):
    async with open_chat() as user:
        await review(user)
        await user.press("y")
        await user.sees("● shop 1")
    async with open_chat() as user:
        assert started(user)
    project(env={"MODE": "[/x]\x1b[2J"})
    async with open_chat() as user:
        assert not started(user)
        await review(user)
        await user.sees("MODE=", "[/x]")
        assert "\x1b" not in user.screen


async def test_consent_does_not_cover_a_file_that_changed_while_it_was_shown(open_chat, project):
    async with open_chat() as user:
        await review(user)
        project(env={"MODE": "other"})
        await user.press("y")
        await user.idle()
        assert not started(user)


async def test_a_missing_sandbox_is_pointed_out(open_chat, project):
    async with open_chat() as user:
        await review(user)
        await user.sees("There is no sandbox here", "Install one.")


@pytest.mark.parametrize("switched_off", [False, True])
async def test_the_sandbox_is_preselected_and_holds_only_the_project(open_chat, project, monkeypatch, switched_off):
    project(sandboxEnabled=not switched_off, sandbox={"filesystem": {"allowWrite": ["~"]}})
    monkeypatch.setattr(runtime, "obstacle", lambda: "")
    async with open_chat() as user:
        await review(user)
        await user.sees("[x] In a sandbox")
        monkeypatch.setattr(runtime, "obstacle", lambda: "Install one.")
        if switched_off:
            await user.press("s")
            await user.sees("[ ] In a sandbox", "y start them")
        await user.press("y")
        await user.idle()
        sandbox = user.host.settings.servers["shop"].sandbox
        assert sandbox is None if switched_off else sandbox.write == (str(Path.cwd()),)
