"""The marker for a secret is explained to Claude, and never takes the secret's place."""

import pytest

from tests.fakes.api import call
from turnstile.core.ports import Answer

COPY = "await call('bank__pay', {'amount': 1, 'to': await call('bank__lookup', {})})"


@pytest.fixture(autouse=True)
def a_file_with_a_key(memory):
    memory.servers.answers["lookup"] = lambda _: "token = [secret]"


async def test_claude_is_told_what_the_marker_means_only_where_it_occurs(memory):
    memory.model.will([call("bank__lookup"), call("bank__pay", amount=1)], "Done")
    await memory.ask()
    assert ["still has the real value" in result["text"] for result in memory.model.results()] == [True, False]


@pytest.mark.parametrize("use", [call("bank__pay", amount=1, to="token = [secret]"), call("run_program", code=COPY)])
async def test_a_call_that_carries_the_marker_is_never_sent(memory, use):
    memory.model.will([use], "Done")
    await memory.ask(mode="allow-all")
    assert "carries [secret]" in memory.model.results()[0]["text"]
    assert "pay" not in dict(memory.servers.calls)


async def test_nor_is_an_edit_that_brings_it_in(memory):
    memory.model.will([call("bank__pay", amount=1)], "Done")
    memory.person.answers = [Answer(True, edited={"amount": 1, "to": "[secret]"})]
    await memory.ask()
    assert memory.servers.calls == []
