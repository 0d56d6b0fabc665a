"""Each protocol feature, against the reference server on the TypeScript SDK."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from tests.fakes.api import call
from tests.fakes.world import ask
from tests.interop.conftest import info_of
from tests.interop.installed import NODE, NODE_BIN
from tests.mcp_client.rig import eventually
from turnstile.base.wire import of_type, text_of
from turnstile.core.events import CallFinished, CallProgressed, TaskStarted
from turnstile.core.ports import Response

EVERYTHING = str(NODE_BIN / "mcp-server-everything")
STDIO = {"command": NODE, "args": [EVERYTHING]}
TRANSPORTS = {"streamableHttp": "/mcp", "sse": "/sse"}


@pytest.fixture(scope="module", params=["stdio", *TRANSPORTS])
def server(request):
    """An address comes with no `transport`, so the host has to find that out."""
    if request.param == "stdio":
        yield STDIO
        return
    argv = [NODE, "--import", Path(__file__).with_name("listen_locally.mjs"), EVERYTHING, request.param]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            port = next(int(line) for line in process.stdout if line.strip().isdigit())
            yield {"url": f"http://127.0.0.1:{port}{TRANSPORTS[request.param]}"}
        finally:
            process.kill()


@pytest.fixture
def questions(person):
    """What the person was asked. They accept, and give their name to a form."""
    asked = []

    async def elicit(question):
        asked.append(question)
        return Response("accept", {"name": "Ada"} if question.schema else {})

    person.elicit = elicit
    return asked


@pytest.fixture
async def host(server, questions, connect, tmp_path):
    host = await connect(**server, roots=[str(tmp_path)])
    # It adds these tools after the handshake, and announces them.
    await eventually(lambda: "trigger-url-elicitation" in [tool.name for tool in info_of(host).tools])
    return host


async def test_its_tools_and_instructions_reach_claude_and_a_call_passes_the_gate(host, use, api, person):
    assert "is 5" in (await use(host, "get-sum", a=2, b=3))["text"]
    assert [request.tool.id for request in person.asked] == ["s.get-sum"]
    offered = {tool["name"] for tool in api.bodies[0]["tools"]}
    assert offered >= {f"s__{tool.name}" for tool in info_of(host).tools}
    assert not [name for name in offered if "sampling" in name]
    assert "Everything Server" in json.dumps(api.bodies[0]["system"])


async def test_each_kind_of_result_reaches_claude(host, use):
    assert of_type((await use(host, "get-tiny-image"))["content"], "image")
    assert "humidity" in json.loads((await use(host, "get-structured-content", location="Chicago"))["text"])
    assert "demo://resource/dynamic/text/2" in (await use(host, "get-resource-links", count=2))["text"]
    assert "Resource 7" in (await use(host, "get-resource-reference", resourceId=7))["text"]
    assert (await use(host, "get-resource-reference", resourceId=-1))["is_error"]


async def test_progress_is_reported_and_a_cancelled_call_leaves_the_server_usable(host, use, api, person):
    api.will([slow := call("s__trigger-long-running-operation", duration=60, steps=600)])
    run = asyncio.create_task(ask(host))
    await person.until(CallProgressed, 2)
    host.session.interrupt()
    assert (await run).status == "interrupted"
    second = person.saw(CallProgressed)[1]
    assert (second.call_id, second.done, second.total) == (slow["id"], 2, 600)
    assert person.saw(CallFinished)[0].outcome == "unknown"
    assert "Echo: still here" in (await use(host, "echo", message="still here"))["text"]
    assert sum(line.startswith("Connected") for line in host.servers.log("s")) == 1


async def test_resources_and_templates_are_read_by_the_person_and_through_the_gate(host, use, person):
    info = info_of(host)
    features = next(entry["uri"] for entry in info.resources if entry["uri"].endswith("features.md"))
    assert "## Prompts" in text_of(await host.servers.read_resource("s", features))
    template = next(entry["uriTemplate"] for entry in info.templates if "/text/" in entry["uriTemplate"])
    assert await host.servers.complete("s", {"type": "ref/resource", "uri": template}, "resourceId", "3", {}) == ["3"]
    assert template in (await use(host, "read_resource"))["text"]
    assert "Resource 3" in (await use(host, "read_resource", uri=template.format(resourceId=3)))["text"]
    assert [request.tool.id for request in person.asked] == ["s.read_resource"] * 2


async def test_a_resource_that_a_call_adds_is_listed(host, use):
    await use(host, "gzip-file-as-resource", name="note.gz", data="data:text/plain,hello")
    await eventually(lambda: any(entry["uri"].endswith("note.gz") for entry in info_of(host).resources))


async def test_prompts_take_arguments_and_complete_them(host):
    assert {"args-prompt", "completable-prompt"} < {prompt["name"] for prompt in info_of(host).prompts}
    assert "Oslo" in text_of(await host.servers.get_prompt("s", "args-prompt", {"city": "Oslo"}))
    embedding = await host.servers.get_prompt("s", "resource-prompt", {"resourceType": "Text", "resourceId": "4"})
    assert "Resource 4" in text_of(embedding)
    ref = {"type": "ref/prompt", "name": "completable-prompt"}
    assert await host.servers.complete("s", ref, "department", "E", {}) == ["Engineering"]
    assert await host.servers.complete("s", ref, "name", "A", {"department": "Engineering"}) == ["Alice"]


async def test_a_form_and_an_address_are_put_to_the_person(host, use, questions):
    assert "Name: Ada" in (await use(host, "trigger-elicitation-request"))["text"]
    assert "completed" in (await use(host, "trigger-url-elicitation", url="https://pay.example/1"))["text"]
    refused = await use(host, "trigger-url-elicitation", url="https://pay.example/2", errorPath=True)
    assert refused["is_error"] and "Try again" in refused["text"]
    form, address, prerequisite = questions
    assert (form.server, form.schema["required"]) == ("s", ["name"])
    assert address.url == "https://pay.example/1" and prerequisite.url


async def test_it_learns_our_roots_and_its_log_messages_are_kept(host, use, tmp_path):
    assert tmp_path.as_uri() in (await use(host, "get-roots-list"))["text"]
    await eventually(lambda: any("everything-server: Roots updated" in line for line in host.servers.log("s")))


async def test_it_sees_only_the_variables_that_it_was_given(connect, use):
    host = await connect(**STDIO, env={"GIVEN": "yes"})
    seen = json.loads((await use(host, "get-env"))["text"])
    assert seen["GIVEN"] == "yes" and "ANTHROPIC_API_KEY" not in seen


async def test_a_task_shows_its_stages_and_asks_its_question(host, use, person, questions):
    assert "Research Report: owls" in (await use(host, "simulate-research-query", topic="owls", ambiguous=True))["text"]
    assert "multiple interpretations" in questions[0].message
    assert {"Analyzing content...", "Generating report..."} <= {step.message for step in person.saw(CallProgressed)}


async def test_after_a_quit_its_task_is_rejoined_where_the_server_still_has_it(host, server, start, api, person):
    api.will([call("s__simulate-research-query", topic="owls")], "Done")
    run = asyncio.create_task(ask(host))
    await person.until(TaskStarted)
    run.cancel()
    await asyncio.wait([run])
    assert (await (await start("--continue")).session.run()).text == "Done"
    # It keeps tasks in memory, for each session. Only one over streamable HTTP outlasts its connection.
    expected = "Research Report: owls" if server.get("url", "").endswith("/mcp") else "may have run"
    assert expected in api.results()[0]["text"]
