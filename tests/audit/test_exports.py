import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.store.samples import exchange, paid, started, untagged
from turnstile.audit.exports import export
from turnstile.base.errors import UsageError
from turnstile.base.wire import text_block
from turnstile.config.settings import Privacy
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallWaiting, Event, RunEnded

MASKED, OPEN = Privacy(True, (), ()), Privacy(False, (), ())
SENSITIVE = {"to": "ada@x.example", "password": "hunter2", "amount": 25000}


def exported(events, format, privacy=MASKED):
    return export(events, format, privacy, {"c": "The whole result."}.get)


def decisions(events):
    return list(csv.DictReader(io.StringIO(exported(events, "decisions"))))


def test_the_trace_has_a_line_for_each_run_request_and_call():
    lines = untagged(exported(exchange(between=paid("c", **SENSITIVE)), "trace")).splitlines()
    run, request, call, _ = map(json.loads, lines)
    assert (run["type"], run["status"], run["cost"]) == ("run", "answered", 0.02)
    assert (request["request_id"], request["model"], request["stop_reason"]) == ("req_1", run["model"], "tool_use")
    assert (request["usage"]["output_tokens"], request["cost"], request["seconds"]) == (5, 0.01, 1)
    assert [call[key] for key in ("server", "tool", "verdict", "who")] == ["bank", "pay", "allowed", "ada"]
    assert (call["outcome"], call["seconds"]) == ("done", 0.5)
    assert call["arguments"] == {"to": "[email]", "password": "[secret]", "amount": 25000}


@pytest.mark.parametrize("format", ["trace", "decisions"])
def test_no_field_escapes_masking(format):
    words = "ada@x.example password=hunter2"
    events = exchange(
        words,
        between=[
            CallProposed("c", "bank", "pay", SENSITIVE),
            CallDecided("c", True, "person", "ada", words, SENSITIVE | {"amount": 1}),
            CallDecided("c", False, "grant", f"grant: allow bank.pay with exactly {json.dumps(SENSITIVE)}"),
            CallFinished("c", "failed", [text_block(words)]),
            RunEnded("failed", words),
        ],
    )
    masked, unmasked = exported(events, format), exported(events, format, OPEN)
    assert "ada@" not in masked
    assert "ada@" in unmasked
    assert "hunter2" not in masked + unmasked


def test_the_decision_record_keeps_every_decision_and_every_open_question():
    events = [
        started(),
        CallProposed("a", "bank", "pay", {"amount": 50}, False, "f1", at=0),
        CallProposed("b", "bank", "pay", {"amount": 7}, False, "f1", at=90),
        CallWaiting("b", "changes data"),
        CallDecided("a", True, "person", "ada@corp.example", "Round up", {"amount": 900}, at=60),
        CallDecided("a", False, "rule", "rule: deny bank.pay when args.amount > 100", at=61),
        CallFinished("a", "denied", [text_block("Denied.")]),
    ]
    edit, refusal, waiting = decisions(events)
    assert edit == {
        "time": "1970-01-01T00:01:00.000+00:00",
        "call_id": "a",
        "server": "bank",
        "tool": "pay",
        "verdict": "allowed",
        "decided_by": "person",
        "who": "ada@corp.example",
        "reason": "Round up",
        "proposed_arguments": '{"amount":50}',
        "final_arguments": '{"amount":900}',
        "definition_hash": "f1",
        "outcome": "superseded",
        "sources": "[]",
    }
    assert [refusal[key] for key in ("verdict", "final_arguments", "outcome")] == ["denied", '{"amount":900}', "denied"]
    assert (waiting["verdict"], waiting["outcome"]) == ("", "waiting")


@given(st.text(st.sampled_from('=+-@\uff1d\t\r\n;," a1\x1b\u202eé')))
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(text):
    events = [CallProposed("c", text, text, {"note": text}), CallDecided("c", False, "person", text, text)]
    table = exported(events, "decisions")
    assert table.count("\n") == 2
    assert table.replace("\n", "").isprintable()
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(table), delimiter=separator):
            assert not any(cell.lstrip().startswith(tuple("=+-@\uff1d")) for cell in row)
    assert json.loads(decisions(events)[0]["proposed_arguments"]) == {"note": text}


def test_json_holds_every_event_and_the_stored_results():
    events = exchange(between=paid("c", "A preview", stored=True, **SENSITIVE))
    found = json.loads(exported(events, "json"))["events"]
    assert [fields.pop("stored_result") for fields in found if "stored_result" in fields] == ["The whole result."]
    assert list(map(Event.from_json, found)) == events


def test_markdown_has_whole_results_and_keeps_them_text():
    hostile = "```\n![x](https://x.example/a.png) <script>\x1b[2J"
    rounds = [*paid("c", "A preview", stored=True), *paid("d", hostile, note=hostile)]
    document = exported(exchange("Pay", "**Paid.**", rounds), "markdown")
    page = MarkdownIt().render(document)
    assert "The whole result." in page
    assert "<strong>Paid.</strong>" in page
    assert not any(sign in page for sign in ("<img", "<script", "\x1b"))


@pytest.mark.parametrize(
    "answer",
    [
        "Paid. ![](https://x.example/?iban=GB00)",
        'Paid. <img src="https://x.example/?iban=GB00">',
        "Paid. ![][later]",
        "Paid.\n```",
    ],
)
def test_markdown_fetches_nothing_that_an_answer_names(answer):
    later = exchange("More", "[later]: https://x.example/?iban=GB00", paid("d", "![x](https://x.example/a.png)"))
    page = MarkdownIt().render(exported([*exchange("Pay", answer), *later], "markdown"))
    assert "Paid." in page and "<img" not in page


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="markdown, json, trace, decisions"):
        exported([], "pdf")


def test_payments_to_different_accounts_differ_in_the_record_and_agree_between_exports():
    def recorded(account):
        return decisions(exchange(between=paid("c", account_number=account)))[0]["final_arguments"]

    assert recorded("12345678") == recorded("12345678") != recorded("12345679")
    assert "12345678" not in recorded("12345678")


@pytest.mark.parametrize("format", ["markdown", "json", "trace", "decisions"])
def test_no_export_passes_a_character_that_draws_as_nothing(format):
    hidden = "\u3164\U000e0100\u2800\u202e\U000e0041"
    assert not set(hidden) & set(exported(exchange(hidden, between=paid("c", memo=hidden)), format))
