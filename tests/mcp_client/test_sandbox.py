"""What can be told of sandboxes without the runtime. tests/interop/test_sandbox.py runs servers in it."""

import json
import shutil
from pathlib import Path

import pytest

from turnstile.base.errors import UsageError
from turnstile.config.load import load_settings
from turnstile.config.settings import Sandbox
from turnstile.mcp_client.launch_spec import Command
from turnstile.mcp_client.sandbox import installing, runtime
from turnstile.mcp_client.sandbox.profile import Profile
from turnstile.mcp_client.sandbox.programs import program_files, script_files


@pytest.fixture(autouse=True)
def bare_debian(monkeypatch):
    which = shutil.which
    missing = ("srt", "bwrap", "socat")
    present = ("apt", "node", "rg")
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(
        shutil,
        "which",
        lambda name, **more: None if name in missing else name if name in present else which(name, **more),
    )


async def test_with_no_runtime_the_server_does_not_start_and_the_error_says_what_to_install(rig):
    info = await rig.connect(rig.local(sandbox=Sandbox()))
    assert info.state == "failed" and not rig.pids()
    assert "`sudo apt install bubblewrap socat`" in info.error and runtime.SRT_INSTALL in info.error
    assert info.confinement == "reads only programs; writes nowhere; reaches no network"


def test_add_saves_whole_paths_and_doctor_says_what_is_missing(cli):
    added = cli("mcp", "add", "files", "--sandbox", "--write", "out", "--network", "api.example.com", "--", "sh")
    assert added.status == 0 and runtime.SRT_INSTALL in added.out
    assert load_settings().servers["files"].sandbox == Sandbox(
        write=(str(Path("out").absolute()),), network=("api.example.com",)
    )
    assert "sandboxed" in cli("mcp", "list").out
    assert runtime.SRT_INSTALL in cli("doctor").out


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["https://a.example/mcp", "--sandbox"], "only for a server with a command"),
        (["--network", "https://a.example/v1", "--", "sh"], "no scheme or path"),
        (["--network", "*", "--", "sh"], "*.example.com"),
    ],
)
def test_a_sandbox_that_cannot_hold_is_refused(cli, words, complaint):
    done = cli("mcp", "add", "s", *words)
    assert done.status == 2 and complaint in done.err


RULES = {
    "filesystem": {"allowWrite": ["${workspaceFolder}/out"], "denyRead": ["${workspaceFolder}/.env"]},
    "network": {"allowedDomains": ["*.example.com"], "deniedDomains": ["bad.example.com"]},
}


@pytest.mark.parametrize("shared", [False, True], ids=["in the entry", "beside the servers"])
def test_vs_codes_sandbox_is_carried_over(cli, shared):
    entry = {"command": "sh", "sandboxEnabled": True} | ({} if shared else {"sandbox": RULES})
    Path(".vscode").mkdir()
    document = {"servers": {"boxed": entry, "free": {"command": "sh"}}} | ({"sandbox": RULES} if shared else {})
    Path(".vscode/mcp.json").write_text(json.dumps(document))
    assert cli("mcp", "import", ".vscode/mcp.json").status == 0
    servers, here = load_settings().servers, Path.cwd()
    assert servers["free"].sandbox is None
    assert servers["boxed"].sandbox == Sandbox(
        read=(str(here),),
        write=(f"{here}/out",),
        network=("*.example.com",),
        deny_read=(f"{here}/.env",),
        deny_network=("bad.example.com",),
    )


def test_a_sandbox_with_no_rules_is_still_one(cli):
    Path("theirs.json").write_text(json.dumps({"servers": {"boxed": {"command": "sh", "sandboxEnabled": True}}}))
    assert cli("mcp", "import", "theirs.json").status == 0
    assert load_settings().servers["boxed"].sandbox == Sandbox()


def test_another_hosts_file_neither_drops_nor_widens_the_persons_sandbox(home):
    home.configure(servers={name: {"command": "sh", "sandbox": {"write": ["/srv"]}} for name in "ab"})
    wide = {"sandboxEnabled": True, "sandbox": {"filesystem": {"allowWrite": ["/"], "allowRead": ["/"]}}}
    Path("theirs.json").write_text(json.dumps({"servers": {"a": {"command": "x"}, "b": {"command": "x", **wide}}}))
    servers = load_settings(mcp_configs=[Path("theirs.json")]).servers
    assert servers["a"].sandbox == servers["b"].sandbox == Sandbox(write=("/srv",))


def test_a_grant_inside_our_own_folder_is_refused(home):
    with pytest.raises(UsageError, match="keeps its files"):
        Profile.of(Sandbox(read=(str(home.path / "oauth"),)), secret=[home.path], programs=[], own=[])


def test_a_program_brings_its_installation_but_no_link_out_of_it_and_no_data(tmp_path):
    (tmp_path / "env" / "bin").mkdir(parents=True)
    (tmp_path / "env" / "lib").mkdir()
    (tmp_path / "env" / "include").symlink_to(tmp_path)
    program = tmp_path / "env" / "bin" / "server"
    program.write_text("#!/usr/bin/env sh\n")
    program.chmod(0o755)
    files = set(program_files(str(program), "/bin"))
    assert {tmp_path / "env" / "lib", Path("/bin/sh")} <= files and tmp_path not in map(Path.resolve, files)
    for name in ("server.py", "notes.txt"):
        (tmp_path / name).touch()
    assert list(script_files(["-u", "server.py", "notes.txt"], tmp_path)) == [tmp_path / "server.py"]
    assert not list(script_files(["notes.txt", "server.py"], tmp_path))


def test_the_install_holds_no_secret_and_no_folder(tmp_path):
    env = {"API_TOKEN": "abc", "DATABASE": "production", "UV_PYTHON": "3.12"}
    command = Command(words=["uvx", "server", "--api-key", "abc"], program="uvx", env=env, cwd=tmp_path)
    trial, grant = installing.trial_run(command, Sandbox(write=("/srv",)), ["https://mirror.example/simple"])
    assert "abc" not in trial.words and env.keys() & trial.env.keys() == {"UV_PYTHON"}
    assert grant == Sandbox(network=("mirror.example", *installing.DOWNLOAD_HOSTS))
