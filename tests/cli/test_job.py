import json
import signal
import subprocess

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.world import TURNSTILE, turnstile

pytestmark = pytest.mark.usefixtures("bank")
FIELDS = {"type", "subtype", "is_error", "result", "session_id", "num_turns", "duration_ms", "stop_reason"}
FIELDS |= {"total_cost_usd", "usage", "permission_denials", "pending_calls"}


def job(cli, *argv):
    done = cli(*argv, "--output-format", "json")
    return done.status, json.loads(done.out)


def test_the_answer_alone_goes_to_stdout_with_escapes_neutralised_for_a_terminal(api, cli, monkeypatch):
    api.will([text("Looking."), call("bank__lookup")], "Fine \x1b]52;c;AA\x07 [/x]")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True, raising=False)
    assert cli("-p", "Go") == (0, "Fine ␛]52;c;AA␇ [/x]\n", "")


def test_a_pipe_gets_the_answer_as_it_is_in_utf_8(api, monkeypatch):
    api.will(answer := "\u200fשם \U0001fae9 café\r\n\u2067x\u2069\x0c")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = subprocess.run([TURNSTILE, "-p", "Go"], stdin=subprocess.DEVNULL, capture_output=True)
    assert done.stdout == f"{answer}\n".encode()


@pytest.mark.parametrize(
    ("flags", "reply", "status", "subtype"),
    [
        ([], "Fine", 0, "success"),
        ([], Reply(status=401), 1, "error_during_execution"),
        ([], Reply([], "refusal"), 1, "error_refused"),
        (["--config", "absent.toml"], "", 2, "error_usage"),
        (["--no-such-flag"], "", 2, "error_usage"),
        (["--max-turns", "1"], [call("bank__lookup")], 3, "error_max_turns"),
        ([], [call("bank__pay", amount=1)], 4, "error_approval_required"),
    ],
)
def test_each_outcome_has_its_status_and_one_json_object(api, cli, flags, reply, status, subtype):
    api.will(reply)
    got, result = job(cli, "-p", "Go", *flags)
    fields = FIELDS | {"approve_id"} if status == 4 else FIELDS
    assert (got, result["subtype"], result["is_error"], result.keys()) == (status, subtype, status != 0, fields)


def test_the_command_that_goes_on_keeps_the_rules_and_limits_of_the_job(api, cli):
    api.will([call("bank__lookup")])
    stopped = cli("-p", "Go", "--max-turns", "1", "--deny", "bank.pay")
    assert stopped.err.rstrip().endswith("--deny bank.pay --max-turns 1")


def test_the_stream_has_one_event_a_line_and_then_the_result(api, cli):
    api.will([use := call("bank__pay", amount=1)], "Fine")
    lines = cli("-p", "Go", "--output-format", "stream-json", "--deny", "*.pay").out.splitlines()
    *events, result = map(json.loads, lines)
    assert {"prompt_sent", "text_streamed", "call_decided", "run_ended"} <= {event["type"] for event in events}
    assert result["permission_denials"] == [
        {"tool_name": "bank.pay", "tool_use_id": use["id"], "tool_input": {"amount": 1}}
    ]
    assert result["num_turns"] == 2 and result["total_cost_usd"] > 0


def test_with_no_key_the_ways_on_are_named(cli):
    done = cli("-p", "Go")
    assert done.status == 2 and "auth login" in done.err and "--demo" in done.err


def test_ctrl_c_ends_a_job_with_a_result_and_the_conversation_goes_on(api, cli):
    api.will(Reply([text("Half an answer")], cut="hang"), "Fine")
    argv = [TURNSTILE, "-p", "Go", "--output-format", "stream-json"]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "text_streamed" in line)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.stdout.readlines()[-1])
    assert (process.returncode, result["subtype"]) == (130, "error_interrupted")
    assert cli("-p", "-c").out == "Fine\n"


def test_a_closed_pipe_ends_a_job_quietly(api):
    api.will("Fine")
    argv = [TURNSTILE, "-p", "Go", "--output-format", "stream-json"]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_the_loan_question_is_answered_through_the_real_server_with_nothing_on_the_path(api, home, monkeypatch):
    home.add_loans()
    monkeypatch.setenv("PATH", "")
    api.will(
        [call(f"loans__{name}", application_id="APP-000123") for name in ("get_application", "list_documents")], "Yes"
    )
    done = turnstile("-p", "What is the status of APP-000123 and has a bank statement been uploaded?")
    application, documents = (result["text"] for result in api.results())
    assert (done.returncode, done.stdout, done.stderr) == (0, "Yes\n", "")
    assert "in_review" in application and "bank_statement" in documents and "2026-09-30" in documents
