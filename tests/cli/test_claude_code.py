import json
import sqlite3
import uuid
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.test_job import job
from tests.fakes.api import Reply, call
from turnstile.cli.parser import parse

pytestmark = pytest.mark.usefixtures("bank")


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["--allowedTools", "mcp__a__b,mcp__c", "mcp__d__*"], {"allow": ["mcp__a__b", "mcp__c", "mcp__d__*"]}),
        (["--allowed-tools=Bash(git log *) Read, mcp__a"], {"allow": ["mcp__a"]}),
        (["--disallowedTools", "Task", "mcp__a", "Fix the bug"], {"deny": ["turnstile.delegate", "mcp__a"]}),
        (["--allowedTools", "mcp__a", "Fix the bug"], {"prompt": "Fix the bug"}),
        (["--dangerously-skip-permissions"], {"permission_mode": "allow-all"}),
        (["--permission-mode", "bypassPermissions"], {"permission_mode": "allow-all"}),
        (["--permission-mode=plan", "--input-format", "text"], {"permission_mode": "read-only"}),
        (["--mcp-config", "/a.json", "/b.json", "Read c.json"], {"mcp_config": ["/a.json", "/b.json"]}),
    ],
)
def test_claude_codes_spelling_is_understood(argv, expected):
    parse(["-p", *argv], args := Namespace())
    assert {name: getattr(args, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("argv", "nearest"),
    [
        (["--permission-mode", "acceptEdits"], "--allow"),
        (["--model", "opusplan"], "--model opus"),
        (["--settings=a.json"], "--config"),
        (["--input-format", "stream-json"], "--resume"),
    ],
)
def test_what_has_no_equivalent_says_so_and_names_the_nearest(cli, argv, nearest):
    done = cli("-p", "Go", *argv, "--output-format", "json")
    assert done.status == 2 and "no equivalent" in done.err and nearest in json.loads(done.out)["result"]


def test_a_whole_script_works(api, cli, home):
    Path("system.md").write_text("You audit.")
    api.will([call("bank__pay", amount=1), call("bank__lookup")], "Done")
    flags = ["--allowedTools", "mcp__bank", "--disallowedTools", "mcp__bank__lookup", "--model", "sonnet", "--verbose"]
    done = cli("-p", "Go", *flags, "--system-prompt-file", "system.md", "--append-system-prompt", "Be terse.")
    assert (done.out, home.calls()) == ("Done\n", [("pay", {"amount": 1})]) and "bank.pay" in done.err
    assert api.bodies[0]["model"] == "claude-sonnet-5-6"
    system = api.bodies[0]["system"][0]["text"]
    assert system.startswith("You audit.") and system.endswith("\n\nBe terse.")


def test_the_mark_for_a_long_window_is_not_sent(api, cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_DEFAULT_SONNET_MODEL", "claude-sonnet-5-5[1m]")
    api.will("Fine", "Fine")
    for name in ("sonnet[1m]", "claude-sonnet-5-5[1m]"):
        cli("-p", "Go", "--model", name)
    assert [body["model"] for body in api.bodies] == ["claude-sonnet-5-5"] * 2


def test_the_variable_names_the_model_over_the_file_and_under_the_flag(api, cli, home, monkeypatch):
    home.configure(model={"name": "opus"})
    api.will(*["Fine"] * 3)
    cli("-p", "Go")
    monkeypatch.setenv("ANTHROPIC_MODEL", "haiku")
    cli("-p", "Go")
    cli("-p", "Go", "--model", "claude-sonnet-5-5")
    assert [body["model"] for body in api.bodies] == ["claude-opus-5-6", "claude-haiku-5-5", "claude-sonnet-5-5"]


def test_denying_claude_codes_web_tools_takes_ours_away(api, cli, home):
    home.configure(model={"server_tools": ["web_search", "web_fetch"]})
    api.will("Fine")
    cli("-p", "Go", "--disallowedTools", "WebFetch")
    assert {tool["name"] for tool in api.bodies[0]["tools"]} & {"web_search", "web_fetch"} == {"web_search"}


def inline(home, **more):
    bank = home.config["servers"]["bank"]
    return json.dumps({"mcpServers": {"other": {"command": bank["command"], "args": bank["args"], **more}}})


def test_inline_servers_alone_are_used_and_a_waiting_job_keeps_them(api, cli, home):
    api.will([call("other__pay", amount=1)], "Paid")
    bound = job(cli, "-p", "Go", "--mcp-config", inline(home), "--strict-mcp-config")[1]["approve_id"]
    assert "bank__" not in json.dumps(api.bodies[0]["tools"])
    assert cli("approve", bound).out == "Paid\n"


def test_a_secret_in_inline_json_is_not_saved_and_has_to_be_given_again(api, cli, home):
    servers = inline(home, env={"API_TOKEN": "correct-horse-battery-9"})
    api.will([call("other__pay", amount=1)], "Paid")
    paused = cli("-p", "Go", "--mcp-config", servers, "--output-format", "stream-json")
    bound = json.loads(paused.out.splitlines()[-1])["approve_id"]
    saved = b"".join(file.read_bytes() for file in home.path.glob("conversations.db*")).decode(errors="replace")
    assert "correct-horse" not in paused.out + paused.err + saved
    assert "--mcp-config" in cli("approve", bound).err
    assert cli("approve", bound, "--mcp-config", servers).out == "Paid\n"


def test_a_session_id_names_a_new_conversation_or_a_copy(api, cli):
    first, second = str(uuid.uuid4()), str(uuid.uuid4())
    api.will([call("bank__pay", amount=1)], "Paid", "Copied")
    paused = job(cli, "-p", "Go", "--session-id", first.upper())[1]
    assert paused["session_id"] == first and cli("approve", paused["approve_id"]).status == 0
    for flags in (["--session-id", first], ["--session-id", "../x"], ["--session-id", second, "--resume", first]):
        assert cli("-p", "Go", *flags).status == 2
    assert job(cli, "-p", "Go", "--session-id", second, "-r", first, "--fork-session")[1]["session_id"] == second


def test_without_persistence_nothing_is_saved_and_nothing_can_be_approved(api, cli, home):
    def saved():
        with closing(sqlite3.connect(home.path / "conversations.db")) as database:
            return [database.execute(f"SELECT count(*) FROM {table}").fetchone() for table in ("events", "results")]

    api.will("First")
    conversation = job(cli, "-p", "Go", "--deny", "bank.pay when args.amount > 1")[1]["session_id"]
    before = saved()
    api.will([call("bank__lookup", size=200_000), call("bank__pay", amount=2)], [call("bank__pay", amount=1)])
    done = cli("-p", "More", "--resume", conversation, "--no-session-persistence", "--output-format", "json")
    result = json.loads(done.out)
    assert (done.status, saved(), len(result["permission_denials"])) == (4, before, 1)
    assert (
        "First" in json.dumps(api.bodies[-1]) and "approve_id" not in done.out and "turnstile approve" not in done.err
    )


def test_the_fallback_model_takes_over_from_one_that_is_overloaded(api, cli, no_backoff):
    api.script = lambda body: Reply(status=529) if "opus" in body["model"] else Reply([{"type": "text", "text": "Hi"}])
    done = cli("-p", "Go", "--fallback-model", "sonnet")
    assert (done.out, api.bodies[-1]["model"]) == ("Hi\n", "claude-sonnet-5-6") and "instead" in done.err


def test_a_call_keeps_its_structured_content(cli, home):
    home.add_server(results={"lookup": {"content": [], "structuredContent": {"rows": [1]}}})
    assert job(cli, "call", "bank.lookup")[1]["structured_content"] == {"rows": [1]}
