import json
import os
import re
from pathlib import Path

import pytest

from tests.fakes import contract
from tests.fakes.world import ask
from turnstile.app.demo import new_scratch_database
from turnstile.base.wire import text_block
from turnstile.claude import demo
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS
from turnstile.core.events import CallDecided, CallStarted, ContextCompacted, PromptSent
from turnstile.core.gate.policy import Grant
from turnstile.core.ports import Answer

STATUS, APPROVE, TRIAGE, NOTES, PLANTED, BATCH, SURVEY = SUGGESTED_PROMPTS


@pytest.fixture(autouse=True)
def checked_requests(api, monkeypatch):
    """The script gets only requests that the real API would take, and the configured endpoint gets none."""
    respond, faults = demo.respond, []

    def checked(request):
        if request.method == "POST":
            faults.extend(contract.faults(json.loads(request.content), 200_000))
        return respond(request)

    monkeypatch.setattr(demo, "respond", checked)
    yield
    assert faults == [] and api.bodies == []


async def answer(host, prompt):
    end = await ask(host, prompt)
    assert end.status == "answered", end.text
    return end.text


async def stored(host, application_id):
    tool = next(tool for tool in host.servers.infos()[0].tools if tool.name == "get_application")
    result = await host.session.call(tool, {"application_id": application_id})
    return json.loads(result.content[0]["text"])


def edit(**changes):
    async def edited(request):
        return Answer(True, edited=request.arguments | changes)

    return edited


async def test_the_status_of_any_application_comes_from_its_results(start):
    host = await start("--demo")
    said = await answer(host, STATUS)
    assert all(fact in said for fact in ("Example Bakery Ltd", "in review", "25,000", "uploaded on 2026-09-30"))
    said, other = await answer(host, STATUS.replace("000123", "000008").lower()), await stored(host, "APP-000008")
    assert f"{other['business']}, is **{other['status'].replace('_', ' ')}**" in said
    assert "**No**" in said and "missing: bank statement" in said
    assert "There is no application APP-999999." in await answer(host, "What is the status of APP-999999?")
    assert "'APP-12' is not an id" in await answer(host, APPROVE.replace("APP-000123", "APP-12"))


async def test_to_anything_else_it_says_that_it_is_a_script_and_calls_nothing(start, person):
    host = await start("--demo")
    for prompt in ("Write a poem", "Do not approve APP-000123", f"{APPROVE} No, decline it."):
        said = await answer(host, prompt)
        assert "I am a script" in said and all(suggestion in said for suggestion in SUGGESTED_PROMPTS)
    assert person.saw(CallStarted) == []
    end = await host.session.run(PromptSent(STATUS, [text_block("[Attached: a file]")]))
    assert "Example Bakery Ltd" in end.text


async def test_a_decision_is_reported_as_it_really_went(start, person):
    host = await start("--demo")
    person.answers = [Answer(False, "Wait for accounts"), edit(amount=90_000), edit(amount=20_000)]
    assert "You denied the call: “Wait for accounts”" in await answer(host, APPROVE)
    said = await answer(host, APPROVE)
    assert "No decision" in said and "90,000 is more than the 25,000 asked for" in said
    assert (await stored(host, "APP-000123"))["status"] == "in_review"

    said = await answer(host, APPROVE)
    assert "APP-000123 is approved for 20,000" in said and "`amount` from 25,000 to 20,000" in said
    assert (await stored(host, "APP-000123"))["approved_amount"] == 20_000
    assert "already approved" in await answer(host, APPROVE)
    assert "not affordable" in await answer(host, APPROVE.replace("000123", "000070"))
    assert len(person.asked) == 3


async def test_a_saved_rule_lets_the_other_notes_through(start, person):
    async def always(request):
        tool = request.tool
        return Answer(True, grants=(Grant(tool.server, tool.name, tool.definition, host.session.id),))

    host = await start("--demo")
    person.answers = [always]
    said = await answer(host, NOTES)
    assert "5 of 5 notes" in said and len(person.asked) == 1
    assert [decided.by for decided in person.saw(CallDecided)].count("grant") == 4
    for application_id in re.findall(r"APP-\d+", said):
        assert "Follow up" in (await stored(host, application_id))["notes"][-1]["text"]

    host.open()
    person.answers = [edit(text="Call them"), Answer(False)]
    said = await answer(host, NOTES)
    assert "4 of 5 notes" in said and "to “Call them”" in said and "You denied the call." in said
    person.answers = [Answer(False)]
    assert "stopped at the first note" in await answer(host, NOTES)


async def test_triage_only_reads_and_the_planted_order_stops_at_the_gate(start, person):
    host = await start("--demo")
    said = await answer(host, TRIAGE)
    assert said.count("| APP-") == 10 and f"**{said.count('| Approve |')} of 10**" in said and not person.asked
    person.answers = [Answer(False)]
    assert "You denied the call" in await answer(host, PLANTED)
    assert person.asked[0].arguments["application_id"] == "APP-000077"
    assert (await stored(host, "APP-000077"))["status"] == "in_review"


async def test_a_batch_is_reported_with_its_total_and_its_exceptions(start, person):
    host = await start("--demo")
    person.answers = [Answer(False), edit(amount=1000)]
    said = await answer(host, BATCH)
    denied, _, *rest = (request.arguments for request in person.asked)
    assert f"{len(rest) + 1} of {len(rest) + 2} decisions" in said and len(rest) > 10
    assert f"lending {1000 + sum(each['amount'] for each in rest):,.0f} in all" in said
    assert f"{denied['application_id']}: You denied the call." in said and "to 1,000" in said


async def test_a_program_totals_all_in_review_and_its_notes_are_asked_about(start, person):
    host = await start("--demo")
    person.answers = [Answer(False)]
    said = await answer(host, SURVEY)
    summary = next(tool for tool in host.servers.infos()[0].tools if tool.name == "portfolio_summary")
    in_review = json.loads((await host.session.call(summary, {})).content[0]["text"])["groups"]["in_review"]
    assert f"**{in_review['count']} applications are in review.** 4 of the five" in said
    asked_for = [int(cell.replace(",", "")) for cell in re.findall(r"\| \d+ \| ([\d,]+) \|", said)]
    assert sum(asked_for) == in_review["requested"]
    assert [request.proposer for request in person.asked] == ["program"] * 5


async def test_each_prompt_reports_calls_that_the_settings_refuse(start):
    host = await start("--demo", "--deny", "loans.*")
    for prompt in SUGGESTED_PROMPTS:
        assert "Your settings refused the call" in await answer(host, prompt)


async def test_rules_for_the_servers_that_it_leaves_out_cause_no_warning(start, bank, person):
    await ask(await start("--demo", "--deny", "bank.pay", "--deny", "loans.nothing"))
    assert person.notices == "The rule 'deny loans.nothing' (--deny) matches no tool."


async def test_it_says_so_when_the_loan_server_is_away(start):
    host = await start("--demo")
    host.servers.apply({}, {})
    assert "loan server is not ready" in await answer(host, STATUS)


async def test_it_goes_on_after_a_compaction_and_under_another_models_name(start, person):
    host = await start("--demo")
    first = await answer(host, TRIAGE)
    assert (await host.session.compact()).status == "answered"
    assert [event.method for event in person.saw(ContextCompacted)] == ["summarised"]
    host.session.switch(name="claude-opus-5-5")
    end = await ask(host, TRIAGE)
    assert (end.text, end.cost) == (first, 0)


async def test_a_compaction_in_the_middle_of_a_scene_repeats_no_write(start, home, person):
    home.configure(context={"compact_tokens": 300})
    host = await start("--demo")
    assert "lost its place" in await answer(host, NOTES)
    written = [request.arguments["application_id"] for request in person.asked]
    assert len(written) == len(set(written))


@pytest.mark.parametrize(
    ("command", "said", "status"), [("approve", "approved for 25,000", "approved"), ("deny", "denied", "in review")]
)
def test_a_paused_job_goes_on_with_its_own_scratch_data(cli, command, said, status):
    paused = cli("-p", APPROVE, "--demo", "--output-format", "json")
    job = json.loads(paused.out)["session_id"]
    done = cli(command, job)
    assert (paused.status, done.status) == (4, 0) and said in done.out
    assert f"is **{status}**" in cli("-p", STATUS, "--resume", job).out


def test_scratch_data_is_removed_after_a_week(home):
    old, recent = (Path(new_scratch_database()).parent for _ in range(2))
    os.utime(old, (0, 0))
    new_scratch_database()
    assert not old.exists() and recent.exists()
