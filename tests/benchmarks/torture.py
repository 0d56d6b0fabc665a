"""Kills the host with SIGKILL at random moments of jobs and programs that write, and resumes it each time.

    python -m tests.benchmarks.torture [--kills 200] [--seed 1]

The host is forked from a process that has the SDKs loaded, so that the kills land in the job and not in the imports.
The seed fixes after which event, and how long after it, each kill comes; the scheduler adds a little of its own.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.fakes.api import THINKING, FakeAPI, Reply, call, text
from tests.fakes.world import Home, tool
from turnstile.core.conversation import Conversation
from turnstile.core.events import EVENT_TYPES, CallFinished, CallProposed, Event, RunStarted
from turnstile.core.gate.waiting import approve_id
from turnstile.mcp_client.openings import SDK_MODULES
from turnstile.store.conversations import Store

STEPS = 8
PRELOADED = [
    "turnstile.cli.job",
    "turnstile.claude.api",
    "turnstile.claude.prices",
    "jsonschema",
    "filelock",
    *SDK_MODULES,
]
NUMBERS = {name: {"type": "number"} for name in ("step", "seconds", "size")}
TOOLS = [
    tool("lookup", read_only=True, properties=NUMBERS),
    *(tool(name, properties=NUMBERS | {"call": {"type": "string"}}) for name in ("pay", "refund")),
]
PROGRAM = """import asyncio
async def step(number):
    await call("bank__lookup", {"step": number, "size": 100, "seconds": 0.002})
    try:
        await call("bank__refund" if number % 4 == 0 else "bank__pay", {"step": number, "seconds": 0.004})
    except Exception as error:
        assert "Outcome unknown" in str(error)
await asyncio.gather(*[step(number) for number in range(100, 104)])
await asyncio.gather(*[step(number) for number in range(104, 108)])
print("Program done.")"""


def claude(body):
    """Makes one write a step, between reads, then runs a program. It repeats only what it is told never started."""
    blocks = [block for message in body["messages"] for block in message["content"]]
    steps = {b["id"]: b["input"]["step"] for b in blocks if b["type"] == "tool_use" and "call" in b["input"]}
    results = [block for block in blocks if block.get("tool_use_id") in steps]
    settled = {steps[r["tool_use_id"]] for r in results if not r["content"][0]["text"].startswith("Not started")}
    if (step := len(settled)) == STEPS:
        last = blocks[-1]["content"][0]["text"]
        if last.endswith("Program done."):
            return Reply([text("All done.")])
        assert not last.startswith(("The program failed", "Not finished")), last
        return Reply([THINKING, call("run_program", code=PROGRAM)], "tool_use")
    names = {name.rpartition("_")[2]: name for name in (offered["name"] for offered in body["tools"])}
    write = call(names["refund" if step % 4 == 2 else "pay"], step=step, seconds=0.004)
    write["input"]["call"] = write["id"]
    reads = [call(names["lookup"], step=step, size=size, seconds=0.002) for size in (100, 50_000)]
    return Reply([THINKING, text(f"Step {step}."), reads[0], write, reads[1]], "tool_use")


def host(argv, folder, url, output):
    """The process that gets killed."""
    from turnstile.cli.main import run

    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OTEL_"))]:
        del os.environ[name]
    os.environ.update(
        TURNSTILE_HOME=str(folder),
        ANTHROPIC_CONFIG_DIR=str(folder / "anthropic"),
        ANTHROPIC_API_KEY="sk-ant-dummy-00000000000000000000",
        ANTHROPIC_BASE_URL=url,
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
    )
    os.chdir(folder)
    with open(output.fileno(), "w", closefd=False) as sys.stdout, (folder / "stderr").open("a") as sys.stderr:
        os._exit(run([*argv, "--output-format", "stream-json", "--allow", "bank.pay"]))


class Torture:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(PRELOADED)
        self.killed_after, self.writes, self.jobs = Counter(), Counter(), 0

    def run(self, kills):
        while self.killed_after.total() < kills:
            with tempfile.TemporaryDirectory() as folder, closing(FakeAPI(claude)) as api:
                self.job(Home(Path(folder)), api, kills)
            self.jobs += 1
        return self

    def job(self, home, api, kills):
        home.add_server(tools=TOOLS)
        argv, shown = ["-p", "Do the steps."], []
        while argv:
            shown += self.live(argv, home.path, api.url, kill=self.killed_after.total() < kills)
            id, events = saved(home.path)
            assert api.take_refusals() == [], "a request was refused"
            if not id:  # Killed before the prompt was saved, so the job starts afresh.
                shown = [event for event in shown if not isinstance(event, RunStarted)]
            assert [event for event in shown if event not in events] == [], "a step was lost"
            argv = next_command(id, events) if id else argv
        assert len({json.dumps([body["system"], body["tools"]]) for body in api.bodies}) == 1, "the prefix changed"
        self.check_writes(home, events)

    def live(self, argv, folder, url, kill):
        """Runs one process to its end or its death, and returns the saved events that it had shown."""
        count = 0 if self.chance.random() < 0.1 else self.chance.randint(1, 45)
        delay = self.chance.uniform(0, 0.004 if count else 0.03) * self.chance.random()
        reader, writer = self.processes.Pipe(duplex=False)
        process = self.processes.Process(target=host, args=(argv, folder, url, writer))
        process.start()
        writer.close()
        with reader, open(reader.fileno(), "rb", closefd=False) as output:
            lines = [output.readline() for _ in range(count)]
            if kill:
                time.sleep(delay)
                process.kill()
            lines += output.readlines()
        process.join()
        printed = [json.loads(line) for line in lines if line.endswith(b"\n")]
        if process.exitcode == -signal.SIGKILL:
            self.killed_after[printed[-1]["type"] if printed else "launch"] += 1
        else:
            assert process.exitcode in (0, 4), (argv, (folder / "stderr").read_text())
        events = [Event.from_json(fields) for fields in printed if fields["type"] in EVENT_TYPES]
        return [event for event in events if event.saved]

    def check_writes(self, home, events):
        received = [arguments for name, arguments in home.calls() if name != "lookup"]
        assert max(Counter(write["step"] for write in received).values(), default=0) <= 1, "a write was made twice"
        arrived = {write.get("call", write["step"]) for write in received}
        proposed = (event for event in events if isinstance(event, CallProposed) and event.tool in ("pay", "refund"))
        writes = {event.call_id: event.arguments.get("call", event.arguments["step"]) for event in proposed}
        finishes = [event for event in events if isinstance(event, CallFinished) and event.call_id in writes]
        assert sorted(finish.call_id for finish in finishes) == sorted(writes), "a call lacks its one result"
        assert arrived <= set(writes.values()), "a write went out unrecorded"
        assert sum(finish.parent is not None for finish in finishes) == 8, "the program left a write out"
        for finish in finishes:
            told = finish.outcome, writes[finish.call_id] in arrived
            assert told in (("done", True), ("not_started", False), ("unknown", True), ("unknown", False)), told
            source = "a program's: " if finish.parent else ""
            self.writes[f"{source}{finish.outcome}, {'received' if told[1] else 'not received'}"] += 1


def saved(folder):
    """Reads a copy, so that the next host finds the files just as the kill left them."""
    with tempfile.TemporaryDirectory() as copy:
        for file in folder.glob("conversations.db*"):
            shutil.copy(file, copy)
        with closing(Store(Path(copy))) as store:
            listed = store.list()
            return (listed[0].id, store.events(listed[0].id)) if listed else (None, [])


def next_command(id, events):
    conversation = Conversation()
    for event in events:
        conversation.apply(event)
    if conversation.waiting_calls:
        return ["approve", approve_id(id, conversation.waiting_calls)]
    if conversation.unfinished:
        return ["-p", "--resume", id]
    assert conversation.messages[-1]["content"][0]["text"] == "All done."
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    torture = Torture(args.seed).run(args.kills)
    print(f"{torture.killed_after.total()} kills in {torture.jobs} jobs: no refusal, lost step or double write.")
    for title, counts in (("Killed after", torture.killed_after), ("Writes", torture.writes)):
        print(f"{title}:", *(f"{count:5}  {name}" for name, count in counts.most_common()), sep="\n")


if __name__ == "__main__":
    main()
