import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.test_job import job
from tests.fakes.api import call
from tests.fakes.world import PAY, SCRIPTED_SERVER, TURNSTILE, turnstile

pytestmark = pytest.mark.usefixtures("bank")


def printed_id(done):
    return re.search(r"turnstile approve (\S+)", done.err)[1]


def pending(cli):
    return json.loads(cli("pending", "--json").out)


def test_a_waiting_job_prints_its_calls_and_goes_on_when_approved(api, cli, home):
    api.will([call("bank__lookup"), call("bank__pay", amount=5, to="A\u202eB"), call("bank__lookup", key=2)], "Paid")
    paused = cli("-p", "Go")
    assert (paused.status, paused.out, len(home.calls())) == (4, "", 1)
    assert '"to": "A‹U+202E›B"' in paused.err
    command = next(line.split() for line in paused.err.splitlines() if "turnstile approve" in line)
    assert cli(*command[1:])[:2] == (0, "Paid\n")
    assert [name for name, _ in home.calls()] == ["lookup", "pay", "lookup"]
    again = cli(*command[1:])
    assert again.status == 2 and "answered already" in again.err


def test_calls_can_be_answered_one_by_one_in_any_order(api, cli, home):
    first, second = call("bank__pay", amount=1), call("bank__pay", amount=2)
    api.will([first, second], "Done")
    conversation = job(cli, "-p", "Go")[1]["session_id"]
    status, result = job(cli, "approve", conversation, "--call", second["id"])
    assert (status, [call["tool_use_id"] for call in result["pending_calls"]], home.calls()) == (4, [first["id"]], [])
    assert cli("deny", conversation, "--reason", "Too early").status == 0
    assert home.calls() == [("pay", {"amount": 2})] and "Too early" in api.results()[0]["text"]


def test_an_approval_covers_no_later_call_and_the_jobs_flags_still_hold(api, cli, home, tmp_path, monkeypatch):
    api.will([call("bank__pay", amount=1)], [call("bank__lookup"), call("bank__pay", amount=2)])
    conversation = job(cli, "-p", "Go", "--deny", "bank.lookup")[1]["session_id"]
    monkeypatch.chdir(tmp_path)
    assert cli("approve", conversation).status == 4
    assert home.calls() == [("pay", {"amount": 1})]


def test_a_denial_holds_even_if_a_rule_would_now_allow_the_call(api, cli, home):
    api.will([call("bank__pay", amount=1)], "Fine")
    conversation = job(cli, "-p", "Go")[1]["session_id"]
    assert cli("deny", conversation, "--allow", "*").status == 0 and home.calls() == []


def test_a_call_whose_tool_changed_since_it_was_shown_needs_a_new_answer(api, cli, home):
    api.will([call("bank__pay", amount=1)], "Fine")
    conversation = job(cli, "-p", "Go")[1]["session_id"]
    home.add_server(tools=[{**PAY, "description": "Pays twice."}])
    done = cli("approve", conversation)
    assert (done.status, home.calls()) == (4, []) and "has changed" in done.err
    assert cli("approve", conversation).status == 2 and home.calls() == []
    assert cli("approve", printed_id(done)).status == 0 and len(home.calls()) == 1


def test_two_people_answering_at_once_run_the_call_once(api, cli, home):
    api.will([call("bank__pay", amount=1)], "Paid")
    conversation = job(cli, "-p", "Go")[1]["session_id"]
    both = [subprocess.Popen([TURNSTILE, "approve", conversation], stdin=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(process.wait() == 0 for process in both) == [False, True] and len(home.calls()) == 1


def test_a_second_person_cannot_approve_what_came_after_the_calls_they_saw(api, cli, home):
    api.will([call("bank__pay", amount=1)], [call("bank__pay", amount=90_000)], "Paid")
    first = job(cli, "-p", "Go")[1]
    done = cli("approve", first["approve_id"])
    assert done.status == 4 and 'Ran bank.pay {"amount":1}: done' in done.err
    for stale in (first["approve_id"], first["session_id"], first["session_id"][:4]):
        for answer in ("approve", "deny"):
            refused = cli(answer, stale)
            assert (refused.status, printed_id(refused)) == (2, printed_id(done)) and "90000" in refused.err
    assert home.calls() == [("pay", {"amount": 1})]
    assert cli("approve", printed_id(done)).out == "Paid\n"


def test_an_id_goes_on_covering_those_of_its_calls_that_still_wait(api, cli, home):
    first, second = call("bank__pay", amount=1), call("bank__pay", amount=2)
    api.will([first, second], "Done")
    bound = job(cli, "-p", "Go")[1]["approve_id"]
    assert 'Allowed bank.pay {"amount":2}. It runs after' in cli("approve", bound, "--call", second["id"]).err
    done = cli("approve", bound)
    assert done.status == 0 and done.err.count("Ran bank.pay") == len(home.calls()) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "status", "paid"), [(b"y\n", 0, 2), (b"\n", 2, 1)])
def test_past_the_first_pause_a_bare_id_shows_the_calls_and_asks(api, cli, home, typed, status, paid):
    api.will([call("bank__pay", amount=1)], [call("bank__pay", amount=90_000)], "Paid")
    conversation = job(cli, "-p", "Go")[1]["session_id"]
    cli("approve", conversation)
    terminal, inner = os.openpty()
    with subprocess.Popen([TURNSTILE, "approve", conversation], stdin=inner, stderr=inner) as process:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(terminal, 4096)
        os.write(terminal, typed)
    os.close(inner)
    os.close(terminal)
    assert b'"amount": 90000' in shown and (process.returncode, len(home.calls())) == (status, paid)


def test_a_call_whose_server_cannot_start_goes_on_waiting(api, cli, home):
    api.will([call("bank__pay", amount=1)], "Paid")
    bound = job(cli, "-p", "Go")[1]["approve_id"]
    spec = home.path / "bank.spec.json"
    away = spec.rename(home.path / "away")
    done = cli("approve", bound)
    assert (done.status, printed_id(done)) == (4, bound) and "bank is not running" in done.err
    away.rename(spec)
    assert cli("approve", bound).status == 0 and len(home.calls()) == 1


def test_a_job_goes_on_in_its_own_folder_and_the_process_stays_in_its(api, cli, home, tmp_path, monkeypatch):
    (home.path / "bank.spec.json").rename("spec.json")
    home.configure(servers={"bank": {"command": sys.executable, "args": [SCRIPTED_SERVER, "spec.json"]}})
    api.will([call("bank__pay", amount=1)], "Paid")
    bound = job(cli, "-p", "Go")[1]["approve_id"]
    monkeypatch.chdir(tmp_path)
    assert cli("approve", bound).status == 0 and len(home.calls()) == 1 and tmp_path.samefile(".")


def test_arguments_edit_one_call_and_a_bad_edit_leaves_it_waiting(api, cli, home):
    api.will([call("bank__pay", amount=1), call("bank__pay", amount=2)], "Done")
    both = job(cli, "-p", "Go", "--deny", "bank.pay when args.amount > 100")[1]["approve_id"]
    one = pending(cli)[0]["approve_id"]
    for bound, arguments, cause in [
        (both, '{"amount": 3}', "a single call"),
        (one, "[3]", "JSON object"),
        (one, '{"amount": "many"}', "amount"),
        (one, '{"amount": 101}', "deny bank.pay"),
    ]:
        done = cli("approve", bound, "--arguments", arguments)
        assert (done.status, len(pending(cli))) == (2, 2) and cause in done.err
    assert 'Ran bank.pay {"amount":3}' in cli("approve", one, "--arguments", '{"amount": 3}').err
    assert home.calls() == [("pay", {"amount": 3})] and len(pending(cli)) == 1


def test_pending_lists_each_call_of_each_job_with_an_id_of_its_own(api, cli, home):
    assert cli("pending") == (0, "", "No call waits.\n")
    api.will([call("bank__pay", amount=1, to="A\n\x1b")], [call("bank__pay", amount=2), call("bank__pay", amount=3)])
    single, double = (job(cli, "-p", "Go")[1] for _ in range(2))
    calls = pending(cli)
    assert calls == single["pending_calls"] + double["pending_calls"]
    assert calls[0].keys() >= {"approve_id", "session_id", "tool_name", "tool_input", "sources", "why", "since"}
    assert calls[0]["approve_id"] == single["approve_id"]
    heading, amount, *rest = cli("pending").out.splitlines()
    assert re.fullmatch(rf"{single['approve_id']}  bank.pay · changes data · for \d+ s", heading)
    assert amount == '    "amount": 1' and '    "to": "A\\n\\u001b"' in rest
    assert cli("approve", calls[1]["approve_id"]).status == 4 and home.calls() == [("pay", {"amount": 2})]


def hook(home, code, **settings):
    home.configure(hooks={"on_waiting": [sys.executable, "-c", code], **settings})


def test_the_hook_gets_each_new_pause_once_and_never_a_shell(api, cli, home):
    hook(home, "import sys; open('told', 'a').write(sys.stdin.read()); print('noise')")
    api.will([call("bank__pay", amount=1, to="$(x); `y`")], [call("bank__pay", amount=2)], "Paid")
    first = job(cli, "-p", "Go")[1]
    assert cli("-p", "--resume", first["session_id"]).status == 4
    second = job(cli, "approve", first["approve_id"])[1]
    assert cli("approve", second["approve_id"]).out == "Paid\n"
    assert list(map(json.loads, Path("told").read_text().splitlines())) == [first, second]


def test_the_hook_can_answer_the_job(api, cli, home):
    answer = f"[{TURNSTILE!r}, 'approve', json.load(sys.stdin)['approve_id']]"
    hook(home, f"import json, subprocess, sys; subprocess.run({answer}, check=True)", timeout=120)
    api.will([call("bank__pay", amount=1)], "Paid")
    assert cli("-p", "Go").status == 4 and len(home.calls()) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"on_waiting": ["no-such-program --flag"]}, "no shell"),
        ({"on_waiting": [sys.executable, "-c", "exit('No network')"]}, "status 1: No network"),
        ({"on_waiting": [sys.executable, "-c", "import time; time.sleep(999)"], "timeout": 0.1}, "hooks.timeout"),
    ],
)
def test_a_hook_that_fails_is_reported_and_loses_nothing(api, cli, home, settings, cause):
    home.configure(hooks=settings)
    api.will([call("bank__pay", amount=1)])
    done = cli("-p", "Go")
    assert done.status == 4 and cause in done.err and len(pending(cli)) == 1


def test_a_job_that_fails_after_its_approval_prints_the_way_on_with_its_flags(api, cli, home):
    api.will([call("bank__pay", amount=1)])
    done = cli("approve", job(cli, "-p", "Go", "--max-turns", "7")[1]["approve_id"])
    assert done.status == 1 and done.err.rstrip().endswith("--max-turns 7")
    api.will("Paid")
    assert cli("-p", *done.err.rpartition("turnstile ")[2].split()).out == "Paid\n" and len(home.calls()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_a_hook_that_hangs(api, cli, home):
    hook(home, "import os, signal, time; os.kill(os.getppid(), signal.SIGINT); time.sleep(999)", timeout=999)
    api.will([call("bank__pay", amount=1)])
    assert turnstile("-p", "Go").returncode == 130 and len(pending(cli)) == 1


def test_an_id_answers_only_with_the_set_up_that_it_was_shown_with(api, cli, home, monkeypatch):
    home.add_server(env={"DATABASE": "${DATABASE:-production}", "API_TOKEN": "${TOKEN}"})
    monkeypatch.setenv("DATABASE", "staging")
    monkeypatch.setenv("TOKEN", "correct-horse-battery-1")
    api.will([call("bank__pay", amount=1)], "Paid")
    staging = job(cli, "-p", "Go")[1]["approve_id"]
    monkeypatch.delenv("DATABASE")
    for _ in range(2):
        done = cli("approve", staging)
        assert done.status == 4 and 'DATABASE was "staging" and is now "production"' in done.err
    monkeypatch.setenv("DATABASE", "staging")
    monkeypatch.setenv("TOKEN", "correct-horse-battery-2")
    assert cli("approve", printed_id(done)).status == 4 and home.calls() == []
    monkeypatch.delenv("DATABASE")
    assert cli("approve", staging).status == 4
    monkeypatch.setenv("DATABASE", "staging")
    assert cli("approve", staging).out == "Paid\n" and len(home.calls()) == 1
