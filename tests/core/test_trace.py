from dataclasses import replace

import pytest

from tests.store.samples import paid, reply, started, use
from turnstile.base.wire import text_block
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    CallStarted,
    CallWaiting,
    PromptSent,
    RequestRetried,
    RunEnded,
)
from turnstile.core.trace import CallRecord, trace

PROPOSED = CallProposed("c", "bank", "pay", {"amount": 50}, False, "f1", at=102)
ASKED = [started(at=100), PromptSent("Pay", at=100), reply(use("c"), at=102), PROPOSED, CallWaiting("c", "", at=102)]
EDITED = CallDecided("c", True, "person", "ada", edited={"amount": 5}, waited=8, at=110)
SENT = CallStarted("c", False, at=111)
DONE = CallFinished("c", "done", [text_block("Paid.")], 2, at=113)


def test_a_run_is_split_into_model_time_waiting_and_tool_time():
    ending = [RequestRetried("Overloaded", 2, 6, 1), reply("Done.", at=115), RunEnded("answered", "Done.", at=115)]
    run, first, call, second = trace([*ASKED, EDITED, SENT, DONE, *ending])
    assert (run.prompt, run.status, run.seconds, run.requests, run.cost) == ("Pay", "answered", 15, 2, 0.02)
    assert (first.start, first.seconds, first.request_id, first.stop_reason) == (101, 1, "req_1", "tool_use")
    assert (first.retries, second.retries) == ([], ["Overloaded"])
    assert (call.start, call.waited, call.sent, call.seconds, call.end) == (102, 8, 111, 2, 113)
    assert (call.arguments, call.final_arguments) == ({"amount": 50}, {"amount": 5})
    assert (call.verdict, call.decision.who, call.outcome) == ("allowed", "ada", "done")


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        (ASKED[:-1], "not_started"),
        (ASKED, "waiting"),
        ([*ASKED, EDITED], "not_started"),
        ([*ASKED, CallDecided("c", False, "person", "ada")], "denied"),
        ([*ASKED, EDITED, SENT], "unknown"),
    ],
)
def test_a_call_that_never_finished_has_an_honest_outcome(events, outcome):
    run, _, call = trace(events)
    assert (run.status, call.outcome, call.finished) == ("unfinished", outcome, False)


def test_a_killed_run_does_not_last_until_it_is_resumed():
    settled = CallFinished("c", "unknown", [text_block("Outcome unknown.")], at=9000)
    killed, _, call, resumed = trace([*ASKED, EDITED, SENT, settled, started(at=9000)])
    assert (killed.seconds, call.end, call.error, resumed.run) == (11, 111, "Outcome unknown.", 2)


def test_a_call_answered_in_a_later_run_is_one_record_with_the_whole_wait():
    later = [started(at=700), *(replace(event, at=701) for event in (PROPOSED, ASKED[-1], EDITED, SENT, DONE))]
    first, _, call, _ = trace([*ASKED, RunEnded("waiting", at=102), *later])
    assert (first.seconds, call.run, call.waited, call.outcome) == (2, 1, 599, "done")


def test_an_edit_that_a_rule_refuses_keeps_both_decisions():
    call = trace([*ASKED, EDITED, CallDecided("c", False, "rule", "rule: deny")])[-1]
    assert [(d.by, d.allowed, d.final) for d in call.decisions] == [
        ("person", True, {"amount": 5}),
        ("rule", False, {"amount": 5}),
    ]


def test_a_subagents_work_names_its_parent_and_counts_toward_the_run():
    inner = [replace(event, parent="c") for event in (PromptSent("Task"), *paid("inner"), reply("x", cost=None))]
    run, *records = trace([*ASKED, EDITED, SENT, *inner, DONE])
    assert [record.parent for record in records] == [None, None, "c", "c", "c"]
    assert (run.prompt, run.requests, run.cost) == ("Pay", 3, None)


def test_the_persons_own_call_belongs_to_no_run():
    call = trace([started(at=1), PROPOSED, CallDecided("c", True, "direct", "ada"), SENT, DONE])[-1]
    assert isinstance(call, CallRecord)
    assert call.run is None
