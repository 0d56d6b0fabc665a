from contextlib import asynccontextmanager

import pytest


@pytest.fixture
def card(open_chat, api, bank):
    """`async with card(*calls) as user`: Claude has asked for these calls, and the card takes keys."""

    @asynccontextmanager
    async def card(*calls, then=("Done.",), flags=(), size=(80, 24)):
        api.will(list(calls), *then)
        async with open_chat(*flags, size=size) as user:
            await user.send("Go")
            await user.sees("y allow")
            yield user

    return card
