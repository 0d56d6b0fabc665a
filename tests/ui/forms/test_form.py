"""Forms, as a person meets them when editing a call."""

from contextlib import asynccontextmanager

import pytest

from tests.fakes.api import call
from tests.fakes.world import tool
from tests.ui.forms.frames import frame

FIELDS = {
    "speed": {"enum": ["fast", "slow"], "description": "Slow is [/cheaper]."},
    "dry": {"type": "boolean"},
    "count": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]},
    "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}},
    "to": {"$ref": "#/$defs/place"},
    "zone": {"enum": list("ABCDEFGHIJ")},
    "body": {"type": "string"},
    "extra": {"type": "object"},
}
PLACE = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
SHIP = tool("ship", inputSchema={"type": "object", "properties": FIELDS, "$defs": {"place": PLACE}})
GIVEN = {"speed": "fast", "count": 3, "tags": ["a"], "to": {"town": "Ely"}, "zone": "A", "body": "one\r\n\ttwo"}


@pytest.fixture
def editing(open_chat, api, home):
    """Leaving the block submits the form and allows the call."""

    @asynccontextmanager
    async def editing(arguments):
        home.add_server(tools=[SHIP])
        api.will([call("bank__ship", **arguments)], "Done.")
        async with open_chat(size=(80, 30)) as user:
            await user.send("Go")
            await user.answer("e")
            await user.sees("Edit bank.ship")
            await user.pilot.pause()
            yield user
            await user.press("ctrl+s")
            await user.answer("y")
            await user.sees("Done.")

    return editing


async def test_an_untouched_form_changes_nothing(editing, api, home, snapshot):
    async with editing(GIVEN) as user:
        snapshot(await frame(user))
    assert home.calls() == [("ship", GIVEN)]
    assert "edited" not in api.results()[0]["text"]


async def test_each_kind_of_field_is_edited_by_keyboard(editing, home):
    async with editing(GIVEN) as user:
        await user.press("right", "down", "right", "down", "backspace", "0")
        await user.sees("✗", "less than the minimum")
        await user.press("backspace", "down", "right", "space", "down", "!", "down")
        await user.press("enter", "down", "enter", "tab", "end", "enter", "tab")
        await user.type('{"k": NaN}')
        await user.sees("JSON has no number NaN")
        await user.press("ctrl+u")
        await user.paste('{"k": [1]}')
    changed = {"speed": "slow", "dry": True, "tags": ["a", "b"], "to": {"town": "Ely!"}, "zone": "B"}
    assert home.calls() == [("ship", changed | {"body": "one\r\n\n\ttwo", "extra": {"k": [1]}})]


async def test_the_whole_is_edited_as_json(editing, home):
    async with editing({"count": 3}) as user:
        await user.press("f2")
        await user.sees('"count": 3')
        await user.press("f7")
        await user.paste("[]")
        await user.press("ctrl+s")
        await user.sees("not a JSON object")
        await user.press("f7")
        await user.paste('{"count": null, "unlisted": 1}')
        await user.press("f2")
        await user.sees("unlisted", "Tab next")
    assert home.calls() == [("ship", {"count": None, "unlisted": 1})]


async def test_a_value_too_long_to_edit_is_kept_while_others_change(editing, home):
    async with editing({"body": "x" * 200_000, "speed": "fast"}) as user:
        await user.sees("too long to edit here")
        await user.press("right")
    assert home.calls() == [("ship", {"body": "x" * 200_000, "speed": "slow"})]


@pytest.mark.parametrize(("count", "sign"), [(100, '"key0": 0,'), (20_000, "too long to edit as JSON")])
async def test_too_many_values_get_no_field_each(editing, home, count, sign):
    async with editing(arguments := {f"key{n}": n for n in range(count)}) as user:
        await user.sees(sign)
    assert home.calls() == [("ship", arguments)]
