"""Everyday work with the filesystem, git and time servers, through the gate."""

import json
import subprocess

from PIL import Image

from tests.fakes.world import turnstile
from tests.interop.conftest import info_of
from tests.interop.installed import NODE, NODE_BIN, PYTHON_BIN
from tests.mcp_client.rig import eventually
from turnstile.base.wire import of_type
from turnstile.core.ports import Answer

FILESYSTEM = str(NODE_BIN / "mcp-server-filesystem")
TIME = {"command": str(PYTHON_BIN / "mcp-server-time"), "args": ["--local-timezone", "UTC"]}


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout


async def test_a_file_is_read_unasked_and_written_only_as_approved(connect, use, person, tmp_path):
    host = await connect(command=NODE, args=[FILESYSTEM, str(tmp_path)], trusted=True)
    note = {"path": str(path := tmp_path / "note.txt"), "content": "draft"}
    person.answers = [Answer(False), Answer(True, edited=note | {"content": "Grüße 😀"})]
    assert (await use(host, "write_file", **note))["is_error"] and not path.exists()
    await use(host, "write_file", **note)
    assert path.read_text("utf-8") == "Grüße 😀"
    assert (await use(host, "read_text_file", path=str(path)))["text"] == "Grüße 😀"
    assert [request.tool.name for request in person.asked] == ["write_file"] * 2


async def test_a_large_file_a_large_picture_and_a_missing_file_leave_the_conversation_usable(connect, use, tmp_path):
    (tmp_path / "large.log").write_text("".join(f"line {number}\n" for number in range(300_000)))
    Image.new("RGB", (9000, 300)).save(tmp_path / "wide.png")
    host = await connect(command=NODE, args=[FILESYSTEM, str(tmp_path)])
    preview = (await use(host, "read_text_file", path=str(tmp_path / "large.log")))["text"]
    assert "line 0" in preview and len(preview) < 100_000
    assert of_type((await use(host, "read_media_file", path=str(tmp_path / "wide.png")))["content"], "image")
    missing = await use(host, "read_text_file", path=str(tmp_path / "missing.txt"))
    assert missing["is_error"] and "ENOENT" in missing["text"]


async def test_the_filesystem_server_takes_its_folders_from_our_roots(connect, use, tmp_path):
    (folder := tmp_path / "my reports").mkdir()
    host = await connect(command=NODE, args=[FILESYSTEM], roots=[str(folder)])
    await eventually(lambda: any("from MCP roots" in line for line in host.servers.log("s")))
    assert str(folder) in (await use(host, "list_allowed_directories"))["text"]


async def test_a_change_is_inspected_and_committed(connect, use, person, tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "config", "user.name", "Test")
    git(tmp_path, "config", "user.email", "test@example.com")
    git(tmp_path, "commit", "--allow-empty", "--no-gpg-sign", "--message", "Start")
    (tmp_path / "plan.md").write_text("A plan\n")
    host = await connect(command=str(PYTHON_BIN / "mcp-server-git"), trusted=True)
    repository = {"repo_path": str(tmp_path)}
    assert "plan.md" in (await use(host, "git_status", **repository))["text"]
    await use(host, "git_add", **repository, files=["plan.md"])
    assert "+A plan" in (await use(host, "git_diff_staged", **repository))["text"]
    await use(host, "git_commit", **repository, message="Add the plan")
    assert git(tmp_path, "log", "--format=%s").splitlines() == ["Add the plan", "Start"]
    assert [request.tool.name for request in person.asked] == ["git_add", "git_commit"]


async def test_a_time_is_converted_and_an_unknown_zone_is_an_error(connect, use):
    host = await connect(**TIME)
    assert {tool.name for tool in info_of(host).tools} == {"get_current_time", "convert_time"}
    result = await use(host, "convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    assert "T21:00:00" in json.loads(result["text"])["target"]["datetime"]
    assert (await use(host, "get_current_time", timezone="Nowhere/Town"))["is_error"]


def test_a_server_is_added_and_called_from_the_command_line():
    assert turnstile("mcp", "add", "time", "--", TIME["command"], *TIME["args"]).returncode == 0
    done = turnstile("call", "time.get_current_time", '{"timezone": "Europe/Oslo"}')
    assert (done.returncode, json.loads(done.stdout)["timezone"]) == (0, "Europe/Oslo")
