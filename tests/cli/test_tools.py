import json

import pytest

from tests.fakes import contract

pytestmark = pytest.mark.usefixtures("bank")


def test_tools_prints_what_claude_gets(api, cli):
    api.will("Fine")
    definitions = json.loads(cli("tools", "--json").out)
    cli("-p", "Go")
    assert definitions == [tool for tool in api.bodies[0]["tools"] if "input_schema" in tool]
    assert list(contract.tool_faults(definitions)) == []


def test_tools_says_what_the_gate_does_and_names_a_dead_server(cli, home):
    home.configure(servers={"dead": {"command": "no-such-program"}})
    done = cli("tools")
    rows = [line.split()[:3] for line in done.out.splitlines()]
    assert ["bank.lookup", "bank__lookup", "allow"] in rows and ["bank.pay", "bank__pay", "ask"] in rows
    assert "dead" in done.err and "no-such-program" in done.err


def test_a_direct_call_needs_no_approval_and_is_recorded(cli, home):
    done = cli("call", "bank.pay", '{"amount": 3, "size": 90000}')
    assert (done.status, len(done.out), home.calls()) == (0, 90_001, [("pay", {"amount": 3, "size": 90000})])
    conversation = json.loads(cli("sessions", "list", "--json").out)[0]["id"]
    assert "direct" in cli("sessions", "export", conversation, "--format", "decisions").out


@pytest.mark.parametrize(
    ("argv", "status", "words"),
    [
        (["bank.pay", '{"amount": 3}', "--deny", "bank.*"], 1, "deny bank.*"),
        (["bank.pay", '{"amount": 3}', "--permission-mode", "read-only"], 1, "read-only mode"),
        (["bank.pay"], 1, "'amount' is a required property"),
        (["bank.pay", "{amount: 3}"], 2, "must be a JSON object"),
        (["bank.pya"], 2, "Did you mean bank.pay?"),
        (["pay"], 2, "SERVER.TOOL"),
        (["loans.get_application"], 1, "switched off"),
    ],
)
def test_a_direct_call_that_cannot_go_says_why(cli, home, argv, status, words):
    done = cli("call", *argv)
    assert (done.status, done.out, home.calls()) == (status, "", []) and words in done.err
