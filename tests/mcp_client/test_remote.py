import asyncio
import json
from dataclasses import replace

import pytest

from tests.mcp_client.rig import eventually, said, settings
from tests.mcp_client.test_calling import DEEP, FORM
from turnstile.core.ports import Response
from turnstile.mcp_client import framing, records

FORMS = {"events": ([], "/mcp"), "json": (["json"], "/mcp"), "gzip": (["json", "gzip"], "/mcp"), "sse": ([], "/sse")}
every_form = pytest.mark.parametrize(("faults", "path"), FORMS.values(), ids=FORMS)


@every_form
async def test_large_and_broken_text_arrives(rig, faults, path):
    assert (await rig.connect(rig.web(*faults, path=path))).state == "ready"
    assert len(said(await rig.call("large", size=3 * 2**20))) == 3 * 2**20
    half = json.dumps({"content": [{"type": "text", "text": "half \ud83d"}]})
    assert said(await rig.call("give", result=half)) == "half �"


@every_form
async def test_a_message_over_the_limit_is_refused(rig, monkeypatch, faults, path):
    monkeypatch.setattr(framing, "MAX_MESSAGE_BYTES", 2**20)
    await rig.connect(rig.web(*faults, path=path))
    result = await rig.call("large", size=2**21)
    assert result.outcome == "unknown" and "limit of 1 MiB" in said(result)
    assert (await rig.call("echo")).outcome == "done"


@every_form
async def test_a_result_nested_very_deeply_arrives_as_text(rig, faults, path):
    await rig.connect(rig.web(*faults, path=path))
    result = await rig.call("emit", latin1=DEEP)
    assert result.outcome == "done" and said(result).count("[") > 1200 and "core" in said(result)


@pytest.mark.parametrize("path", [None, "/mcp", "/sse"])
async def test_a_flood_of_progress_is_thinned_and_its_end_is_kept(rig, path):
    await rig.connect(rig.web(path=path) if path else rig.local())
    assert said(await rig.call("flood", steps=20_000)) == "finished"
    assert len(rig.progress) < 5000 and rig.progress[-1] == (20_000, 20_000, None)


@pytest.mark.parametrize(("faults", "path"), [([], None), *FORMS.values()], ids=["stdio", *FORMS])
async def test_the_traffic_is_kept_within_bounds_and_without_secrets(rig, monkeypatch, faults, path):
    monkeypatch.setattr(records, "MESSAGES", 4)
    await rig.connect(rig.web(*faults, path=path) if path else rig.local())
    await rig.call("echo", password="abc", city="Oslo")
    await rig.call("large", size=2**20)
    asked, answered, _, long = rig.pool.traffic("s")
    assert (asked.sent, answered.sent) == (True, False)
    assert asked.summary.replace("tools/call", "result") == answered.summary
    assert json.loads(asked.text)["params"]["arguments"] == {"password": "[secret]", "city": "Oslo"}
    assert "Oslo" in answered.text and "abc" not in answered.text
    assert len(long.text) == records.MESSAGE_CHARACTERS


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer the-right-key"}])
async def test_a_server_that_forbids_only_the_probe_is_used(rig, headers):
    assert (await rig.connect(rig.web("forbids-probe", headers=headers))).state == "ready"


@pytest.mark.parametrize("path", [None, "/mcp", "/sse"])
async def test_a_refused_handshake_is_tried_again_with_the_newest_revision_that_is_listed(rig, path):
    server = rig.web("old-revisions", path=path) if path else rig.local("old-revisions")
    assert (await rig.connect(server)).protocol == "2025-03-26"
    assert (await rig.call("echo")).outcome == "done"


async def test_an_endpoint_on_another_origin_is_named_and_gets_nothing(rig):
    info = await rig.connect(rig.web("other-origin", path="/sse"))
    assert f"another origin, http://localhost:{rig.port}" in info.error and not rig.received("initialize")


async def test_an_error_page_is_quoted_and_a_proxy_is_not_asked_about_this_machine(rig, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    await rig.connect(rig.web())
    rig.set_web(status=503, says="<h1>Down for\tmaintenance</h1>")
    assert "maintenance" in said(await rig.call("echo"))


async def test_the_limit_holds_for_an_error_page_too(rig, monkeypatch):
    monkeypatch.setattr(framing, "MAX_MESSAGE_BYTES", 2**20)
    await rig.connect(rig.web())
    rig.set_web(status=500, padding=2**21)
    assert "limit of 1 MiB" in said(await rig.call("echo"))


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_progress_and_questions_cross_http(rig, path):
    rig.answer = Response("accept", {"name": "Ada"})
    await rig.connect(rig.web(path=path))
    assert "Ada" in said(await rig.call("ask", method="elicitation/create", params=FORM))
    assert said(await rig.call("work", steps=2)) == "finished" and rig.progress


async def test_a_write_whose_link_drops_is_not_resent_and_spares_other_calls(rig):
    await rig.connect(rig.web())
    dropped, other = await asyncio.gather(rig.call("echo", drop=True), rig.call("work", steps=3))
    assert (dropped.outcome, other.outcome) == ("unknown", "done")
    assert len(rig.received("tools/call")) == 2


async def test_a_call_whose_stream_cannot_be_resumed_may_have_run(rig):
    await rig.connect(rig.web("resumable"))
    call = asyncio.create_task(rig.call("stall"))
    await eventually(lambda: rig.progress)
    rig.kill_web()
    assert (await call).outcome == "unknown"


async def test_a_transport_that_has_stopped_is_replaced(rig):
    await rig.connect(rig.web())
    assert (await rig.call("echo", unsendable="\ud83d")).outcome == "unknown"
    assert (await rig.call("echo")).outcome == "done"


async def test_a_forgotten_session_is_replaced_and_each_call_runs_once(rig):
    await rig.connect(rig.web())
    rig.set_web(sessions=[])
    results = await asyncio.gather(*(rig.call("echo", n=n) for n in range(4)))
    assert [result.outcome for result in results] == ["done"] * 4
    assert [len(rig.received(method)) for method in ("initialize", "tools/list", "tools/call")] == [2, 2, 4]


async def test_a_session_refused_with_400_is_replaced_too(rig):
    await rig.connect(rig.web("says-400"))
    rig.set_web(sessions=[])
    assert (await rig.call("echo")).outcome == "failed"
    assert (await rig.call("echo")).outcome == "done"


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_a_server_that_is_down_gets_nothing_and_is_picked_up_again(rig, path):
    await rig.connect(rig.web(path=path))
    rig.kill_web()
    if path == "/sse":
        await rig.state("retrying")
    result = await rig.call("echo")
    assert result.outcome == "not_started" and "cannot be reached" in said(result)
    await rig.state("retrying")
    rig.web()
    await rig.state("ready")
    assert (await rig.call("echo")).outcome == "done"


@pytest.mark.parametrize(
    ("path", "status", "outcome"),
    [("/mcp", 504, "unknown"), ("/mcp", 429, "not_started"), ("/mcp", 413, "failed"), ("/sse", 429, "unknown")],
)
async def test_an_http_error_says_whether_the_call_may_have_run(rig, path, status, outcome):
    await rig.connect(rig.web(path=path))
    rig.set_web(status=status)
    result = await rig.call("echo")
    assert result.outcome == outcome and str(status) in said(result)
    rig.set_web(status=None)
    assert (await rig.call("echo")).outcome == "done"


async def test_an_unset_variable_is_named_and_never_sent_as_text(rig):
    info = await rig.connect(rig.web(headers={"X-Team": "${NOT_SET_ANYWHERE}"}))
    assert info.state == "failed" and "NOT_SET_ANYWHERE is not set" in info.error
    assert not rig.received("initialize")


async def test_a_header_is_expanded_and_a_wrong_one_is_named(rig, monkeypatch):
    await rig.connect(rig.web("key", headers={"Authorization": "Bearer ${KEY}"}))
    for key, expected in [("wrong", "401"), ("the-\nright-key", "line break"), ("the-right-key\r\n", "")]:
        monkeypatch.setenv("KEY", key)
        rig.pool.restart("s")
        await rig.pool.settle()
        assert expected in rig.info().error
    assert rig.info().state == "ready"


async def test_a_redirect_on_the_same_host_is_followed(rig):
    await rig.connect(rig.web(path="/moved"))
    assert (await rig.call("echo")).outcome == "done"


async def test_a_wrong_path_says_so(rig):
    server = rig.web(path="/wrong")
    assert "404" in (await rig.connect(server)).error
    assert "405" in (await rig.connect(replace(server, transport="sse"))).error


@pytest.mark.parametrize("url", ["127.0.0.1/mcp", "http://", "http://127.0.0.1:port/", "http://127.0.0.1:99999"])
async def test_what_is_not_an_address_fails_for_good(rig, url):
    info = await rig.connect(settings(url=url))
    assert info.state == "failed" and "`url`" in info.error


async def test_closing_ends_the_session_without_waiting_for_a_stuck_server(rig):
    await rig.connect(rig.web("stubborn"))
    await rig.pool.close()
    assert rig.received("DELETE")
