"""The real program in a pseudo-terminal, with the real pause."""

import json
import os
import select
import subprocess

import pytest

from tests.fakes.api import call
from tests.fakes.world import TURNSTILE

pty = pytest.importorskip("pty")
ARMED = "deny with reason"


class Terminal:
    def __init__(self):
        self.line, child = pty.openpty()
        environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
        self.process = subprocess.Popen([TURNSTILE], stdin=child, stdout=child, stderr=child, env=environment)
        os.close(child)
        self.output = b""

    def type(self, keys):
        os.write(self.line, keys.encode())

    def shows(self, text):
        while select.select([self.line], [], [], 0.02)[0]:
            self.output += os.read(self.line, 65536)
            if text.encode() in self.output:
                break
        return text.encode() in self.output

    def wait_for(self, text):
        self.output = b""
        while not self.shows(text):
            pass


@pytest.fixture
def terminal(api, bank):
    terminal = Terminal()
    yield terminal
    terminal.process.terminate()
    terminal.process.wait()
    os.close(terminal.line)


def test_keys_typed_ahead_or_pasted_never_answer_a_card(terminal, api, bank):
    api.will([call("bank__pay", amount=5, to="\x1b]52;c;aGk=\x07")], "Paid.", "Noted.")
    terminal.wait_for("2 tools")
    terminal.type("Pay\r")
    draft, rounds = "", 0
    while rounds < 10:
        terminal.type("yanery")
        draft += "yanery"
        rounds += terminal.shows("waiting for a pause")
    assert terminal.shows("\x1b]0;(1) Approve?")
    assert terminal.output.count(b"\x07") > terminal.output.count(b"\x1b]"), "the bell, beside what ends a title"
    assert b"\x1b]52" not in terminal.output

    for keys, text in [("\x1b[200~y\x1b[201~", "y"), ("yes, pasted with no brackets",) * 2]:
        terminal.wait_for(ARMED)
        terminal.type(keys)
        draft += text
        terminal.wait_for("waiting for a pause")
    terminal.wait_for(ARMED)
    assert (bank.calls(), len(api.bodies)) == ([], 1)

    terminal.type("y")
    terminal.wait_for("Paid.")
    terminal.type("\r")
    terminal.wait_for("Noted.")
    assert len(bank.calls()) == 1
    assert f'"{draft}"' in json.dumps(api.bodies[-1]["messages"][-1])
