"""What answers and grants are tied to."""

import hashlib
import shlex
from dataclasses import replace

import pytest

from tests.mcp_client.rig import settings
from turnstile.core.tools.tool import Tool
from turnstile.mcp_client.identity import identify
from turnstile.mcp_client.launch_spec import resolve


@pytest.fixture
def identity(monkeypatch, tmp_path):
    async def identity(server, folder=tmp_path, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return identify(server, await resolve(server, folder))

    return identity


async def test_a_tool_carries_what_its_server_was_really_started_with(rig, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://build")
    env = {"DATABASE": "${DATABASE:-production}", "API_TOKEN": "abc", "STORE": "./data.db"}
    server = rig.local("--file=notes.txt", env=env, cwd=str(rig.folder))
    await rig.connect(server)
    assert rig.tool("echo").setup == {
        "command": shlex.join([server.command, *server.args[:-1], f"--file={rig.folder}/notes.txt"]),
        "folder": str(rig.folder),
        "variable DOCKER_HOST": "ssh://build",
        "variable DATABASE": "production",
        "variable API_TOKEN": "[secret]",
        "variable STORE": f"{rig.folder}/data.db",
    }


async def test_a_call_is_not_sent_to_a_server_that_was_set_up_anew(rig):
    await rig.connect(rig.local(env={"DATABASE": "staging"}))
    approved = rig.tool("echo")
    await rig.connect(rig.local(env={"DATABASE": "production"}))
    assert approved.fingerprint == rig.tool("echo").fingerprint
    assert (await rig.pool.call(approved, {}, print)).outcome == "not_started"


@pytest.mark.parametrize(
    "given",
    [
        {"command": "sh", "args": ("${STAGE}", "${API_TOKEN}")},
        {"command": "sh", "args": ("--stage=${STAGE}", "--password", "${VALUE}")},
        {"command": "sh", "env": {"URL": "postgres://me:${VALUE}@${STAGE}/db"}},
        {"url": "https://${STAGE}.example/mcp?api_key=${VALUE}"},
        {"url": "https://a.example", "headers": {"Authorization": "Bearer ${VALUE}", "X-Stage": "${STAGE}"}},
    ],
)
async def test_a_rotated_secret_is_no_change_and_anything_else_is(identity, given):
    server = settings(**given)
    first = await identity(server, STAGE="test", VALUE="one-1", API_TOKEN="one-1")
    rotated = await identity(server, VALUE="two-2", API_TOKEN="two-2")
    assert (first.origin, first.setup) == (rotated.origin, rotated.setup) and "one-1" not in repr(first)
    assert (await identity(server, STAGE="live")).setup != first.setup


async def test_the_origin_follows_what_is_really_started(identity, tmp_path):
    server = settings(command="sh", args=("${STAGE}", "."))
    starts = [("test", tmp_path), ("live", tmp_path), ("live", tmp_path.parent)]
    assert len({(await identity(server, folder, STAGE=stage)).origin for stage, folder in starts}) == 3


async def test_a_file_that_the_first_start_creates_is_no_change(identity, tmp_path):
    server = settings(command="sh", args=("--db", "data.db"))
    first = await identity(server)
    (tmp_path / "data.db").touch()
    second = await identity(server)
    assert (first.origin, first.setup) == (second.origin, second.setup)


async def test_a_grant_in_format_1_still_holds_for_a_server_with_a_secret_in_its_address(identity):
    found = await identity(settings(url="https://a.example/?token=${API_TOKEN}"), API_TOKEN="one-1")
    tool = Tool("s", "t", "", {}, **vars(found))
    mark = hashlib.sha256(b"https://a.example/?token=one-1").hexdigest()[:8]
    granted = tool.definition | {"origin": f"https://a.example/?token=${{API_TOKEN}} #{mark}"}
    assert tool.is_defined_as(granted) and not replace(tool, description="New").is_defined_as(granted)
