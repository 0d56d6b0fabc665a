import json
import sys
from pathlib import Path

import pytest

from tests.fakes.world import PAY, SCRIPTED_SERVER


@pytest.fixture
def project():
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
