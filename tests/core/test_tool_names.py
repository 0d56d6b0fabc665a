import re

from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.api import call
from tests.fakes.world import ask, tool
from turnstile.core.tools.prefix import name_for
from turnstile.core.tools.tool import Tool

AWKWARD = st.text("ab_. /é", max_size=4) | st.text(min_size=60, max_size=70)


@given(st.lists(st.tuples(AWKWARD, AWKWARD), unique=True, max_size=30))
def test_names_are_valid_and_unique(pairs):
    taken = set()
    for server, name in pairs:
        taken.add(name_for(Tool(server, name, "", {}), taken))
    assert len(taken) == len(pairs)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in taken)


def test_names_that_clean_up_alike_differ_without_knowing_of_each_other():
    pairs = [("a.b", "c"), ("a_b", "c"), ("a", "b.c"), ("a", "b_c"), ("a__b", "c"), ("a", "b__c"), ("a_", "_c")]
    pairs += [("a", "x" * 70 + end) for end in "12"]
    assert len({name_for(Tool(server, name, "", {})) for server, name in pairs}) == len(pairs)


async def test_a_call_reaches_its_own_server_under_the_tools_own_name(api, start, home):
    servers = {"one": "files/search v2.0", "two": "files/search v2.0", "x.y": "search"}
    for server, name in servers.items():
        home.add_server(server, [tool(name)])
    api.will([call(name_for(Tool(server, name, "", {})), to=server) for server, name in servers.items()], "Done")
    await ask(await start())
    assert all(home.calls(server) == [(name, {"to": server})] for server, name in servers.items())


async def test_the_note_on_deferred_tools_has_one_line_for_a_server_whatever_its_names(api, start, home):
    home.add_server("sky", [tool(f"stars/find__by.{n}", description="Finds stars. " * 30) for n in range(600)])
    api.will("Done")
    await ask(await start())
    _, line = api.bodies[0]["system"][-1]["text"].splitlines()
    assert line.startswith("sky__: stars_find__by_0_") and len(line) < 6100
