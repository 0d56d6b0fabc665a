from tests.fakes.api import call
from tests.ui.forms.frames import frame
from turnstile.core.gate.policy import Grant


async def test_rules_and_grants_are_listed_and_only_a_grant_is_revoked(open_chat, api, bank, snapshot):
    api.will([call("bank__pay", amount=5)])
    async with open_chat("--allow", "bnak.*", "--deny", "bank.pay when args.amount > 100") as user:
        [_, pay] = user.host.servers.infos()[0].tools
        grants = user.host.store.grants
        grants.add(grant := Grant("bank", "pay", pay.definition, None, "args.amount <= 10"))
        await user.send("/permissions")
        await user.sees("matches no tool", "you, for good")
        snapshot(await frame(user))
        await user.press("x")
        await user.sees("Only grants can be revoked here")
        await user.press("end", "x")
        await user.sees("Revoked")
        await user.press("u")
        await user.sees("Granted again")
        assert grants.list(user.host.session.id) == [grant]
        await user.press("end", "x", "escape")
        await user.send("Pay")
        await user.sees("Approve?")
        assert bank.calls() == []


async def test_an_empty_list_says_how_to_fill_it(open_chat):
    async with open_chat() as user:
        await user.send("/permissions")
        await user.press("x", "u")
        await user.sees("No rules or grants yet")
