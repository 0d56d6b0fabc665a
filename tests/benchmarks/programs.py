"""What a program's calls cost the host, through the library, with a real server and the real store.

python -m tests.benchmarks.programs [--calls 10000]
"""

import argparse
import asyncio
import os
import tempfile
import time
from pathlib import Path

from tests.benchmarks.hosts import KEY
from tests.fakes.api import FakeAPI, call
from tests.fakes.world import Home
from turnstile import Flags, Host
from turnstile.core.events import PromptSent

GATHERED = "import asyncio\nprint(len(await asyncio.gather(*[call(%r, %s) for n in range(%d)])))"
IN_TURN = "print(len([await call(%r, %s) for n in range(%d)]))"
READ = ("bank__lookup", '{"key": n, "size": 1000}')
WRITE = ("bank__pay", '{"amount": n, "to": f"payee {n}"}')
JOBS = {
    "reads, gathered": (GATHERED, READ),
    "reads, in turn": (IN_TURN, READ),
    "writes, gathered": (GATHERED, WRITE),
}


async def cpu_of_a_bare_call(host, calls):
    """Straight to the server, with no program, gate or record."""
    await host.servers.settle()
    tool = host.catalog.snapshot().tools["bank", "lookup"]
    before = time.process_time()
    for key in range(calls):
        await host.servers.call(tool, {"key": key, "size": 1000}, lambda *_: None, None)
    return (time.process_time() - before) / calls


async def measure(api, calls):
    print("| Calls | CPU ms a call | Wall ms a call | Seconds to resume |\n|---|---|---|---|")
    async with Host(Flags(allow=["bank.pay"]).settings()) as host:
        for name, (form, (tool, arguments)) in JOBS.items():
            for count in (10, calls):  # The first warms up.
                api.will([call("run_program", code=form % (tool, arguments, count))], "Done")
                job, cpu, wall = host.open(), time.process_time(), time.monotonic()
                await job.run(PromptSent("Go"))
                cpu, wall = time.process_time() - cpu, time.monotonic() - wall
                job.close()
                assert api.results()[0]["text"] == str(count), api.results()[0]["text"]
            opening = time.monotonic()
            host.open(job.id).close()
            opening = time.monotonic() - opening
            print(f"| {calls:,} {name} | {1000 * cpu / calls:.2f} | {1000 * wall / calls:.2f} | {opening:.2f} |")
        print(f"Of that CPU time, the call itself takes {1000 * await cpu_of_a_bare_call(host, calls):.2f} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=10_000)
    calls, api = parser.parse_args().calls, FakeAPI()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TURNSTILE_HOME=folder, ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=api.url)
        Home(Path(folder)).add_server()
        asyncio.run(measure(api, calls))


if __name__ == "__main__":
    main()
