"""Secrets and placeholders through the whole program, with real servers and a real store."""

import json
import re

from tests.fakes.api import Reply, call, text
from tests.fakes.world import LOOKUP, PAY, tool

TOKEN = "ghp_" + "a1B2" * 9  # Joined here, so that no scanner takes this file for a leak.
ADA = {"name": "Ada Lovelace", "email": "ada@engine.example"}


def returning(value):
    return {"lookup": {"content": [{"type": "text", "text": json.dumps(value)}]}}


def test_a_result_loses_secrets_and_nothing_else(cli, api, home):
    file = {"key_column": "customer_id", "own": "correct-horse", "github": TOKEN}
    home.add_server(results=returning(file), env={"PARTITION_KEY": "customer_id", "DB_PASSWORD": "correct-horse"})
    api.will([call("bank__lookup")], "Done")
    assert cli("-p", "Read it").status == 0
    sent = json.loads(api.results()[0]["content"][0]["text"])
    assert sent == {"key_column": "customer_id", "own": "[secret]", "github": "[secret]"}
    assert not any(TOKEN.encode() in path.read_bytes() for path in home.path.glob("*.db*"))


def test_placeholders_hold_through_a_pause_a_fork_and_the_exports(cli, api, home):
    home.add_server(results=returning(ADA), hide_from_model=True)
    home.add_server("mail", (LOOKUP, PAY, tool("send", properties={"to": {"type": "string"}})))
    answer = Reply([text("Wrote to [NAME_1].")], delta_chars=3)
    api.will([call("bank__lookup")], [call("mail__send", to="[EMAIL_1]")], answer, answer)

    paused = json.loads(cli("-p", "Write to her", "--allow", "mail.send", "--output-format", "json").out)
    assert "hidden value from bank would go to mail" in cli("pending").out
    assert "Wrote to Ada Lovelace." in cli("approve", paused["approve_id"]).out
    assert home.calls("mail") == [("send", {"to": ADA["email"]})]

    home.add_server(results=returning(ADA))
    fork = cli("-p", "Is Ada Lovelace done?", "--resume", paused["session_id"], "--fork-session")
    assert fork.out.strip() == "Wrote to Ada Lovelace."
    assert api.bodies[-1]["messages"][-1]["content"][0]["text"] == "Is [NAME_1] done?"
    masked = [cli("sessions", "export", paused["session_id"], "--format", form).out for form in ("trace", "decisions")]
    assert not re.findall("Lovelace|engine", json.dumps([api.bodies, masked]))


def test_structured_output_has_real_values_and_stays_json(cli, api, home):
    home.add_server(results=returning(ADA | {"address": 'The "Old" Mill\nLondon'}))
    api.will([call("bank__lookup")], '{"to": "[ADDRESS_1]"}')
    options = ("--hide-from-model", "--json-schema", '{"type": "object"}', "--output-format", "json")
    assert json.loads(cli("-p", "Where?", *options).out)["structured_output"] == {"to": 'The "Old" Mill\nLondon'}


def test_large_piped_input_is_hidden_in_its_preview_and_its_pages(cli, api):
    rows = "".join(f"{n},Ada Lovelace{'abcdefg'[n % 7]},+44 20 7946 {n:04}\n" for n in range(6000))

    def page(body):
        id = re.search(r'id "(\w+)', body["messages"][0]["content"][0]["text"])[1]
        first = len(body["messages"]) == 1
        return Reply([call("read_result", id=id, offset=50_003)], "tool_use") if first else Reply([text("Done")])

    api.script = page
    assert cli("-p", "Count them", "--hide-from-model", stdin=f"id,name,phone\n{rows}".encode()).status == 0
    assert "[PHONE_" in api.results()[0]["text"]
    assert not re.findall("Ada|ovelace|7946", json.dumps([body["messages"] for body in api.bodies]))
