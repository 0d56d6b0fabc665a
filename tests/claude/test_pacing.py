import asyncio
import threading
import time

from tests.fakes.api import Reply, text
from turnstile.claude.pacing import Throttle
from turnstile.core.events import PromptSent, RequestRetried


def many(backend, count, **options):
    return asyncio.gather(*(backend.host.open(**options).run(PromptSent(f"Item {n}")) for n in range(count)))


async def test_jobs_that_start_together_write_the_prefix_once(api, start, home):
    def slowly(body):
        time.sleep(0.05)
        seen_at_once.append(sum(not exchange.answered for exchange in api.exchanges))
        return Reply([text("Done")])

    home.configure(model={"system_prompt": "Be careful. " * 400})
    api.script, seen_at_once = slowly, []
    ends = await many(await start(), 8)
    assert seen_at_once[0] == 1 and sum(not end.usage["cache_read_input_tokens"] for end in ends) == 1


async def test_one_jobs_rate_limit_holds_the_others_back(api, start, person):
    api.will(Reply(status=429, headers={"retry-after-ms": "300"}), *["Done"] * 4)
    backend = await start()
    first = many(backend, 1, listen=person.listen)
    await person.until(RequestRetried)
    await asyncio.gather(first, many(backend, 3))
    refused, *others = api.exchanges
    assert len(others) == 4 and min(exchange.received for exchange in others) >= refused.received + 0.3


async def test_every_job_gets_through_an_endpoint_that_takes_two_at_once(api, start, no_backoff):
    def narrow(body):
        if not room.acquire(blocking=False):
            return Reply(status=429)
        time.sleep(0.02)
        room.release()
        return Reply([text("Done")])

    api.script, room = narrow, threading.Semaphore(2)
    assert {end.text for end in await many(await start(), 30)} == {"Done"}


async def test_a_cancelled_request_gives_its_turn_back():
    async def hold():
        async with throttle.turn():
            holding.set()
            await asyncio.Event().wait()

    throttle, holding = Throttle(), asyncio.Event()
    throttle.slow_down(0)
    holder, waiter = asyncio.create_task(hold()), asyncio.create_task(hold())
    await holding.wait()
    holder.cancel()
    waiter.cancel()
    async with throttle.turn():
        pass
    assert throttle.replies == 1
