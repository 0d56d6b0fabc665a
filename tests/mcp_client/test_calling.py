import asyncio
import json

import psutil
import pytest

from tests.mcp_client.rig import eventually, said
from turnstile.core.ports import Response
from turnstile.mcp_client import framing, records, server

FORM = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}
ANSWER = '{"jsonrpc": "2.0", "id": $ID, "result": {"content": [{"type": "text", "text": "TEXT"}]}}\n'
DEEP = '{"jsonrpc": "2.0", "result": {"structuredContent": ' + "[" * 1200 + '"core"' + "]" * 1200 + '}, "id": $ID}\n'


def visit(url):
    return {"mode": "url", "message": "Pay here", "url": url, "elicitationId": "1"}


async def test_a_flood_on_stderr_blocks_nothing_and_leaves_a_bounded_tail(rig, capfd):
    await rig.connect(rig.local())
    assert said(await rig.call("shout", line="x" * 100, times=20_000)) == "shouted"
    await rig.call("shout", line="y" * 1_000_000, times=1)
    await eventually(lambda: any(line.startswith("yyy") for line in rig.pool.log("s")))
    log = rig.pool.log("s")
    assert "warning db: disk is nearly full" in log
    assert len(log) <= records.LOG_LINES and max(map(len, log)) <= records.LOG_LINE_CHARACTERS
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("faults", [[], ["parent"]], ids=["alone", "its child holds the pipe"])
async def test_a_death_mid_call_is_an_unknown_outcome_and_the_call_is_not_resent(rig, faults):
    tools = (await rig.connect(rig.local(*faults))).tools
    result = await rig.call("die")
    assert result.outcome == "unknown"
    assert all(part in said(result) for part in ("status 7", "out of memory", "may have run"))
    assert (await rig.call("echo")).outcome == "done"
    assert [call["params"]["name"] for call in rig.received("tools/call")] == ["die", "echo"]
    assert rig.info().tools is tools


async def test_a_server_that_keeps_dying_is_given_up(rig, monkeypatch):
    monkeypatch.setattr(server, "BACKOFF_SECONDS", (0.01, 60))
    await rig.connect(rig.local())
    (rig.folder / "s.crash").touch()
    psutil.Process(rig.pids()[0]).kill()
    await rig.until(lambda: "DATABASE_URL" in rig.info().error)
    assert rig.info().state == "retrying" and rig.info().tools
    result = await rig.call("echo")
    assert result.outcome == "not_started" and "DATABASE_URL" in said(result)
    assert (rig.info().state, rig.info().tools) == ("failed", ())
    (rig.folder / "s.crash").unlink()
    rig.pool.restart("s")
    await rig.state("ready")


async def test_a_call_is_not_sent_to_a_tool_that_changed_while_reconnecting(rig):
    await rig.connect(rig.local("fickle"))
    approved = rig.tool("echo")
    await rig.call("die")
    assert (await rig.pool.call(approved, {}, print)).outcome == "not_started"
    assert len(rig.received("tools/call")) == 1


async def test_a_stalled_call_times_out_alone_while_progress_keeps_another_alive(rig):
    await rig.connect(rig.local(timeout=1))
    stalled, slow = await asyncio.gather(rig.call("stall"), rig.call("work", steps=15))
    assert (stalled.outcome, said(slow)) == ("unknown", "finished")
    assert "`timeout`" in said(stalled)
    assert (3, 15, "step 3") in rig.progress
    await eventually(lambda: len(rig.received("notifications/cancelled")) == 1)


async def test_progress_does_not_lift_the_hard_cap(rig):
    await rig.connect(rig.local(max_call_seconds=0.3))
    result = await rig.call("work", steps=1000)
    assert result.outcome == "unknown" and "max_call_seconds" in said(result)


async def test_cancelling_a_call_tells_the_server_and_leaves_it_usable(rig):
    await rig.connect(rig.local())
    call = asyncio.create_task(rig.call("stall"))
    await eventually(lambda: rig.progress)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await eventually(lambda: rig.received("notifications/cancelled"))
    assert (await rig.call("echo")).outcome == "done"
    assert len(rig.pids()) == 1


async def test_a_restart_ends_the_calls_under_way(rig):
    await rig.connect(rig.local())
    call = asyncio.create_task(rig.call("stall"))
    await eventually(lambda: rig.progress)
    rig.pool.restart("s")
    assert (await call).outcome == "unknown"


@pytest.mark.parametrize(
    ("result", "breach"),
    [
        ({"structuredContent": {"total": 3}}, None),
        ({"content": [{"type": "text", "text": '{"total": 3}'}]}, None),
        ({"structuredContent": {"sum": 3}}, "'total' is a required property"),
        ({"content": [{"type": "text", "text": "Paid 3"}]}, "no structured content"),
    ],
)
async def test_a_result_that_breaks_its_output_schema_is_kept_with_a_note(rig, result, breach):
    await rig.connect(rig.local("promises"))
    assert rig.tool("give").output_schema["required"] == ["total"]
    result = await rig.call("give", result=json.dumps(result))
    data, *notes = said(result).splitlines()
    assert result.outcome == "done" and "3" in data
    assert breach in notes[0] if breach else (notes, result.structured) == ([], {"total": 3})


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"structuredContent": {"sum": 3}}, '"sum"'),
        ({"content": [{"type": "hologram"}, {"type": "text", "text": "kept"}]}, "kept"),
        ({"content": [{"type": "resource_link", "uri": "file:///a.txt"}, {"type": "audio"}]}, "file:///a.txt"),
        ({"content": [{"type": "text", "text": "half \ud83d whole 😀 \\ud83d"}]}, "half � whole 😀 \\ud83d"),
        (None, ""),
    ],
)
async def test_a_result_of_any_shape_is_kept(rig, result, expected):
    await rig.connect(rig.local())
    result = await rig.call("give", result=json.dumps(result))
    assert result.outcome == "done" and expected in said(result)


@pytest.mark.parametrize(
    ("output", "outcome", "expected"),
    [
        ("Working..." + ANSWER, "done", "TEXT"),
        pytest.param(DEEP, "done", "core", id="deep"),
        ("\xef\xbb\xbf" + ANSWER.replace("\n", "\r\n"), "done", "TEXT"),
        (ANSWER.replace("TEXT", "caf\xe9\tau lait"), "done", "caf�\tau lait"),
        (ANSWER.replace('"result"', '"error": null, "result"'), "done", "TEXT"),
        ('{"jsonrpc": "2.0", "id": $ID, "error": "it broke"}\n', "unknown", "it broke"),
        ('{"jsonrpc": "2.0", "id": $ID, "result": 5}\n', "unknown", "could not be read"),
    ],
)
async def test_a_sloppy_answer_still_ends_its_call(rig, output, outcome, expected):
    await rig.connect(rig.local())
    result = await rig.call("emit", latin1=output)
    assert result.outcome == outcome and expected in said(result)


async def test_half_a_surrogate_pair_in_a_request_is_replaced(rig):
    await rig.connect(rig.local())
    assert json.loads(said(await rig.call("echo", text="half \ud83d"))) == {"text": "half �"}


async def test_an_error_from_the_server_is_a_failure(rig):
    await rig.connect(rig.local())
    result = await rig.call("refuse", error={"code": -32000, "message": "No such account", "data": {"id": 4}})
    assert result.outcome == "failed" and 'No such account {"id":4}' in said(result)


async def test_a_message_over_the_limit_is_refused_and_the_server_comes_back(rig, monkeypatch):
    monkeypatch.setattr(framing, "MAX_MESSAGE_BYTES", 2**20)
    await rig.connect(rig.local())
    result = await rig.call("large", size=2**21)
    assert result.outcome == "unknown" and "limit of 1 MiB" in said(result)
    assert len(said(await rig.call("large", size=2**19))) == 2**19


async def test_thinking_time_does_not_count_against_a_call(rig):
    async def think():
        await asyncio.sleep(1.2)
        return Response("accept", {"name": "Ada"})

    rig.answer = think
    await rig.connect(rig.local(timeout=1, max_call_seconds=1))
    result = await rig.call("ask", method="elicitation/create", params=FORM)
    assert json.loads(said(result)) == {"action": "accept", "content": {"name": "Ada"}}
    assert [(q.server, q.message, q.schema) for q in rig.questions] == [("s", *FORM.values())]


async def test_a_question_goes_away_with_its_cancelled_call(rig):
    unanswered = asyncio.get_running_loop().create_future()
    rig.answer = lambda: unanswered
    await rig.connect(rig.local())
    call = asyncio.create_task(rig.call("ask", method="elicitation/create", params=FORM))
    await eventually(lambda: rig.questions)
    call.cancel()
    await eventually(unanswered.cancelled)


async def test_only_web_addresses_are_put_to_the_person(rig):
    rig.answer = Response("accept")
    await rig.connect(rig.local())
    for url in ("file:///tmp/x", "javascript:alert(1)", "https://a.example\\@b.example", "https://pay.example/1"):
        result = await rig.call("ask", method="elicitation/create", params=visit(url))
        assert ("accept" in said(result)) == (url == "https://pay.example/1")
    assert [question.url for question in rig.questions] == ["https://pay.example/1"]


async def test_a_refusal_that_names_an_address_is_put_to_the_person(rig):
    rig.answer = Response("accept")
    await rig.connect(rig.local())
    error = {"code": -32042, "message": "Pay first", "data": {"elicitations": [visit("https://pay.example")]}}
    result = await rig.call("refuse", error=error)
    assert result.outcome == "failed" and "Try again" in said(result)
    assert len(rig.questions) == len(rig.received("tools/call")) == 1


async def test_a_ping_is_answered(rig):
    await rig.connect(rig.local())
    assert said(await rig.call("ask", method="ping")) == "{}"


async def test_roots_are_offered_only_if_set_and_sampling_never(rig):
    await rig.connect(rig.local())
    await rig.connect(rig.local(roots=(str(rig.folder),)))
    offered = [set(hello["params"]["capabilities"]) for hello in rig.received("initialize")]
    assert offered == [{"elicitation"}, {"elicitation", "roots"}]
    assert rig.folder.as_uri() in said(await rig.call("ask", method="roots/list"))
