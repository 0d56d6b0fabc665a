import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.api import Reply, call, frame, text
from tests.fakes.world import ask
from turnstile.base.wire import text_of
from turnstile.claude.failures import ApiFailure
from turnstile.claude.stream import Assembly


async def test_a_cited_answer_keeps_its_spaces_and_paragraph_breaks(api, start):
    source = {"citations": [{"type": "web_search_result_location", "url": "https://example.com"}]}
    content = [text("It is 63°F.") | source, text(" "), text("Winds are low.") | source, text("\n\n"), text("Enjoy.")]
    api.will(Reply([text(""), *content]), "Noted")
    host = await start()
    assert (await ask(host)).text == "It is 63°F. Winds are low.\n\nEnjoy."
    await ask(host)
    assert api.bodies[1]["messages"][1]["content"] == content


START = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 10, "output_tokens": 1}}}
STOP = {"type": "message_stop"}
WHOLE = {"type": "message", "content": [text("Hello")], "stop_reason": "end_turn", "usage": {"input_tokens": 10}}
AS_JSON = {"content-type": "application/json"}


def begin(block, index=0):
    return {"type": "content_block_start", "index": index, "content_block": block}


def say(words, index=0):
    return {"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": words}}


def give(arguments, index=0):
    delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    return {"type": "content_block_delta", "index": index, "delta": delta}


def finish(index=0):
    return {"type": "content_block_stop", "index": index}


def because(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"input_tokens": 0, "output_tokens": 5}}


def stream(*events, **options):
    return Reply(raw="".join(map(frame, events)), **options)


HELLO = (START, begin(text("")), say("Hel"), say("lo"), finish(), because("end_turn"))
FIRST, SECOND = call("bank__lookup"), call("bank__lookup")
HELLO_IN_OTHER_FORMS = {
    "no message_stop": stream(*HELLO),
    "a dropped line for message_stop": stream(*HELLO, cut="drop"),
    "silence for message_stop": stream(*HELLO, cut="hang"),
    "open after message_stop": stream(*HELLO, STOP, cut="hang"),
    "rubbish after message_stop": Reply(raw=stream(*HELLO, STOP, say("x")).raw + "data: {\n\n"),
    "no block start": stream(START, say("Hel"), say("lo"), because("end_turn"), STOP),
    "text in a thinking block": stream(START, begin({"type": "thinking"}), say("Hello"), because("end_turn"), STOP),
    "an index used twice": stream(START, begin(text("Hel")), begin(text("lo")), because("end_turn"), STOP),
    "text after the stop reason": stream(START, START, say("Hel"), because("end_turn"), say("lo"), STOP),
    "no names": Reply(raw="".join(f"data: {json.dumps(event)}\n\n" for event in HELLO) + "data: [DONE]\n\n"),
    "called JSON": stream(*HELLO, STOP, headers=AS_JSON),
    "one message": Reply(raw=json.dumps(WHOLE), headers=AS_JSON),
}
BROKEN = {
    "no stop reason": stream(*HELLO[:-1], STOP),
    "belongs to no call": stream(START, give({}), because("tool_use"), STOP),
    "unclear whose input": stream(START, begin(FIRST), begin(SECOND), give({}), give({}), because("tool_use"), STOP),
    "a call has no name": stream(START, begin({"type": "tool_use", "id": "a"}), because("tool_use"), STOP),
    "a second message": stream(*HELLO[:3], *HELLO, STOP),
    "malformed": stream(START, {"type": "content_block_delta", "delta": None}),
    "it sent '{broken'": Reply(raw="data: {broken\n\n"),
    "holds no events": Reply(raw=json.dumps(WHOLE)),
    "OpenAI": Reply(raw='data: {"choices": []}\n\n'),
    "Sign in to the Wi-Fi": Reply(raw="<html><h1>Sign in to the Wi-Fi</h1>", headers={"content-type": "text/html"}),
}


@pytest.mark.parametrize("form", HELLO_IN_OTHER_FORMS)
async def test_a_bent_stream_with_a_clear_meaning_is_taken_whole_and_paid_once(api, start, monkeypatch, form):
    monkeypatch.setattr("turnstile.claude.stream.STOP_SECONDS", 0.3)
    api.will(HELLO_IN_OTHER_FORMS[form])
    end = await ask(await start())
    assert (end.status, end.text, end.usage["input_tokens"], len(api.bodies)) == ("answered", "Hello", 10, 1)


@pytest.mark.parametrize("cause", BROKEN)
async def test_a_stream_with_no_clear_meaning_fails_at_once_and_says_why(api, start, cause):
    api.will(BROKEN[cause])
    end = await ask(await start())
    assert (end.status, len(api.bodies)) == ("failed", 1) and cause in end.text


@pytest.mark.parametrize(
    "events",
    [
        (begin(FIRST), give({"key": 1}), finish(), begin(SECOND), give({"key": 2}), finish()),
        (begin(FIRST), begin(FIRST), give({"key": 1}), begin(SECOND), give({"key": 2})),
        (begin(FIRST | {"input": '{"key": 1}', "id": None}), begin(SECOND | {"input": {"key": 2}, "id": ""})),
    ],
)
async def test_every_call_runs_though_they_share_an_index_and_end_in_end_turn(api, start, bank, events):
    api.will(stream(START, *events, because("end_turn"), STOP), "Done")
    assert (await ask(await start())).text == "Done"
    assert sorted(arguments["key"] for _, arguments in bank.calls()) == [1, 2]


@pytest.mark.parametrize(("cut", "requests"), [("eof", 2), ("drop", 3)])
async def test_a_reply_that_keeps_breaking_off_is_not_paid_six_times(api, start, no_backoff, cut, requests):
    api.will(*[Reply([text("Hello")], cut=cut)] * 6)
    assert ((await ask(await start())).status, len(api.bodies)) == ("failed", requests)


async def test_a_dropped_line_is_not_retried_if_the_endpoint_says_so(api, start):
    api.will(Reply([text("Hello")], cut="drop", headers={"x-should-retry": "false"}))
    assert ((await ask(await start())).status, len(api.bodies)) == ("failed", 1)


INDEXES = st.sampled_from([0, 1, None])
ANY_EVENT = st.one_of(
    st.builds(begin, st.sampled_from([text(""), {"type": "thinking"}, FIRST, SECOND]), INDEXES),
    st.builds(say, st.text("ab ", max_size=3), INDEXES),
    st.builds(give, st.just({"key": 1}), INDEXES),
    st.builds(finish, INDEXES),
    st.sampled_from([START, because("end_turn"), {"type": "ping"}]),
)


@given(st.lists(ANY_EVENT, max_size=10))
async def test_events_in_any_order_lose_no_text_and_no_call_or_else_fail(events):
    async def arriving():
        for event in (START, *events, because("end_turn"), STOP):
            yield event

    assembly = Assembly(lambda _: None)
    try:
        await assembly.read(arriving())
    except ApiFailure as failure:
        assert failure.attempts == 1
        return
    said = "".join(event.get("delta", {}).get("text", "") for event in events)
    begun = {event.get("content_block", {}).get("id") for event in events} - {None}
    assert sorted(text_of(assembly.content(), "")) == sorted(said)
    assert {block["id"] for block in assembly.content() if block["type"] == "tool_use"} == begun
    assert assembly.stop_reason == ("tool_use" if begun else "end_turn")
