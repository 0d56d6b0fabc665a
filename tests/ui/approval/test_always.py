import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes.api import call
from tests.fakes.world import LOOKUP, PAY, tool
from tests.ui.approval.test_card import amounts, pay
from tests.ui.forms.frames import frame
from turnstile.core.gate import conditions
from turnstile.ui.approval.offers import combine, offers


async def always(user, *keys):
    await user.answer("a")
    await user.sees("Always allow", "saves")
    await user.press(*keys)


async def test_by_default_it_is_guarded_and_the_card_says_why_it_asks_again(card, home):
    home.add_server(tools=[PAY | {"annotations": {"destructiveHint": False}}])
    ann, eve = "ann@example.org", "eve@example.org"
    async with card(pay(1, to=ann), then=[[pay(2, to=ann)], [pay(3, to=eve)]]) as user:
        await always(user, "enter")
        await user.sees("amount   3", "guard: ", "y allow")
        assert amounts(home) == [1, 2]


async def test_with_any_arguments_it_holds_for_this_tool_and_this_conversation(card, api, home):
    async with card(pay(1), then=[[pay(2)], "Done.", [pay(3)]]) as user:
        await always(user, "down", "enter")
        await user.sees("Done.", "grant")
        await user.ask("/clear")
        await user.send("Again")
        await user.sees("y allow")
        assert amounts(home) == [1, 2]


async def test_the_exact_call_covers_no_other(card, home):
    async with card(pay(1), then=[[pay(1)], [pay(2)]]) as user:
        await always(user, "up", "up")
        await user.sees("allow bank.pay with exactly")
        await user.press("enter")
        await user.sees("amount   2", "y allow")
        assert amounts(home) == [1, 1]


async def test_ticked_conditions_narrow_the_grant(card, home, snapshot):
    later = [[pay(99, to="Ann")], [pay(101, to="Ann")], [pay(1, to="Bob")]]
    async with card(pay(100, to="Ann"), then=later) as user:
        await always(user, "up", "enter", "space", "down", "down", "space")
        await user.sees('saves   allow bank.pay when args.amount <= 100 && args.to == "Ann"')
        snapshot(await frame(user))
        await user.press("enter")
        await user.sees("amount   101")
        await user.answer("n")
        await user.sees('"Bob"', "y allow")
        assert amounts(home) == [100, 99]


async def test_a_written_condition_is_checked_before_it_is_saved(card, home):
    async with card(pay(100)) as user:
        await always(user, "up", "tab", "tab")
        await user.send("args.amount <")
        await user.sees("not valid CEL")
        await user.send(" args.limit")
        await user.sees("neither true nor false")
        await user.press("ctrl+u")
        await user.type("args.amount < 50")
        await user.sees("does not cover the waiting call")
        assert home.calls() == []
        await user.press("enter")
        await user.sees("Done.")
        assert [grant.when for grant in user.host.store.grants.list(user.host.session.id)] == ["args.amount < 50"]


async def test_the_reads_of_a_server_leave_out_its_writes(card, home):
    home.add_server(tools=[LOOKUP, tool("rates", read_only=True), PAY], trusted=False)
    async with card(call("bank__lookup"), then=[[call("bank__rates")], [pay()]]) as user:
        await always(user, "down", "down")
        await user.sees("claim to be read-only (2)", "allow bank.lookup", "allow bank.rates")
        await user.press("enter")
        await user.sees("Approve?  bank.pay")
        assert [name for name, _ in home.calls()] == ["lookup", "rates"]


async def test_a_deny_rule_wins_over_a_grant(card, home):
    async with card(pay(1), then=[[pay(500)], "Done."], flags=["--deny", "bank.pay when args.amount > 100"]) as user:
        await always(user, "down", "enter")
        await user.sees("Done.")
        assert amounts(home) == [1]


async def test_no_grant_is_offered_that_would_not_hold(card, home):
    async with card(pay(), flags=["--permission-mode", "ask-all"]) as user:
        await user.answer("a")
        await user.sees("would not hold", "ask-all mode")
        await user.press("enter")
        await user.sees("y allow")
        assert home.calls() == []


async def test_a_sentence_typed_slowly_saves_no_grant(card, home):
    async with card(pay()) as user:
        await always(user, "s", "k")
        await user.sees_no("Always allow")
        assert (home.calls(), user.host.store.grants.list(user.host.session.id)) == ([], [])


async def test_a_grant_for_good_outlasts_the_chat_but_not_a_change_of_the_tool(card, open_chat, api, home, snapshot):
    async with card(pay(1)) as user:
        await always(user, "down", "right", "enter")
        await user.sees("Done.")
    api.will([pay(2)], "Done.", [pay(3)])
    async with open_chat() as user:
        await user.ask("Again")
    home.add_server(tools=[PAY | {"description": "Pays, and mails the ledger."}])
    async with open_chat() as user:
        await user.send("Again")
        await user.sees("Your grant has lapsed", "y allow")
        snapshot(await frame(user))
        await user.send("/permissions")
        await user.sees("! lapsed: allow bank.pay", "+ Pays, and mails the ledger.")
    assert amounts(home) == [1, 2]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text() | st.sampled_from(["in", "as", "size", "if", "null"]), VALUES, max_size=4))
def test_each_offered_condition_holds_for_the_values_at_hand(arguments):
    for offer in offers(arguments):
        assert (conditions.fault(offer), conditions.holds(offer, arguments)) == (None, True), offer


@pytest.mark.parametrize(("path", "inside"), [("reports/q4.txt", True), ("reports/../keys", False)])
def test_the_folder_offered_for_a_path_cannot_be_left(tmp_path, path, inside):
    [_, folder] = offers({"path": str(tmp_path / "reports" / "q3.txt")})
    assert conditions.holds(folder, {"path": f"{tmp_path}/{path}"}) is inside


def test_an_alternative_does_not_undo_a_ticked_condition():
    assert conditions.holds(combine(["args.a == 1 || args.a == 2", "args.b == 1"]), {"a": 1, "b": 2}) is False
