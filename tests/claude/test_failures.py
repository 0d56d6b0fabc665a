import asyncio
import socket

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.world import ask
from turnstile.core.events import RequestRetried

pytestmark = pytest.mark.usefixtures("no_backoff")
PAYMENT = [text("Paying."), call("bank__pay", amount=12345)]


@pytest.mark.parametrize(
    "failure",
    [
        *(Reply(status=status) for status in (408, 429, 500, 529)),
        *(Reply(PAYMENT, "tool_use", cut=cut) for cut in ("eof", "drop", "overloaded")),
    ],
)
async def test_a_passing_failure_is_retried_visibly_and_runs_no_call(api, start, bank, person, failure):
    api.will(failure, "Done")
    end = await ask(await start("--permission-mode", "allow-all"))
    assert (end.text, end.turns, bank.calls()) == ("Done", 1, [])
    assert len(person.saw(RequestRetried)) == 1 and api.bodies[0] == api.bodies[1]


async def test_retries_are_bounded_and_the_prompt_can_be_taken_up_again(api, start, person):
    api.will(*[Reply(status=529)] * 6, "Done")
    end = await ask(host := await start())
    delays = [retry.delay for retry in person.saw(RequestRetried)]
    assert end.status == "failed" and "overloaded" in end.text and delays == sorted(delays) and len(delays) == 5
    assert (await host.session.run()).text == "Done"


async def test_the_wait_that_the_api_asks_for_is_obeyed_and_can_be_interrupted(api, start, person):
    api.will(Reply(status=429, headers={"retry-after": "50"}))
    run = asyncio.create_task(ask(host := await start()))
    await person.until(RequestRetried)
    host.session.interrupt()
    assert (await run).status == "interrupted" and person.saw(RequestRetried)[0].delay == 50


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Reply(status=401), "key was not accepted"),
        (Reply(status=404), "does not know the model claude-opus-5-5"),
        (Reply(status=429, error_code="enforced_spend_limit_reached"), "spend limit"),
        (Reply(status=400, error="Your credit balance is too low"), "no credit left"),
        (Reply(status=429, headers={"retry-after": "86400"}), "86,400 seconds"),
        (Reply(status=403, error="No: sk-ant-dummy-00000000000000000000"), "No: [key]"),
    ],
)
async def test_a_lasting_failure_is_one_plain_line_and_no_retry(api, start, failure, words):
    api.will(failure)
    end = await ask(await start())
    assert end.status == "failed" and words in end.text and "\n" not in end.text and len(api.bodies) == 1


async def test_an_endpoint_that_is_down_is_named(start, home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        home.configure(model={"base_url": (url := f"http://127.0.0.1:{unused.getsockname()[1]}")})
        assert f"The connection to {url} failed" in (await ask(await start())).text
