"""The real program in a pseudo-terminal, with the real pause."""

import json
import time

from tests.fakes.api import call
from tests.ui.pseudo_terminal import PseudoTerminal

ARMED, WAITING = "deny with reason", "waiting for a pause"


def test_keys_typed_ahead_or_pasted_never_answer_a_card(api, bank):
    api.will([call("bank__pay", amount=5, to="\x1b]52;c;aGk=\x07")], "Paid.", "Noted.")
    with PseudoTerminal() as terminal:
        terminal.sees("2 tools")
        terminal.send("Pay\r")
        draft, rounds = "", 0
        while rounds < 50:
            terminal.send("yanery")
            draft += "yanery"
            time.sleep(0.05)  # The pace of typing, which goes on for longer than the pause.
            terminal.read(0)
            rounds += WAITING in terminal.output

        terminal.sees(ARMED)
        terminal.paste("y")
        terminal.sees(WAITING)
        terminal.sees(ARMED)
        terminal.send(unbracketed := "yes, pasted with no brackets")
        terminal.sees(WAITING)
        terminal.sees(ARMED)
        assert (bank.calls(), len(api.bodies)) == ([], 1)

        terminal.send("y")
        terminal.sees("Paid.")
        terminal.send("\r")
        terminal.sees("Noted.")

    assert len(bank.calls()) == 1
    assert f'"{draft}y{unbracketed}"' in json.dumps(api.bodies[-1]["messages"][-1])
    assert "\x1b]0;(1) Approve?" in terminal.output
    assert terminal.output.count("\x07") - terminal.output.count("\x1b]") == 1, (
        "one bell, beside those that end escapes"
    )
    assert "\x1b]52" not in terminal.output
