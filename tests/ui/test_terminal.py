import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest

from tests.fakes.api import call, text
from tests.fakes.world import PAY, tool
from turnstile.base.wire import text_of

pytest.importorskip("termios")
from tests.ui.pseudo_terminal import PseudoTerminal

FIRST_FRAME, CTRL_G, CTRL_Q = "? help", "\x07", "\x11"


def prompts(api):
    return [text_of(body["messages"][-1]["content"]) for body in api.bodies]


def test_typing_does_not_wait_for_the_sdks(api, tmp_path):
    for name in ("anthropic", "mcp"):
        (tmp_path / f"{name}.py").write_text("import threading; threading.Event().wait()")
    with PseudoTerminal(env={**os.environ, "PYTHONPATH": str(tmp_path)}) as terminal:
        terminal.send("ahead ")
        terminal.sees("ahead")
        terminal.send("of tyme\x7f\x7f\x7fime")
        terminal.sees("ahead of time")
        terminal.send(CTRL_Q)
        assert terminal.exit_status() == 0


def test_pastes_and_input_methods_arrive_whole(api):
    api.will("First answer.", "Second answer.", "Third answer.")
    chinese = "请审核这份贷款申请并告诉我银行对账单是否已经上传" * 4
    with PseudoTerminal() as terminal:
        terminal.sees(FIRST_FRAME)
        terminal.paste("one\rtwo\rthree\r")
        terminal.sees("three")
        terminal.send("four\r")
        terminal.sees("First answer.")
        terminal.send(f"{chinese}\r")
        terminal.sees("Second answer.")
        # With the kitty keyboard protocol, a commit is one sequence of code points.
        terminal.send(f"\x1b[0;;{':'.join(str(ord(each)) for each in chinese)}u\x1b[13u")
        terminal.sees("Third answer.")
    assert prompts(api) == ["one\ntwo\nthree\nfour", chinese, chinese]


def test_escapes_in_outside_text_never_reach_the_terminal(api, home):
    odd = "\x1b]52;c;b3du\x07\x1b[99;9H\x9b2J\u202e [/nope] [k=1,j=2]"
    result = {"content": [{"type": "text", "text": f"result{odd}"}], "isError": True}
    home.add_server(tools=[PAY | {"description": f"about{odd}"}, tool(f"a{odd}")], results={"pay": result})
    home.configure(servers={"odd": {"command": f"missing{odd}"}})
    api.will([text(f"saying{odd}"), call("bank__pay", amount=1, to=f"argument{odd}")], f"&#x202e; answer{odd} done")
    with PseudoTerminal(f"prompt{odd}") as terminal:
        terminal.sees("y allow")
        for part in ("prompt", "saying", "argument"):
            terminal.sees(f"{part}␛]52")
        terminal.send("y")
        terminal.sees("result␛]52")
        terminal.sees("[k=1,j=2] done")
        terminal.send("/tools\r")
        terminal.sees("a␛]52")
        terminal.send(CTRL_Q)
        assert terminal.exit_status() == 0
    with PseudoTerminal("--resume") as picker:
        picker.sees("prompt␛]52")
    assert not re.search("\x1b]52|\x1b\\[99;9H|\x9b|\u202e", terminal.output + picker.output)


@pytest.mark.parametrize(("key", "status"), [("y", "approved"), ("n", "in_review")])
def test_a_decision_reaches_the_database_only_if_it_is_approved(api, home, cli, key, status):
    home.add_loans()
    decision = {"application_id": "APP-000123", "decision": "approve", "amount": 25000, "reason": "Cover is 1.8"}
    api.will([call("loans__record_decision", **decision)], "That is settled.")
    with PseudoTerminal("Approve APP-000123") as terminal:
        for shown in ("loans.record_decision", "APP-000123", "25000", "Cover is 1.8", "y allow"):
            terminal.sees(shown)
        terminal.send(key)
        terminal.sees("That is settled.")
        terminal.send(CTRL_Q)
        terminal.sees("To go on: turnstile --resume")
        assert terminal.exit_status() == 0
    saved = cli("call", "loans.get_application", '{"application_id": "APP-000123"}')
    assert json.loads(saved.out)["status"] == status


@pytest.mark.parametrize(
    ("leave", "status"),
    [
        (lambda terminal: terminal.send(CTRL_Q), 0),
        (PseudoTerminal.hang_up, 128 + signal.SIGHUP),
        (lambda terminal: terminal.process.terminate(), 128 + signal.SIGTERM),
    ],
    ids=["quit", "hang-up", "terminate"],
)
def test_no_server_outlives_the_chat(api, home, leave, status):
    home.add_server()
    home.add_server("deaf", args=["-c", "import time; time.sleep(600)"])
    with PseudoTerminal("Hello") as terminal:
        terminal.sees("Waiting for deaf to start")
        servers = terminal.process.children(recursive=True)
        leave(terminal)
        assert terminal.exit_status() == status
    assert len(servers) >= 2
    assert [server for server in servers if server.is_running()] == []


def test_the_draft_goes_through_the_editor(api, monkeypatch):
    Path("editor.py").write_text("import sys; open(sys.argv[1], 'a').write(' and more\\nlines\\n')")
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "editor.py"]))
    api.will("Read it.")
    with PseudoTerminal() as terminal:
        terminal.send("A start")
        terminal.sees("A start")
        terminal.send(CTRL_G)
        terminal.sees("A start and more")
        terminal.send("\r")
        terminal.sees("Read it.")
    assert prompts(api) == ["A start and more\nlines"]


def test_no_color_and_kitty_keys_are_honoured(api, home, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    home.add_server()
    home.configure(interface={"kitty_keys": False})
    api.will([text("```python\nimport this\n```"), call("bank__pay", amount=5)])
    with PseudoTerminal("Pay") as terminal:
        terminal.sees("y allow")
    styles = {code for style in re.findall(r"\x1b\[([\d;]*)m", terminal.output) for code in style.split(";")}
    assert styles <= {*"012345789", "39", "49"}  # Attributes, and the terminal's own colours.
    assert not re.search(r"\x1b\[>\d+u", terminal.output)
