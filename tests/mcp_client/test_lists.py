import asyncio
import hashlib
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mcp_client.rig import FAKES, eventually, said, settings
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import text_of
from turnstile.core.ports import Response
from turnstile.core.tools.tool import ServerInfo
from turnstile.mcp_client import catalog, listing, lists, skills
from turnstile.mcp_client.identity import Identity


@pytest.mark.parametrize("fault", ["pages", "same-cursor", "empty-cursor", "empty-for-none", "refuses-cursor"])
async def test_every_page_is_read_once(rig, fault):
    info = await rig.connect(rig.local(fault))
    assert rig.names().count("echo") == rig.names().count("environment") == 1
    assert len(rig.received("tools/list")) == 2 and not info.malformed


async def test_a_list_that_never_ends_is_cut(rig, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES", 20)
    assert len((await rig.connect(rig.local("endless"))).tools) == 20
    assert "does not end" in "".join(rig.pool.log("s"))


async def test_an_expired_list_is_fetched_again_when_it_is_needed_and_not_before(rig):
    await rig.connect(rig.local("expires"))
    await rig.call("grow", announcements=0)
    await asyncio.sleep(0.3)
    listings = len(rig.received("tools/list"))
    assert listings <= 3
    await rig.pool.settle()
    assert "grown" in rig.names() and len(rig.received("tools/list")) == listings + 1


async def test_a_tool_for_the_servers_own_app_is_not_offered(rig):
    info = await rig.connect(rig.local("app"))
    assert [name for name in rig.names() if name.startswith("for-")] == ["for-model"] and not info.malformed


async def test_an_odd_tool_fails_alone_and_by_name(rig):
    info = await rig.connect(rig.local("odd-tools", "library"))
    assert {"bare", "die"} < set(info.malformed) and "die" not in rig.names()
    assert rig.tool("half�").schema == {"title": "�"}
    assert rig.tool("read_resource_").from_host and not rig.tool("read_resource").from_host


async def test_a_tool_announced_by_a_call_is_there_when_the_call_returns(rig):
    await rig.connect(rig.local())
    await rig.call("grow", announcements=200)
    assert (await rig.call("grown")).outcome == "done"
    assert len(rig.received("tools/list")) < 10


async def test_announcing_on_every_listing_starts_no_storm(rig):
    tools = (await rig.connect(rig.local("announces"))).tools
    await asyncio.sleep(0.5)
    assert len(rig.received("tools/list")) <= 5
    assert rig.info().tools is tools
    await rig.call("grow")
    assert "grown" in rig.names()


async def test_lists_that_never_come_do_not_hold_up_the_tools(rig, monkeypatch):
    monkeypatch.setattr(lists, "PATIENCE_SECONDS", 0.1)
    await rig.connect(rig.local("library", "slow-library"))
    assert (await rig.call("echo")).outcome == "done"


async def test_resources_prompts_and_completions(rig):
    info = await rig.connect(rig.local("library"))
    assert [len(info.resources), len(info.templates), len(info.prompts)] == [1, 1, 1]
    assert "The text of notes://7" in text_of(await rig.pool.read_resource("s", "notes://7"))
    assert "Greet Ada" in text_of(await rig.pool.get_prompt("s", "greet", {"who": "Ada"}))
    ref = {"type": "ref/prompt", "name": "greet"}
    assert await rig.pool.complete("s", ref, "who", "A", {}) == ["Ada"]
    assert await rig.pool.complete("gone", ref, "who", "A", {}) == []
    with pytest.raises(TurnstileError, match="Resource not found"):
        await rig.pool.read_resource("s", "other://7")
    await rig.call("publish")
    await rig.until(lambda: len(rig.info().resources) == len(rig.info().prompts) == 2)
    assert rig.info().tools is info.tools


async def test_a_skills_file_is_given_only_as_it_was_listed():
    file = {"uri": "skill://review/a%20b.md", "size": 4, "digest": f"sha256:{hashlib.sha256(b'true').hexdigest()}"}
    skill = {"uri": "skill://review/SKILL.md", "frontmatter": {"name": "review", "description": "Reviews."}}
    listed = [None, skill | {"resources": "dynamic"}, skill | {"resources": [file | {"uri": skill["uri"]}, file]}]

    async def read(path, text):
        async def serve(uri):
            return {"contents": [{"uri": uri, "text": text}]}

        return await skills.read_file(listed, "review", path, serve)

    assert [entry["files"] for entry in skills.described(listed)] == [["SKILL.md", "a b.md"]]
    assert await read("a b.md", "true") == b"true"
    for path, text, complaint in [("a b.md", "fake", "not the one"), ("../other.md", "true", "lists no file")]:
        with pytest.raises(TurnstileError, match=complaint):
            await read(path, text)


async def test_claude_reads_resources_through_a_tool(rig):
    await rig.connect(rig.local("library", trusted=True))
    assert rig.tool("read_resource").read_only and not rig.tool("read_resource").harmless
    assert "notes://{id}" in said(await rig.call("read_resource"))
    assert "The text of notes://first" in said(await rig.call("read_resource", uri="notes://first"))
    assert (await rig.call("read_resource", uri="other://")).outcome == "failed"


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_modern_era_has_changes_questions_progress_and_cancellation(rig, transport):
    local = settings(command=sys.executable, args=(str(FAKES / "modern_server.py"),))
    info = await rig.connect(rig.web("http", script="modern_server.py") if transport == "http" else local)
    assert (info.protocol, info.instructions) == ("2026-07-28", "Be brief.")
    await rig.call("grow")
    await rig.until(lambda: "grown" in rig.names())
    assert "info: grew a tool" in rig.pool.log("s")
    rig.answer = Response("accept", {"name": "Ada"})
    assert "Hello Ada" in said(await rig.call("greet"))
    call = asyncio.create_task(rig.call("stall"))
    await eventually(lambda: rig.progress == [(1, 2, "half way")])
    call.cancel()
    assert "stall" in said(await rig.call("await_cancellation"))


junk = st.recursive(st.none() | st.integers() | st.text(max_size=2), lambda inner: st.lists(inner, max_size=2))
fields = st.sampled_from(["name", "description", "inputSchema", "annotations"])


@given(st.lists(junk | st.dictionaries(fields, junk | st.sampled_from(["a", "read_resource", {}]))))
def test_any_listing_gives_well_typed_tools_with_unique_names(listed):
    info = catalog.with_tools(ServerInfo("s", "ready", resources=({"uri": "a"},)), listed, settings(), Identity())
    names = [tool.name for tool in info.tools]
    assert len(names) == len(set(names)) and not set(names) & set(info.malformed)
    assert all((type(t.description), type(t.schema), type(t.hints)) == (str, dict, dict) for t in info.tools)
