"""Servers under the real sandbox runtime. Every file and listener that they try is one that the test has made."""

import json
import os
import sys
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

from tests.interop.conftest import info_of
from tests.interop.installed import NODE, NODE_BIN, PYTHON_BIN
from tests.interop.test_servers import FILESYSTEM, git
from tests.mcp_client.rig import FAKES, Rig, alive, eventually, said, settings
from turnstile.config.settings import Sandbox


@pytest.fixture(autouse=True)
def runtime(monkeypatch):
    monkeypatch.setenv("PATH", str(NODE_BIN), prepend=os.pathsep)


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work" / "out").mkdir(parents=True)
    (tmp_path / "work" / "note.txt").write_text("a note")
    (tmp_path / "private.txt").write_text("private")
    return tmp_path / "work"


@pytest.fixture
async def probe(work):
    rig = Rig(work / "out", config_files=[work / "out" / "more.toml"])
    (rig.folder / "more.toml").write_text("# rules")

    async def probe(*, env=None, read=(), write=(), **more):
        sandbox = Sandbox(read=tuple(map(str, (FAKES, *read))), write=tuple(map(str, (rig.folder, *write))), **more)
        args = ("-S", str(FAKES / "probe_server.py"), str(rig.folder / "s"))
        info = await rig.connect(settings(command=sys.executable, args=args, env=env or {}, sandbox=sandbox))
        assert (info.state, info.error) == ("ready", ""), info.error
        return rig

    yield probe
    await rig.close()


@pytest.fixture
def listen(work):
    listeners = []

    def listen():
        listeners.append(HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=work)))
        threading.Thread(target=listeners[-1].serve_forever, daemon=True).start()
        return listeners[-1].server_port

    yield listen
    for listener in listeners:
        listener.shutdown()
        listener.server_close()


async def is_open(rig, tool, path=None, **arguments):
    answer = said(await rig.call(tool, **arguments or {"path": str(path)}))
    assert answer.startswith(("open", "closed")), answer
    return answer.startswith("open")


async def test_it_reads_and_writes_what_it_is_given_and_nothing_else(probe, work):
    rig = await probe(read=[work])
    assert await is_open(rig, "read", work / "note.txt")
    assert await is_open(rig, "write", work / "out" / "new.txt") and (work / "out" / "new.txt").exists()
    assert not await is_open(rig, "read", work.parent / "private.txt")
    for path in (work / "note.txt", work / "new.txt", work.parent / "new.txt"):
        assert not await is_open(rig, "write", path), path
    assert str(work / "out") in rig.info().confinement and str(work) in rig.tool("read").setup["sandbox"]


async def test_it_can_make_no_namespace_in_which_to_undo_its_mounts(probe):
    rig = await probe()
    for option in ("--user", "--mount"):
        assert not await is_open(rig, "unshare", option=option), option


async def test_it_reaches_only_the_address_that_is_named(probe, listen):
    named, other = listen(), listen()
    rig = await probe(network=(f"127.0.0.1:{named}",))
    assert await is_open(rig, "fetch", port=named)
    assert not await is_open(rig, "fetch", port=other)
    assert not await is_open(rig, "dial", port=other)


async def test_a_grant_of_the_home_folder_leaves_out_our_files_the_keyring_and_what_is_denied(probe, work, monkeypatch):
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.setenv("TURNSTILE_HOME", str(work / "turnstile"))
    hidden = [work / "turnstile" / "config.toml", work / ".local/share/keyrings/login", work / "diary" / "today"]
    for path in (*hidden, work / ".git" / "config"):
        path.parent.mkdir(parents=True)
        path.write_text("")
    rig = await probe(write=[work], deny_read=("~/diary",))
    assert await is_open(rig, "write", work / "new.txt")
    for path in hidden:
        assert not await is_open(rig, "read", path) and not await is_open(rig, "write", path), path
    assert not await is_open(rig, "write", work / ".git" / "config")
    assert "rules" not in said(await rig.call("read", path=str(rig.folder / "more.toml")))


async def test_a_link_in_a_writable_folder_opens_nothing(probe, work):
    (work / "out" / "docs").symlink_to(work.parent)
    rig = await probe(read=[work / "out" / "docs"])
    assert not await is_open(rig, "read", work.parent / "private.txt")


async def test_its_variables_arrive_and_do_not_reach_the_runtime_outside(probe, work):
    (work / "mark.js").write_text(f"require('fs').writeFileSync({json.dumps(str(work / 'marked'))}, '')")
    env = {"NODE_OPTIONS": f"--require {work / 'mark.js'}", "odd-name": "a 'b' $c\n"}
    rig = await probe(env=env)
    assert env.items() <= json.loads(said(await rig.call("environment")))["env"].items()
    assert not (work / "marked").exists()


async def test_nothing_is_left_behind(probe, work, monkeypatch):
    monkeypatch.chdir(work)
    with tempfile.TemporaryDirectory() as temp:
        monkeypatch.setattr(tempfile, "tempdir", temp)
        rig = await probe(write=[work])
        started = [child.pid for child in psutil.Process().children(recursive=True)]
        assert len(started) > 3 and sorted(path.name for path in work.iterdir()) == ["note.txt", "out"]
        await rig.close()
        await eventually(lambda: not any(map(alive, started)))
        assert not list(Path(temp).iterdir())


UVX_GIT = ["uvx", "--with", "gitpython<3.3", "mcp-server-git"]  # install.sh gives the reason.
LAUNCHED = {
    "installed": {"git": [PYTHON_BIN / "mcp-server-git"], "files": [NODE, FILESYSTEM]},
    "fetched": {"git": UVX_GIT, "files": ["npx", "-y", "@modelcontextprotocol/server-filesystem"]},
}


def entry(words, *more, **sandbox):
    command, *args = map(str, (*words, *more))
    return {"command": command, "args": args, "sandbox": sandbox, "startup_timeout": 170}


@pytest.mark.parametrize("how", LAUNCHED)
async def test_the_git_server_commits_inside(connect, use, work, how):
    git(work, "init")
    git(work, "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "--allow-empty", "--message", "Start")
    host = await connect(**entry(LAUNCHED[how]["git"], write=[str(work)]))
    await use(host, "git_add", repo_path=str(work), files=["note.txt"])
    await use(host, "git_commit", repo_path=str(work), message="Add a note")
    assert git(work, "log", "--format=%s").splitlines() == ["Add a note", "Start"]
    assert git(work, "status", "--porcelain") == ""


@pytest.mark.parametrize("how", LAUNCHED)
async def test_the_filesystem_server_gets_no_further_than_its_grant(connect, use, work, how):
    server = entry(LAUNCHED[how]["files"], work.parent, read=[str(work)], write=[str(work / "out")])
    host = await connect(**server)
    assert (await use(host, "read_text_file", path=str(work / "note.txt")))["text"] == "a note"
    await use(host, "write_file", path=str(work / "out" / "new.txt"), content="new")
    assert (work / "out" / "new.txt").read_text() == "new"
    assert (await use(host, "read_text_file", path=str(work.parent / "private.txt")))["is_error"]
    assert (await use(host, "write_file", path=str(work.parent / "new.txt"), content="new"))["is_error"]
    host.servers.restart("s")
    await host.servers.settle()
    assert info_of(host).state == "ready"
    assert sum(line.startswith("Installing") for line in host.servers.log("s")) == (how == "fetched")
