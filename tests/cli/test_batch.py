import csv
import json
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.world import TURNSTILE

pytestmark = pytest.mark.usefixtures("bank")
COMMAND = ["batch", "rows.csv", "--prompt", "Do <{Task}>"]


def task_of(body):
    return re.search("<(.*)>", json.dumps(body["messages"][0]))[1]


def obey(body):
    """A task is a tool's name and a number, or else the answer itself."""
    name, _, number = task_of(body).partition(" ")
    if name == "fail":
        return Reply(status=403)
    if name in ("pay", "lookup") and len(body["messages"]) == 1:
        return Reply([call(f"bank__{name}", **{"amount" if name == "pay" else "meet": int(number)})], "tool_use")
    return Reply([text(task_of(body))])


@pytest.fixture(autouse=True)
def obedient(api):
    api.script = obey


def write(*tasks):
    Path("rows.csv").write_text("\n".join(["Task", *tasks]))


def batch(cli, *flags):
    done = cli(*COMMAND, *flags)
    return done.status, [json.loads(line) for line in done.out.splitlines()]


def subtypes(results):
    return [result["subtype"].removeprefix("error_") for result in results]


def test_rows_run_at_once_each_in_its_own_conversation_over_one_prefix(api, cli):
    write(*["lookup 3"] * 3, "last")
    status, results = batch(cli, "--jobs", 3)
    assert status == 0 and [result["result"] for result in results] == ["lookup 3"] * 3 + ["last"]
    assert (results[3]["item"], results[3]["line"]) == ({"Task": "last"}, 5)
    assert len({result["session_id"] for result in results}) == 4
    assert len({json.dumps([body["system"], body["tools"]]) for body in api.bodies}) == 1


def test_run_again_it_does_only_what_is_unfinished_and_takes_in_answers(api, cli, home):
    write("pay 1", "fail", "pay 2", "fine")
    status, results = batch(cli, "--jobs", 1)
    assert (status, subtypes(results)) == (1, ["approval_required", "during_execution", "approval_required", "success"])
    assert cli("approve", results[0]["approve_id"]).status == 0
    api.script = lambda body: Reply([text(task_of(body))])
    api.exchanges.clear()
    write("new", "fine", "pay 2", "fail", "pay 1")
    status, again = batch(cli)
    assert (status, subtypes(again)) == (4, ["success", "success", "approval_required", "success", "success"])
    assert sorted(map(task_of, api.bodies)) == ["fail", "new"] and home.calls() == [("pay", {"amount": 1})]
    assert all(json.dumps(body["messages"]).count("Do <") == 1 for body in api.bodies)
    assert again[4]["num_turns"] == 2 and again[2]["approve_id"] == results[2]["approve_id"]


def test_a_label_makes_it_another_batch(api, cli):
    write("fine")
    ids = [batch(cli, *flags)[1][0]["session_id"] for flags in ([], ["--max-turns", 9], ["--label", "again"])]
    assert ids[0] == ids[1] != ids[2] and len(api.bodies) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals that can be handled")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGTERM", 143), ("SIGINT", 130)])
def test_after_a_signal_it_goes_on_and_sends_no_call_twice(api, cli, home, name, status):
    stop = signal.Signals[name]
    write(*(f"pay {n}" for n in range(6)))
    reached, go_on = threading.Event(), threading.Event()

    def stall(body):
        if task_of(body) == "pay 3" and len(body["messages"]) > 1:
            reached.set()
            go_on.wait()
        return obey(body)

    api.script = stall
    argv = [TURNSTILE, *COMMAND, "--jobs", "1", "--allow", "bank.pay", "--output", "out.jsonl"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        reached.wait()
        process.send_signal(stop)
        if stop == signal.SIGINT:
            next(line for line in process.stderr if "Finishing" in line)
        else:
            process.wait()
        go_on.set()
        process.wait()
    assert (process.returncode, len(home.calls())) == (status, 4)
    assert Path("out.jsonl").exists() == (stop != signal.SIGKILL)
    assert subtypes(batch(cli, "--allow", "bank.pay")[1]) == ["success"] * 6
    assert sorted(arguments["amount"] for _, arguments in home.calls()) == list(range(6))


def test_a_write_of_unknown_outcome_is_named_though_its_row_is_answered(api, cli, home):
    home.add_server(timeout=0.2)
    write("pay 1")
    api.script = api.next_reply
    api.will([call("bank__pay", amount=1, hang=True)], "Paid")
    for _ in range(2):
        done = cli(*COMMAND, "--allow", "bank.pay")
        assert "Line 2" in done.err and "bank.pay is unknown" in done.err
        assert [each["tool_name"] for each in json.loads(done.out)["unknown_calls"]] == ["bank.pay"]
    cli(*COMMAND, "--allow", "bank.pay", "--output", "out.csv")
    assert ",outcome_unknown,Paid," in Path("out.csv").read_text()


def test_the_total_budget_holds_however_many_rows_run_at_once(api, cli, home):
    home.configure(prices={"claude-opus-5-5": {"input": 0, "output": 100_000}})
    write(*(f"row{n:02}" for n in range(20)))
    status, results = batch(cli, "--jobs", 20, "--total-budget-usd", 2)
    costs = [result["total_cost_usd"] for result in results]
    assert status == 3 and 2 <= sum(costs) < 2 + max(costs)
    assert batch(cli)[0] == 0 and len(api.bodies) == 20


def test_a_row_at_its_own_limit_stops_alone(cli):
    write("lookup 1", "fine")
    status, results = batch(cli, "--max-turns", 1)
    assert (status, subtypes(results)) == (3, ["max_turns", "success"])


def test_one_cause_that_fails_every_row_stops_the_batch(api, cli):
    write(*(f"fail {n}" for n in range(40)))
    status, results = batch(cli, "--jobs", 1)
    assert (status, subtypes(results)) == (1, ["during_execution"] * 25 + ["not_started"] * 15)


def test_csv_output_keeps_the_columns_and_is_safe_in_a_spreadsheet(api, cli):
    Path("rows.csv").write_text("Task;Status;Sum\na;=1+1;-5\n;none;\npay 1;é;\n")
    api.script = lambda body: Reply([text("@cmd\nsecond\n=third")]) if task_of(body) == "a" else obey(body)
    done = cli(*COMMAND, "--output", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        answered, skipped, waiting = csv.DictReader(file)
    assert (done.status, done.out) == (4, "") and "Line 3 is skipped" in done.err
    assert list(answered) == [
        "Task",
        "Status",
        "Sum",
        "output_status",
        "result",
        "cost_usd",
        "session_id",
        "approve_id",
    ]
    assert (answered["Status"], answered["Sum"], answered["result"]) == ("'=1+1", "-5", "'@cmd\nsecond\n'=third")
    assert (skipped["output_status"], waiting["Status"]) == ("skipped", "é")
    assert cli("approve", waiting["approve_id"]).status == 0


def test_a_schema_gives_columns(api, cli):
    write("a")
    api.script = lambda _: Reply([text('{"risk": "low", "gaps": ["id"]}')])
    schema = {"type": "object", "properties": {"risk": {"type": "string"}, "gaps": {"type": "array"}}}
    assert cli(*COMMAND, "--json-schema", json.dumps(schema), "--output", "out.csv").status == 0
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["risk"], row["gaps"]) == ("low", '["id"]')


def test_a_file_in_the_prompt_is_attached_and_one_in_a_cell_is_not(api, cli):
    Path("policy.txt").write_text("The policy")
    Path("private.txt").write_text("Private")
    write("see @private.txt now")
    api.script = lambda _: Reply([text("Fine")])
    assert cli("batch", "rows.csv", "--prompt", "By @policy.txt do {task}").status == 0
    assert "The policy" in json.dumps(api.bodies) and "Private" not in json.dumps(api.bodies)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--prompt", "Do {Job}"], "It has: {Task}"),
        (["--output", "rows.csv"], "overwrite the input"),
        (["--output", "out.xlsx"], ".jsonl or .csv"),
        (["--output", "rows.csv/out.csv"], "Cannot write"),
        (["--jobs", "0"], "--jobs"),
        (["--deny", "bank.payy"], "bank.pay"),
        (["--continue"], "run again"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(api, cli, flags, cause):
    write("fine")
    done = cli(*COMMAND, *flags)
    assert (done.status, api.bodies) == (2, []) and cause in done.err


def test_a_row_that_got_no_reply_takes_the_model_and_the_mode_of_the_next_run(api, cli, home):
    write("pay 1")
    api.script = lambda _: Reply(status=404)
    assert batch(cli, "--model", "misspelt")[0] == 1
    api.script = obey
    assert batch(cli, "--permission-mode", "allow-all")[0] == 0
    assert api.bodies[-1]["model"] == "claude-opus-5-5" and len(home.calls()) == 1


def test_a_terminal_gets_a_bar_with_the_cost_and_the_time_left(cli, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    write("fine", "pay 1")
    assert re.search(r"2/2.*\$0\.\d+ · .* left · 1 waiting", cli(*COMMAND).err)
