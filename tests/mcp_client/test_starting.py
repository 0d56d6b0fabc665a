import asyncio
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.fakes.world import TURNSTILE
from tests.mcp_client.rig import FAKES, alive, eventually, said, settings
from turnstile.mcp_client import handshake, process


def test_the_pool_imports_without_the_sdk():
    code = "import sys, turnstile.mcp_client.pool; assert not {'mcp', 'pydantic', 'httpx2', 'anyio'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


ODD_STARTS = {
    "prints a banner, a JSON log line and bad bytes": "noisy",
    "sends an unknown request before it answers initialize": "asks-first",
    "answers method not found for prompts and resources": "no-library",
    "writes its capabilities as [] or true": "odd-capabilities",
    "gives no name": "nameless",
    "logs our messages to stdout": "logs-input",
}


@pytest.mark.parametrize("fault", ODD_STARTS.values(), ids=ODD_STARTS)
async def test_a_server_works_although_it(rig, fault):
    info = await rig.connect(rig.local(fault))
    assert (info.state, info.protocol, info.instructions) == ("ready", "2025-11-25", "Be kind.")
    assert said(await rig.call("echo", a=None)) == '{"a": null}'


async def test_stray_output_goes_to_the_log(rig):
    await rig.connect(rig.local("noisy"))
    assert {"stdout: Server v1 starting", "stdout: �� caf�"} <= set(rig.pool.log("s"))


async def test_a_server_that_dies_at_start_fails_with_its_last_words(rig):
    info = await rig.connect(rig.local("crashes"))
    assert info.state == "failed"
    assert "status 1" in info.error and "DATABASE_URL is not set" in info.error


async def test_a_server_that_never_answers_meets_its_deadline_and_is_ended(rig):
    info = await rig.connect(rig.local("silent", "says-why", startup_timeout=1))
    assert info.state == "failed"
    assert "startup_timeout" in info.error and "downloading packages" in info.error
    assert not any(map(alive, rig.pids()))


async def test_a_slow_starter_holds_up_nobody_and_joins_later(rig, monkeypatch):
    monkeypatch.setattr(handshake, "PROBE_SECONDS", 0.1)
    rig.pool.apply({"s": rig.local("held"), "quick": rig.local(record="quick")}, {})
    await rig.until(lambda: rig.info("quick").state == "ready")
    await rig.pool.settle(0.3)
    assert (await rig.call("echo", server="quick")).outcome == "done"
    assert rig.info().state == "starting"
    (rig.folder / "s.go").touch()
    await rig.pool.settle()
    assert (await rig.call("echo")).outcome == "done"


async def test_a_modern_server_that_starts_slowly_is_not_taken_for_an_old_one(rig, monkeypatch):
    monkeypatch.setattr(handshake, "PROBE_SECONDS", 0.01)
    for _ in range(2):
        info = await rig.connect(settings(command=sys.executable, args=(str(FAKES / "modern_server.py"),)))
        assert info.protocol == "2026-07-28"
        rig.pool.apply({}, {})


@pytest.mark.parametrize("fault", ["ignores-probe", "dies-on-probe"])
async def test_an_old_server_is_probed_only_once(rig, monkeypatch, fault):
    monkeypatch.setattr(handshake, "PROBE_SECONDS", 1 if fault == "ignores-probe" else 30)
    for _ in range(2):
        assert (await rig.connect(rig.local(fault))).state == "ready"
        rig.pool.apply({}, {})
    assert len(rig.received("server/discover")) == 1


async def test_a_shim_is_found_on_the_path_of_a_version_manager(rig, monkeypatch):
    real = rig.local()
    shim = rig.folder / "npx"
    shim.write_text(f'#!/bin/sh\nexec "{real.command}" "$@"\n')
    shim.chmod(0o755)
    shim.with_suffix(".cmd").write_text(f'@"{real.command}" %*\n')
    monkeypatch.setenv("PATH", str(rig.folder), prepend=os.pathsep)
    assert (await rig.connect(replace(real, command="npx"))).state == "ready"


async def test_a_missing_command_says_where_it_was_looked_for(rig):
    info = await rig.connect(settings(command="npx", env={"PATH": "/nowhere/bin"}))
    assert info.state == "failed"
    assert "'npx'" in info.error and "/nowhere/bin" in info.error


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"command": "npx -y server"}, "Put its arguments in `args`"),
        ({"command": "./missing.sh"}, "not an executable file"),
        ({"command": "sh", "cwd": "/no/such/folder"}, f"{Path('/no/such/folder')} does not exist"),
        ({"command": sys.executable, "args": ("a\0b",)}, "cannot be started"),
        ({"command": "sh", "env": {"TOKEN": "${NOT_SET_ANYWHERE}"}}, "NOT_SET_ANYWHERE"),
    ],
)
async def test_wrong_settings_fail_with_the_cause(rig, given, complaint):
    info = await rig.connect(settings(**given))
    assert info.state == "failed" and complaint in info.error


async def test_a_bundled_server_is_found_off_the_path_and_keeps_its_data_in_our_home(rig, home, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    info = await rig.connect(settings(command="turnstile-loans"))
    assert info.protocol == "2026-07-28"
    assert "Example Bakery" in said(await rig.call("get_application", application_id="APP-000123"))
    assert any("loans" in path.name for path in home.path.rglob("*"))


async def test_a_child_gets_only_a_minimal_environment_and_what_is_declared(rig, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-dummy")
    monkeypatch.setenv("REGION", "north")
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", "company.pem")
    monkeypatch.setenv("HOME", str(rig.folder))
    monkeypatch.setenv("USERPROFILE", str(rig.folder))
    await rig.connect(rig.local("~/notes", env={"ZONE": "${REGION}-${SIDE:-left}"}, cwd="~"))
    seen = json.loads(said(await rig.call("environment")))
    assert not {"ANTHROPIC_API_KEY", "REGION", "TURNSTILE_HOME"} & set(seen["env"])
    assert seen["env"]["NODE_EXTRA_CA_CERTS"] == "company.pem"
    assert (seen["env"]["ZONE"], seen["cwd"], seen["argv"]) == ("north-left", str(rig.folder), [f"{rig.folder}/notes"])


async def test_a_child_finds_the_desktop_and_its_daemon_but_no_address_with_a_password(rig, monkeypatch):
    harmless = {
        "DISPLAY": ":1",
        "DOCKER_HOST": "ssh://me@build",
        "PROGRAMFILES(X86)": "C:",
        "NO_PROXY": "::1,a.example",
    }
    for name, value in (harmless | {"HTTPS_PROXY": "http://me:pw@proxy:3128", "ALL_PROXY": "me:pw@proxy"}).items():
        monkeypatch.setenv(name, value)
    await rig.connect(rig.local())
    seen = json.loads(said(await rig.call("environment")))["env"]
    assert harmless.items() <= seen.items() and not {"HTTPS_PROXY", "ALL_PROXY"} & set(seen)


@pytest.mark.parametrize("words", [["-e", "REGION"], ["--env=REGION"], ["run -e REGION image"], ["echo $REGION"]])
async def test_a_variable_that_the_command_names_but_does_not_get_is_pointed_out(rig, monkeypatch, words):
    monkeypatch.setenv("REGION", "north")
    assert 'REGION = "${REGION}"' in (await rig.connect(rig.local(*words))).warning
    assert 'REGION = "${REGION}"' in (await rig.connect(rig.local(*words, "crashes"))).error
    assert not (await rig.connect(rig.local(*words, env={"REGION": "${REGION}"}))).warning


async def test_a_secret_stays_out_of_results_logs_and_the_origin(rig, monkeypatch):
    monkeypatch.setenv("API_TOKEN", secret := "tok-1234567890")
    await rig.connect(rig.local("${API_TOKEN}", env={"TOKEN": "${API_TOKEN}"}))
    await rig.call("shout", line=f"using {secret}", times=1)
    await eventually(lambda: "using [secret]" in rig.pool.log("s"))
    refused = await rig.call("refuse", error={"code": 1, "message": f"bad {secret}"})
    assert secret not in said(await rig.call("environment")) + said(refused) + repr(rig.info())


async def test_filters_and_trust_change_without_a_restart(rig):
    server = rig.local()
    before = (await rig.connect(server)).tools
    assert (await rig.connect(replace(server, timeout=5))).tools is before
    info = await rig.connect(replace(server, tools=("echo", "die"), disabled_tools=("die",), trusted=True))
    assert [(tool.name, tool.trusted) for tool in info.tools] == [("echo", True)]
    assert len(info.disabled_tools) == len(before) - 1
    assert len(rig.pids()) == 1


async def test_servers_stop_in_any_order(rig):
    older, newer = rig.local(), rig.local(record="newer")
    await rig.connect(older)
    rig.pool.apply({"s": older, "newer": newer}, {})
    await rig.pool.settle()
    echo = rig.tool("echo")
    rig.pool.apply({"s": replace(older, enabled=False), "newer": newer}, {"typo": "no command"})
    await eventually(lambda: not any(map(alive, rig.pids())))
    assert [(i.name, i.state) for i in rig.pool.infos()] == [("newer", "ready"), ("s", "off"), ("typo", "failed")]
    assert (await rig.pool.call(echo, {}, print)).outcome == "not_started"
    assert (await rig.call("echo", server="newer")).outcome == "done"


async def test_restarts_at_any_moment_leave_one_process(rig):
    await rig.connect(rig.local("parent"))
    for step in range(12):
        rig.pool.restart("s")
        await asyncio.sleep(step * 0.01)
    await rig.pool.settle()
    assert (await rig.call("echo")).outcome == "done"
    assert sum(map(alive, rig.pids())) == 2


@pytest.mark.parametrize(
    "faults",
    [["parent"], ["parent", "stubborn"], ["parent", "held"]],
    ids=["it exits but leaves a child", "it ignores the end of its input and SIGTERM", "it is still starting"],
)
async def test_no_child_or_grandchild_outlives_the_pool(rig, monkeypatch, faults):
    monkeypatch.setattr(process, "SECONDS_AFTER_EOF", 0.1)
    monkeypatch.setattr(process, "SECONDS_AFTER_TERM", 0.1)
    rig.pool.apply({"s": rig.local(*faults)}, {})
    await eventually(rig.pids if "held" in faults else lambda: rig.info().state == "ready")
    await rig.pool.close()
    await eventually(lambda: not any(map(alive, rig.pids())))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals that can be handled")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
async def test_no_child_outlives_a_signalled_host(rig, home, name):
    number = signal.Signals[name]
    server = rig.local("parent", "stubborn")
    home.configure(servers={"s": {"command": server.command, "args": list(server.args)}})
    with subprocess.Popen([TURNSTILE, "call", "s.stall"], stderr=subprocess.DEVNULL) as host:
        await eventually(lambda: rig.received("tools/call") or host.poll() is not None)
        host.send_signal(number)
    assert host.returncode == 128 + number
    await eventually(lambda: not any(map(alive, rig.pids())))
