"""Calls that a server answers with a task. tests/interop has those of revision 2025-11-25."""

import asyncio
import json
import subprocess

import psutil
import pytest

from tests.fakes.api import call
from tests.fakes.world import TURNSTILE, ask
from tests.mcp_client.rig import eventually, said
from turnstile.core.events import CallFinished, TaskStarted
from turnstile.core.ports import Response

DONE = {"status": "completed", "result": {"content": [{"type": "text", "text": "The report"}]}}


def end_task(rig, state=DONE):
    (rig.folder / "s.t1").write_text(json.dumps(state))


async def begin(rig, **arguments):
    running = asyncio.create_task(rig.call("research", **arguments))
    await eventually(lambda: rig.progress)
    return running


@pytest.mark.parametrize(
    ("state", "outcome", "expected"),
    [
        (DONE, "done", "The report"),
        ({"status": "failed", "error": {"code": -32603, "message": "Out of paper"}}, "failed", "Out of paper"),
        ({"status": "cancelled", "statusMessage": "By the operator"}, "failed", "By the operator"),
        ({"status": "dreaming"}, "unknown", "dreaming"),
    ],
)
async def test_a_task_shows_its_status_and_ends_as_the_server_says(rig, state, outcome, expected):
    await rig.connect(rig.local("modern"))
    running = await begin(rig)
    assert rig.progress == [(0, None, "Reading")]
    end_task(rig, state)
    result = await running
    assert result.outcome == outcome and expected in said(result)


async def test_its_question_is_put_once_however_long_it_stays_listed(rig):
    rig.answer = Response("accept", {"topic": "snakes"})
    assert (await rig.connect(rig.local("modern"))).protocol == "2026-07-28"
    running = await begin(rig, asks=True)
    await eventually(lambda: len(rig.received("tasks/get")) > 3)
    end_task(rig)
    assert said(await running) == "The report" and len(rig.questions) == 1
    assert "io.modelcontextprotocol/tasks" in json.dumps(rig.received("tasks/get")[0]["params"]["_meta"])
    [update] = rig.received("tasks/update")
    assert update["params"]["inputResponses"] == {"which": {"action": "accept", "content": {"topic": "snakes"}}}


@pytest.mark.parametrize("kept", [True, False], ids=["it keeps its tasks", "it forgets them"])
async def test_a_server_that_dies_is_asked_again_and_the_call_is_not_resent(rig, kept):
    await rig.connect(rig.local())
    running = await begin(rig)
    psutil.Process(rig.pids()[0]).kill()
    end_task(rig) if kept else (rig.folder / "s.t1").unlink()
    assert (await running).outcome == ("done" if kept else "unknown")
    assert len(rig.received("tools/call")) == 1


async def test_a_forgotten_session_does_not_resend_the_call(rig):
    await rig.connect(rig.web())
    running = await begin(rig)
    rig.set_web(sessions=[])
    await eventually(lambda: len(rig.received("initialize")) == 2)
    end_task(rig)
    assert said(await running) == "The report" and len(rig.received("tools/call")) == 1


async def test_a_task_whose_handle_nobody_keeps_is_cancelled_with_its_call(rig):
    await rig.connect(rig.local())
    (await begin(rig)).cancel()
    await eventually(lambda: rig.received("tasks/cancel"))


@pytest.fixture
def researcher(rig, home, api):
    server = rig.local()
    entry = {"command": server.command, "args": list(server.args), "env": {"STAGE": "${STAGE:-test}"}}
    home.configure(servers={"s": entry}, permissions={"mode": "allow-all"})
    api.will([call("s__research")], "Done")


async def test_an_interrupt_cancels_the_task(researcher, rig, start, person):
    host = await start()
    running = asyncio.create_task(ask(host))
    await person.until(TaskStarted)
    host.session.interrupt()
    assert (await running).status == "interrupted" and person.saw(CallFinished)[0].outcome == "unknown"
    await eventually(lambda: rig.received("tasks/cancel"))


@pytest.mark.parametrize(("stop", "prompt"), [("kill", []), ("terminate", ["Any news?"])])
async def test_after_a_quit_or_a_crash_the_result_is_fetched(researcher, rig, api, stop, prompt):
    with subprocess.Popen([TURNSTILE, "-p", "Go"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        await eventually(lambda: len(rig.received("tasks/get")) > 2)
        getattr(job, stop)()
    end_task(rig)
    resumed = await asyncio.to_thread(
        subprocess.run, [TURNSTILE, "-c", "--verbose", "-p", *prompt], input=b"", capture_output=True
    )
    assert b"s.research: completed" in resumed.stderr
    assert resumed.returncode == 0 and api.results()[0]["text"] == "The report"
    assert len(rig.received("tools/call")) == 1 and not rig.received("tasks/cancel")


async def test_a_task_is_kept_while_its_server_is_another_until_a_prompt_gives_it_up(
    researcher, rig, start, person, api, monkeypatch
):
    running = asyncio.create_task(ask(await start()))
    await person.until(TaskStarted)
    running.cancel()
    await asyncio.wait([running])
    monkeypatch.setenv("STAGE", "live")
    host = await start("--continue")
    end = await host.session.run()
    assert end.status == "failed" and "not set up as it was" in end.text and not person.saw(CallFinished)
    assert (await ask(host)).text == "Done" and "Outcome unknown" in api.results()[0]["text"]
    assert not rig.received("tasks/cancel")
