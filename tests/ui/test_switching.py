"""Going to another conversation loses nothing and freezes nothing."""

import asyncio
import sqlite3
from contextlib import closing

from tests.fakes.world import LOOKUP, tool
from turnstile.core.events import CallFinished, RunEnded


def locked(user):
    other = sqlite3.connect(user.host.store._database.path, isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")
    return closing(other)


async def test_no_switch_happens_while_the_persons_own_write_is_under_way(open_chat, home):
    home.add_server(tools=[LOOKUP, tool("pay", properties={"meet": {"type": "integer"}})])
    async with open_chat() as user:
        session, (lookup, pay) = user.host.session, user.host.servers.infos()[0].tools
        paying = asyncio.create_task(session.call(pay, {"meet": 2}))
        await user.until(home.calls)
        for command in ("/clear", "/demo"):
            await user.ask(command)
            await user.sees("has to wait for the result of bank.pay", f"> {command}")
            await user.press("ctrl+c")
        await user.host.servers.call(lookup, {"meet": 2}, lambda *_: None)
        await paying
        await user.ask("/clear")
        assert user.host.session is not session
        [finish] = [event for event in user.host.store.events(session.id) if isinstance(event, CallFinished)]
        assert finish.outcome == "done"


async def test_a_locked_database_leaves_the_keys_working_and_loses_nothing(open_chat, api):
    api.will("First.", "Second.")
    async with open_chat() as user:
        await user.ask("One")
        first = user.host.session.id
        with locked(user):
            await user.send("/fork")
            await user.sees("From here")
            await user.press("enter")
            await user.sees("another program has locked")
            await user.press("escape")
            await user.sees("> /fork")
            await user.press("ctrl+c")
            await user.send("Two")
            await user.sees("Second.")
            await user.press("escape")
            await user.idle()
            await user.send("/clear")
            await user.sees("another program has locked")
        await user.sees("This is a new conversation")
        assert sum(isinstance(event, RunEnded) for event in user.host.store.events(first)) == 2
