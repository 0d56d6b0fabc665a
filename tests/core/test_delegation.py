import asyncio

import pytest

from tests.fakes.api import THINKING, Reply, call, text
from tests.fakes.world import LOOKUP, ask, tool
from turnstile.core.events import CallFinished, CallStarted

pytestmark = pytest.mark.usefixtures("bank")


def with_subagents(api, make_call):
    """Each subagent makes one call and reports the start of its result. Returns their requests."""
    seen = []

    def script(body):
        if "subagent" not in body["system"][0]["text"]:
            return api.next_reply(body)
        seen.append(body)
        last = body["messages"][-1]["content"][0]
        if last["type"] == "text":
            return Reply([THINKING, make_call(last["text"])], "tool_use")
        return Reply([text("Report: " + last["content"][0]["text"][:14])])

    api.script = script
    return seen


async def test_subagents_run_together_with_fresh_contexts_and_return_only_their_reports(api, start, home, person):
    home.configure(subagent={"model": "claude-sonnet-5-6", "effort": "low"})
    seen = with_subagents(api, lambda task: call("bank__lookup", key=int(task), size=5000, meet=2))
    api.will(tasks := [call("delegate", task="1"), call("delegate", task="2")], "Done")
    end = await ask(await start(), "The main prompt")
    assert [result["text"] for result in api.results()] == ["Report: row 0 of key 1", "Report: row 0 of key 2"]
    assert {(body["model"], body["output_config"]["effort"]) for body in seen} == {("claude-sonnet-5-6", "low")}
    assert {tool["name"] for tool in seen[0]["tools"] if "type" not in tool} == {"bank__lookup", "read_result"}
    assert "The main prompt" not in str(seen) and end.turns == 6
    assert {event.parent for event in person.saw(CallFinished)} == {None, *(task["id"] for task in tasks)}


@pytest.mark.parametrize("name", ["bank__pay", "delegate", "bank__lookup"])
async def test_a_subagent_cannot_write_delegate_or_pass_a_deny_rule(api, start, home, person, name):
    with_subagents(api, lambda _: call(name, amount=1))
    api.will([call("delegate", task="Try")], "Done")
    await ask(await start("--permission-mode", "allow-all", "--deny", "bank.lookup"))
    assert home.calls() == [] and len(person.saw(CallStarted)) == 1


async def test_a_subagents_call_waits_for_a_later_run_like_any_other(api, start, home, person):
    home.add_server(tools=[LOOKUP, tool("fetch", annotations={"readOnlyHint": True})])
    seen = with_subagents(api, lambda _: call("bank__fetch"))
    person.answers = [None]
    api.will([call("delegate", task="Fetch")], "Done")
    assert (await ask(host := await start())).status == "waiting"
    assert [call.proposal.tool for call in host.store.waiting()[host.session.id]] == ["fetch"]
    assert person.asked[0].proposer == "subagent" and home.calls() == []

    assert (await (await start("--resume", host.session.id)).session.run()).text == "Done"
    assert (len(seen), home.calls()) == (2, [("fetch", {})])
    assert api.results()[0]["text"].startswith("Report: row 0")


async def test_a_subagents_spend_counts_against_the_same_limits_and_its_work_is_kept(api, start, home):
    with_subagents(api, lambda _: call("bank__lookup"))
    api.will([call("delegate", task="Read")], "Done")
    host = await start("--max-turns", "1")
    end = await ask(host)
    assert (end.limit, len(api.bodies)) == ("turns", 2)
    assert (await host.session.run()).text == "Done"
    assert len(home.calls()) == 1 and api.results()[0]["text"].startswith("Report: row 0")


async def test_interrupting_stops_a_subagent(api, start, person):
    with_subagents(api, lambda _: call("bank__lookup", hang=True))
    api.will([call("delegate", task="Read")], "Fine")
    run = asyncio.create_task(ask(host := await start()))
    await person.until(CallStarted, 2)
    host.session.interrupt()
    assert (await run).status == "interrupted" and len(person.saw(CallFinished)) == 2
    assert (await ask(host)).text == "Fine"
