"""The card and the server panel at large sizes: python -m tests.benchmarks.panels

Each figure is the CPU time of the interface's thread, in the real app under Pilot at 120x40, until the screen shows
the outcome.
"""

import asyncio
import os
import tempfile
import time
from argparse import Namespace
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events

from tests.fakes.api import FakeAPI, call
from tests.fakes.world import PAY, Home
from tests.ui.conftest import User
from turnstile.cli.chat import Launch
from turnstile.cli.parser import parse

MEGABYTES = {
    "prose": "lorem ipsum dolor sit amet\n" * 38_000,
    "one word": "x" * 1_000_000,
    "CJK": "日本語の文章" * 55_000,
    "hidden characters": "a\u200b" * 250_000,
}


@asynccontextmanager
async def chat(servers, *replies):
    api = FakeAPI(window=10**8)
    api.will(*replies)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TURNSTILE_HOME=folder, ANTHROPIC_API_KEY="sk-ant-dummy", ANTHROPIC_BASE_URL=api.url)
        home = Home(Path(folder))
        for name, tools in servers.items():
            home.add_server(name, tools)
        parse([], args := Namespace())
        launch = Launch(args)
        try:
            async with launch.app().run_test(size=(120, 40)) as pilot:
                await (user := User(launch, pilot)).ready()
                yield user
                pilot.app.workers.cancel_all()
        finally:
            await launch.close()
            api.close()


async def measure(user, label, key, sign):
    started = time.thread_time()
    user.app.post_message(events.Key(key, {"slash": "/", "space": " "}.get(key, key if len(key) == 1 else None)))
    await asyncio.sleep(0.3)
    async with asyncio.timeout(30):
        while sign not in user.screen:  # Seldom, because reading the screen takes time too.
            await asyncio.sleep(0.3)
    print(f"  {label:44}{(time.thread_time() - started) * 1000:6.0f} ms", flush=True)


async def main():
    for kind, text in MEGABYTES.items():
        print(f"An argument of 1 MB: {kind}")
        async with chat({"bank": [PAY]}, [call("bank__pay", amount=1, to=text + "END")]) as user:
            await user.type("Go")
            await measure(user, "from the prompt to the card, with streaming", "enter", "y allow")
            await measure(user, "scroll a page", "pagedown", "more lines")
            await measure(user, "go to the end", "end", 'D"')
            await measure(user, "open the edit form", "e", "too long to edit")
            await measure(user, "close it", "escape", "y allow")
            await measure(user, "open always", "a", "saves")
            await measure(user, "move to the conditions", "up", "Tick a condition")
            await measure(user, "move to the exact call", "up", "with exactly")

    print("An edit of one word in 500 kB")
    old = "".join(f"Rule {n}: the limit is {n * 7} a day.\n" for n in range(15_000))
    edit = call("bank__pay", amount=1, old=old, new=old.replace("Rule 9000:", "Rule 9000a:"))
    async with chat({"bank": [PAY]}, [edit]) as user:
        await user.type("Go")
        await measure(user, "from the prompt to the card, with streaming", "enter", "y allow")
        await measure(user, "show the whole values", "v", "changes only")

    print("A turn of 500 calls")
    async with chat({"bank": [PAY]}, [call("bank__pay", amount=n, to=f"Supplier {n}") for n in range(500)]) as user:
        await user.type("Go")
        await measure(user, "from the prompt to the card, with streaming", "enter", "y allow")
        await measure(user, "go to the next call", "down", "›   2")
        await measure(user, "go to the last", "end", "› 500")
        await measure(user, "deny one", "n", "499 calls")

    print("30 servers with 1,000 tools")
    tools = [PAY | {"name": f"tool_{n}", "description": f"Does job {n}. " * 20} for n in range(1000)]
    async with chat({f"server{n}": tools[n::30] for n in range(30)}) as user:
        await user.type("/tools")
        await measure(user, "open the panel on all tools", "enter", "Tools (1,0")
        await measure(user, "go to the next tool", "down", "Claude gets")
        await measure(user, "go down a page", "pagedown", "Claude gets")
        await measure(user, "switch it off", "space", "Switched off")
        await measure(user, "open the search", "slash", "Search by name")
        await measure(user, "type a letter that all match", "t", "Tools (1,0")
        await measure(user, "close the search", "escape", "Tools (1,0")
        await measure(user, "go to the servers", "left", "offered")
        await measure(user, "go to the last server", "end", "Tools (3")
        await measure(user, "go back to all", "home", "Tools (1,0")


if __name__ == "__main__":
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OTEL_"))]:
        del os.environ[name]
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    asyncio.run(main())
