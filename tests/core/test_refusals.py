"""No result makes a conversation unusable, and no failure of the API costs it its history."""

import json

import pytest

from tests.fakes.api import THINKING, Reply, call, text
from turnstile.core.events import CallFinished, ContextCompacted, HistoryRepaired
from turnstile.core.ports import Answer

REFUSALS = {"refusal": Reply([], "refusal"), "400": Reply(status=400, error="Blocked by a filter")}


def refuse_poison(memory, refusal):
    model = memory.model
    model.script = lambda body: refusal if "POISON" in json.dumps(body) else model.next_reply(body)


@pytest.mark.parametrize(("kind", "status"), [("refusal", "refused"), ("400", "answered")])
async def test_a_result_that_the_api_will_not_take_is_withheld(memory, kind, status):
    memory.servers.answers["pay"] = lambda _: "POISON"
    memory.person.answers = [Answer(True), Answer(False, "Too much")]
    refuse_poison(memory, REFUSALS[kind])
    memory.model.will([use := call("bank__pay", amount=1), call("bank__pay", amount=2)], "Done", "Done")
    assert (await memory.ask()).status == status
    assert (await memory.ask("Next")).status == "answered"
    paid, denied = memory.model.bodies[-1]["messages"][2]["content"][:2]
    assert "The call was made" in str(paid) and "is_error" not in paid and "Too much" in str(denied)
    assert "drew a refusal" in memory.person.notices and memory.journal.result(use["id"]) == "POISON"


@pytest.mark.parametrize(("kind", "first"), [("refusal", "refused"), ("400", "answered")])
async def test_a_result_that_the_api_took_at_first_is_withheld_too(memory, kind, first):
    memory.servers.answers["lookup"] = lambda _: "POISON"
    memory.model.will([call("bank__lookup")], Reply([THINKING, text("Done")]), "Done", "Done")
    await memory.ask()
    refuse_poison(memory, REFUSALS[kind])
    assert [(await memory.ask()).status for _ in range(2)] == [first, "answered"]


@pytest.mark.parametrize("kind", REFUSALS)
async def test_results_stay_when_the_prompts_are_what_is_refused(memory, kind):
    memory.model.will([call("bank__lookup")], "Done", "Done")
    refuse_poison(memory, REFUSALS[kind])
    statuses = [(await memory.ask(prompt)).status for prompt in ("Go", "POISON", "POISON again", "Fine")]
    assert statuses[0] == statuses[3] == "answered" != statuses[1]
    assert "lookup is done" in str(memory.model.bodies[-1]) and not memory.person.saw(HistoryRepaired)


@pytest.mark.parametrize("status", [400, 401, 429, 529])
@pytest.mark.parametrize("asked", [False, True])
async def test_an_outage_when_compaction_is_due_costs_no_history(memory, status, asked):
    memory.model.will("The code is 4711. " * 500, "More. " * 1000, "Short")
    for _ in range(3):
        await memory.ask()
    memory.model.script = lambda _: Reply(status=status, error="Out of order")
    due = {"context": {"compact_tokens": 3000}}
    end = await (memory.open().compact() if asked else memory.ask(**due))
    assert (end.status, "Out of order" in end.text, memory.person.saw(ContextCompacted)) == ("failed", True, [])

    memory.model.script = memory.model.next_reply
    memory.model.will("The code is 4711.", "Done")
    assert (await memory.ask(**due)).text == "Done"
    assert "4711" in str(memory.model.bodies[-2])
    assert [event.method for event in memory.person.saw(ContextCompacted)] == ["summarised"]


async def test_a_summary_that_a_result_spoils_is_asked_for_without_the_results(memory):
    memory.servers.answers["lookup"] = lambda _: "POISON " * 100
    memory.model.will([call("bank__lookup")], "Done", "A summary")
    await memory.ask()
    refuse_poison(memory, REFUSALS["refusal"])
    await memory.open().compact()
    assert memory.person.saw(ContextCompacted)[0].notes == "A summary"


@pytest.mark.parametrize(("bytes_per_token", "stored"), [(2.84, True), (4.38, False)])
async def test_the_size_of_a_result_is_judged_at_the_rate_that_the_model_counts_at(memory, bytes_per_token, stored):
    memory.model.bytes_per_token = bytes_per_token
    memory.servers.answers["lookup"] = lambda _: "x" * 36_000
    memory.model.will([call("bank__lookup")], "Done")
    await memory.ask()
    assert memory.person.saw(CallFinished)[0].stored is stored
    assert memory.open().conversation.count.bytes_per_token == pytest.approx(bytes_per_token, rel=0.15)


@pytest.mark.parametrize(("window", "bytes_per_token"), [(4096, 4), (8192, 2), (8192, 4), (16_384, 2), (16_384, 4)])
async def test_a_long_job_never_overflows_a_small_window(memory, window, bytes_per_token):
    model = memory.model
    model.window, model.bytes_per_token = window, bytes_per_token
    memory.servers.answers["lookup"] = lambda arguments: "row " * arguments["size"]
    rounds = [[call("bank__lookup", key=n, size=size) for size in (n * 40, 90, 20_000)] for n in range(1, 41)]

    def script(body):
        assert len(json.dumps(body, separators=(",", ":"))) / bytes_per_token < window
        if "being compacted" in str(body["messages"][-1]):
            return Reply([text("Notes. " * 400)])
        return Reply(rounds.pop(0), "tool_use") if rounds else Reply([text("Done")])

    model.script = script
    assert (await memory.ask("Check the ledger. " * 2000)).text == "Done"
    assert "Check the ledger" in str(model.bodies[-1]) and memory.person.saw(ContextCompacted)
