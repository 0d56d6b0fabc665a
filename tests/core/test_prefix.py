import asyncio

import pytest

from tests.fakes import contract
from tests.fakes.api import Reply, call, reach, text
from tests.fakes.world import LOOKUP, PAY, ask, tool
from turnstile.core.context.breakdown import context_use
from turnstile.core.events import ReplyReceived

CROWD = [tool(f"tool_number_{n}", description="Does one of many things. " * 20) for n in range(500)]


def loaded_tokens(body):
    return sum(contract.tokens(*item) for item in contract.prefix(body))


def using(api, suffix):
    """A Claude that finds the tool, calls it once and answers."""
    done = []

    def script(body):
        name, search = reach(body, suffix)
        if search or done:
            return search or Reply([text("Done")])
        done.append(name)
        return Reply([{"type": "thinking", "thinking": "Found it."}, call(name)], "tool_use")

    api.script = script


def read_whole_prefix(person):
    """Whether the last request read from the cache all that the one before it had sent."""
    before, last = (reply.usage for reply in person.saw(ReplyReceived)[-2:])
    sent = before["cache_read_input_tokens"] + before["cache_creation_input_tokens"]
    return last["cache_read_input_tokens"] == sent > 0


async def changed(host):
    """Reloads the config, and waits until the servers have restarted."""
    host.reload()
    await asyncio.sleep(0)
    await host.servers.settle()


async def test_the_cache_hits_after_a_wide_turn_and_after_a_resume(api, start, bank, person):
    api.will([call("bank__lookup", size=3000)], [call("bank__lookup", key=n) for n in range(40)], "Done", "Again")
    await ask(await start())
    assert read_whole_prefix(person)
    await ask(await start("--continue"))
    assert read_whole_prefix(person)


async def test_the_cache_can_last_an_hour(api, start, home):
    home.configure(model={"cache_ttl": "1h"})
    api.will("Done")
    await ask(await start())
    assert {
        block["cache_control"]["ttl"] for block, _ in contract.prefix(api.bodies[0]) if "cache_control" in block
    } == {"1h"}


async def test_many_tools_are_deferred_behind_a_note_and_can_be_called(api, start, home):
    home.add_server()
    home.add_server("crowd", CROWD)
    using(api, "tool_number_499")
    host = await start()
    await ask(host)
    note = api.bodies[0]["system"][-1]["text"]
    assert loaded_tokens(api.bodies[0]) < 2000
    assert "bank__: lookup, pay" in note and "crowd__: tool_number_0" in note and "more" in note
    assert home.calls("crowd") == [("tool_number_499", {})]
    parts = context_use(host.session.conversation)
    assert {"system prompt", "crowd tools", "crowd results"} <= parts.keys() and "bank tools" not in parts
    assert sum(parts.values()) == pytest.approx(host.session.conversation.context_tokens(), abs=10)


async def test_a_late_server_joins_without_breaking_the_cache_or_the_thinking(api, start, bank, person):
    api.will([call("bank__lookup", size=3000)], "Done", "Noted")
    await ask(host := await start())
    bank.add_server("late", [tool("extra")])
    await changed(host)
    await ask(host)
    assert read_whole_prefix(person) and "late__: extra" in str(api.bodies[-1]["messages"][-1])
    using(api, "extra")
    await ask(host)
    assert bank.calls("late") == [("extra", {})]
    assert api.bodies[-1]["messages"][1]["content"][0]["type"] == "thinking"


async def test_changed_and_removed_tools_leave_the_prefix_as_it_was(api, start, bank, person):
    api.will([call("bank__lookup", size=3000)], "Done", [call("bank__pay", amount=1)], "Done")
    await ask(await start())
    bank.add_server(tools=[{**LOOKUP, "description": "New words."}])
    await ask(await start("--continue"))
    first, last = api.bodies[0]["tools"], api.bodies[-1]["tools"]
    assert last[: len(first)] == first and last[-1]["description"] == "New words."
    assert "bank__lookup, bank__pay" in str(api.bodies[2]["messages"][-1])
    assert "not available" in api.results()[0]["text"] and len(bank.calls()) == 1


@pytest.mark.parametrize(
    "error", ["tools.3.custom.defer_loading: Extra inputs are not permitted", "tools.0: unknown type"]
)
async def test_tools_still_work_where_deferral_is_refused(api, start, home, error):
    home.add_server("crowd", CROWD[:100])
    api.will(Reply(status=400, error=error), [call("crowd__tool_number_7")], "Done")
    assert (await ask(await start())).text == "Done"
    assert not any("type" in tool or "defer_loading" in tool for tool in api.bodies[-1]["tools"])
    assert len(home.calls("crowd")) == 1


async def test_without_deferral_a_late_server_starts_the_prefix_afresh(api, start, bank):
    api.models = []
    api.will([call("bank__lookup")], "Done", [call("late__pay", amount=1)], "Done")
    await ask(host := await start("--model", "local"))
    bank.add_server("late", [PAY])
    await changed(host)
    assert (await ask(host)).text == "Done"
    assert len(bank.calls("late")) == 1


async def test_strict_is_used_within_the_caps(api, start, home):
    closed = {
        "type": "object",
        "properties": {"a": {"type": "string"}, "b": {"type": "string"}},
        "additionalProperties": False,
    }
    optional = tool("optional", inputSchema=closed | {"required": ["a"]})
    closed["required"] = ["a", "b"]
    home.add_server(tools=[PAY, optional, *(tool(f"closed_{n}", inputSchema=closed) for n in range(30))])
    api.will("Done")
    await ask(await start())
    strict = [tool["name"] for tool in api.bodies[0]["tools"] if tool.get("strict")]
    assert len(strict) == 20 and not {"bank__pay", "bank__optional"} & set(strict)


async def test_server_side_tools_are_off_unless_set_and_a_pending_one_gets_results_only(api, start, bank):
    search = {**call("web_search", query="rates"), "type": "server_tool_use"}
    found = {"type": "web_search_tool_result", "tool_use_id": search["id"], "content": []}
    cited = {**text("Rates rose."), "citations": [{"type": "web_search_result_location", "url": "https://example.com"}]}
    api.will("Off", Reply([search], "pause_turn"), Reply([found, cited]), "Noted")
    await ask(await start())
    assert "web_search" not in str(api.bodies[0])
    bank.configure(model={"server_tools": ["web_search", "web_fetch", "code_execution"]})
    host = await start("--max-turns", "1")
    await ask(host)
    await ask(host, "Typed during the pause")
    assert (await host.session.run()).text == "Noted"
    assert {"web_search", "web_fetch", "code_execution"} <= {tool["name"] for tool in api.bodies[1]["tools"]}
    assert api.bodies[2]["messages"][-1] == {"role": "assistant", "content": [search]}
    assert api.bodies[3]["messages"][-2]["content"] == [found, cited]
    assert api.bodies[3]["messages"][-1]["content"][-1]["text"] == "Typed during the pause"
