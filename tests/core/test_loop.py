import asyncio

import pytest

from tests.fakes.api import THINKING, Reply, call, text
from tests.fakes.world import ask
from turnstile.core.events import CallStarted, CallWaiting, PromptSent, ReplyReceived, TextStreamed
from turnstile.core.ports import Answer

pytestmark = pytest.mark.usefixtures("bank")


@pytest.mark.parametrize("reason", ["end_turn", "stop_sequence"])
async def test_an_answer_ends_the_run(api, start, reason):
    api.will(Reply([THINKING, text("Hello")], reason))
    end = await ask(await start())
    assert (end.status, end.text, end.turns) == ("answered", "Hello", 1)
    assert end.cost > 0


async def test_the_first_request_thinks_caches_and_forces_nothing(api, start):
    api.will("Hello")
    await ask(await start("--effort", "low"))
    body = api.bodies[0]
    assert body["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert body["output_config"] == {"effort": "low"}
    assert "tool_choice" not in body
    assert body["system"][-1]["cache_control"] and body["messages"][-1]["content"][-1]["cache_control"]


async def test_a_reply_goes_back_unchanged_with_its_thinking(api, start):
    use = call("bank__lookup", key=1)
    redacted = {"type": "redacted_thinking", "data": "opaque"}
    api.will([redacted, text("Looking."), use], "Done")
    await ask(await start())
    thinking, *rest = api.bodies[1]["messages"][1]["content"]
    assert thinking["thinking"] == THINKING["thinking"] and thinking["signature"]
    assert rest == [redacted, text("Looking."), use]


async def test_a_paused_turn_is_resent_with_no_user_turn(api, start):
    api.will(Reply([text("Searching")], "pause_turn"), "Found")
    assert (await ask(await start())).text == "Found"
    assert [message["role"] for message in api.bodies[1]["messages"]] == ["user", "assistant"]


async def test_a_refusal_shows_its_details_and_leaves_the_history(api, start, home):
    details = {"type": "refusal", "category": "cyber", "explanation": "Not this."}
    api.will(Reply([call("bank__lookup")], "refusal", stop_details=details), "Sure")
    host = await start()
    end = await ask(host, "Something bad")
    assert end.status == "refused" and "cyber" in end.text and "Not this." in end.text
    await ask(host, "Something good")
    assert "Something bad" not in str(api.bodies[1]) and home.calls() == []


async def test_a_fallback_model_takes_a_refused_request_visibly(api, start, home, person):
    home.configure(model={"fallback": "claude-sonnet-5-6"})
    api.will(Reply([], "refusal"), [call("bank__lookup")], "Here", "Again")
    host = await start()
    assert (await ask(host)).text == "Here"
    await ask(host)
    opus, sonnet = "claude-opus-5-5", "claude-sonnet-5-6"
    assert [body["model"] for body in api.bodies] == [opus, sonnet, sonnet, opus]
    assert f"Asking {sonnet} instead" in person.notices


async def test_a_cut_reply_is_tried_once_more_with_a_higher_cap(api, start, home):
    cut = Reply([call("bank__lookup", key=1)], "max_tokens")
    api.will(cut, "Short", cut, cut)
    host = await start()
    assert (await ask(host)).text == "Short"
    end = await ask(host)
    assert end.status == "failed" and "cut off" in end.text
    assert [body["max_tokens"] for body in api.bodies] == [32000, 64000] * 2
    assert home.calls() == []


@pytest.mark.parametrize("reason", ["model_context_window_exceeded", "schema_enforcement_failed", "something_new"])
async def test_other_endings_are_no_answer_and_run_no_call(api, start, home, reason):
    api.will(Reply([text("Partial"), call("bank__lookup")], reason), "Fine")
    host = await start()
    end = await ask(host)
    assert (end.status, end.stop_reason, home.calls()) == ("failed", reason, [])
    assert (await ask(host)).text == "Fine"


async def test_a_call_in_a_reply_that_is_only_paused_is_answered_but_not_run(api, start, home):
    api.will(Reply([call("bank__lookup")], "pause_turn"), "Fine", "Fine")
    host = await start()
    await ask(host)
    await ask(host)
    assert home.calls() == [] and api.results(1)[0]["is_error"]


@pytest.mark.parametrize("content", [[], [text(" \n")], [THINKING]])
async def test_an_empty_reply_is_asked_for_once_more_and_is_never_a_success(api, start, content):
    api.will([call("bank__lookup")], Reply(content), "Found", Reply(content), Reply(content), "Fine")
    host = await start()
    assert (await ask(host)).text == "Found" and "was empty" in str(api.bodies[2]["messages"][-1])
    assert (await ask(host)).status == "failed"
    assert (await ask(host)).text == "Fine"


async def test_call_ids_that_a_model_reuses_are_made_unique(api, start, home):
    use = {**call("bank__lookup"), "id": "call_0"}
    api.will([use, use], [use], "Done")
    assert (await ask(await start())).text == "Done"
    assert len(home.calls()) == 3


async def test_half_surrogates_are_replaced_everywhere(api, start, home):
    api.will([text("a\ud83d"), call("bank__pay", amount=1, to="b\ud83d")], "Done")
    assert (await ask(await start(), "c\udc00")).text == "Done"
    assert home.calls() == [("pay", {"amount": 1, "to": "b\ufffd"})]


@pytest.mark.parametrize(
    ("flag", "value", "limit"),
    [("--max-turns", "1", "turns"), ("--max-total-tokens", "10", "tokens"), ("--max-budget-usd", "0.00001", "usd")],
)
async def test_a_limit_stops_before_the_next_request_and_the_run_can_go_on(api, start, flag, value, limit):
    api.will([call("bank__lookup")], "Done")
    host = await start(flag, value)
    end = await ask(host)
    assert (end.status, end.limit, len(api.bodies)) == ("limit", limit, 1)
    assert (await host.session.run()).text == "Done"


async def test_the_time_limit_counts_work_but_not_waiting_for_the_person(api, start, person, monkeypatch):
    class Time:
        now = 0.0
        monotonic = staticmethod(lambda: Time.now)

    async def after_an_hour(_):
        Time.now += 3600
        return Answer(True)

    def slow_model(body):
        Time.now += 40
        return Reply([call("bank__pay", amount=Time.now)], "tool_use")

    monkeypatch.setattr("turnstile.base.clock.time", Time)
    api.script, person.answers = slow_model, [after_an_hour] * 3
    end = await ask(await start("--timeout", "100"))
    assert (end.limit, end.turns) == ("seconds", 3)


@pytest.mark.parametrize("keys", [[1], [1, 2]])
async def test_a_model_that_goes_in_circles_is_stopped(api, start, keys):
    api.script = lambda _: Reply([call("bank__lookup", key=keys[len(api.bodies) % len(keys)], size=90_000)], "tool_use")
    end = await ask(await start())
    assert end.limit == "repeats" and end.turns <= 4 * len(keys)


async def test_a_prompt_typed_during_a_run_arrives_with_the_next_turn(api, start, person):
    host = await start()

    async def type_meanwhile(_):
        host.session.queue.append(PromptSent("Also this"))
        return Answer(True)

    person.answers = [type_meanwhile]
    api.will([call("bank__pay", amount=1)], "Done")
    await ask(host)
    assert [block.get("text") for block in api.bodies[1]["messages"][-1]["content"]] == [None, "Also this"]


async def interrupted(host, person, when):
    run = asyncio.create_task(ask(host))
    await person.until(when)
    host.session.interrupt()
    assert (await run).status == "interrupted"


async def test_interrupting_a_stream_accounts_for_it_and_keeps_none_of_it(api, start, person):
    api.will(Reply([text("Half an answer")], cut="hang"), "Fine")
    await interrupted(host := await start(), person, TextStreamed)
    assert person.saw(ReplyReceived)[0].cost > 0
    assert (await ask(host)).text == "Fine"
    assert "Half" not in str(api.bodies[1])


async def test_interrupting_a_write_reports_its_outcome_as_unknown(api, start, person):
    api.will([call("bank__pay", amount=1, hang=True), call("bank__lookup")], "Fine")
    await interrupted(host := await start(), person, CallStarted)
    assert (await ask(host)).text == "Fine"
    assert [result["text"].partition(":")[0] for result in api.results()] == ["Outcome unknown", "Not started"]


async def test_interrupting_an_approval_sends_nothing(api, start, person, home):
    person.answers = [lambda _: asyncio.Future()]
    api.will([call("bank__pay", amount=1)], "Fine")
    await interrupted(host := await start(), person, CallWaiting)
    assert (await ask(host)).text == "Fine"
    assert home.calls() == [] and api.results()[0]["text"].startswith("Not started")
