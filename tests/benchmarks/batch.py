"""Times a batch of one-call rows with an instant model: python -m tests.benchmarks.batch [--peer-rows 100]

A row must take under 30 ms of the host's CPU, memory must stay flat, and the batch must do at least five times as
many rows a second as `claude -p` under `xargs -P`. For that comparison, run install.sh first, and run this in a
network namespace that has only loopback. `pending` must take under 0.3 s beyond start-up on 10,000 conversations.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.benchmarks.race import LOOKUP, prepare
from tests.fakes.api import FakeAPI, Reply, call, reach, text
from tests.fakes.world import TURNSTILE
from tests.store.samples import exchange, save
from turnstile.cli.main import run
from turnstile.core.events import CallProposed, CallWaiting
from turnstile.store.conversations import Store


class OneCallAPI(FakeAPI):
    """Counts the rows that it has finished, and keeps no requests."""

    def __init__(self) -> None:
        super().__init__(self.answer, strict=False)
        self.finished = 0

    def answer(self, body: dict) -> Reply:
        self.exchanges.clear()
        name, search = reach(body, LOOKUP["name"])
        blocks = [block for message in body["messages"] for block in message["content"] if isinstance(block, dict)]
        if name and not any(block.get("name") == name for block in blocks):
            return Reply([call(name, key=1)], "tool_use")
        if not name and search:
            return search
        self.finished += bool(name)
        return Reply([text("FINISHED")])


def ours(home: Path, rows: int, jobs: int) -> float:
    api = OneCallAPI()
    launch = prepare("turnstile", home, api)
    (home / "rows.csv").write_text("".join(["Key\n", *(f"{n}\n" for n in range(rows))]))
    command = [TURNSTILE, *launch.interactive[1:], "batch", "rows.csv", "--prompt", "Check the ledger for {Key}"]
    command += ["--jobs", str(jobs), "--output", "out.jsonl", "--total-budget-usd", "100000"]
    started = time.monotonic()
    process = psutil.Popen(command, env=launch.env, cwd=home, stdin=subprocess.DEVNULL)
    samples = []
    while process.status() != psutil.STATUS_ZOMBIE:
        samples.append((api.finished, process.memory_info().rss / 2**20))
        time.sleep(0.05)
    wall = time.monotonic() - started
    cpu = sum(process.cpu_times()[:2])
    results = [json.loads(line)["result"] for line in (home / "out.jsonl").read_text().splitlines()]
    assert (process.wait(), results, api.finished) == (0, ["FINISHED"] * rows, rows)
    peaks = [max(mib for done, mib in samples if done <= rows * share) for share in (0.2, 0.6, 1)]
    print(f"turnstile batch: {rows:,} rows, {jobs} at once, {rows / wall:.1f} rows a second")
    print(f"  host CPU a row, with start-up and the output: {1000 * cpu / rows:.1f} ms")
    print(f"  peak MiB after 20%, 60% and all rows: {', '.join(f'{peak:.0f}' for peak in peaks)}")
    return rows / wall


def peer(home: Path, rows: int, jobs: int) -> float:
    api = OneCallAPI()
    launch = prepare("claude-code", home, api)
    program, _, _, *options = launch.headless
    command = ["xargs", "-P", str(jobs), "-I{}", program, "-p", "Check the ledger for {}", *options]
    keys = "".join(f"{n}\n" for n in range(rows))
    started, cpu = time.monotonic(), sum(os.times()[2:4])
    done = subprocess.run(command, env=launch.env, cwd=home, input=keys, capture_output=True, text=True)
    wall = time.monotonic() - started
    assert (done.stdout.count("FINISHED"), api.finished) == (rows, rows), done.stderr[-500:]
    print(f"claude -p under xargs -P {jobs}: {rows:,} rows, {rows / wall:.1f} rows a second")
    print(f"  CPU a row, with its server: {1000 * (sum(os.times()[2:4]) - cpu) / rows:.0f} ms")
    return rows / wall


def pending(home: Path, conversations: int) -> None:
    """One in ten waits."""
    os.environ["TURNSTILE_HOME"] = str(home)
    with contextlib.closing(Store(home)) as store:
        for n in range(conversations):
            waits = [CallProposed("c", "bank", "pay", {"amount": n}), CallWaiting("c", "changes data")]
            save(store, [*exchange("Pay", "Paying"), *(waits if n % 10 == 0 else ())])
    for argv in (["pending"], ["pending", "--json"]):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            run(argv)  # Start-up is left out.
            started = time.monotonic()
            assert run(argv) == 0
        print(f"{' '.join(argv)}, {conversations:,} conversations: {time.monotonic() - started:.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=20)
    parser.add_argument("--peer-rows", type=int, default=0, help="for Claude Code; it is left out unless given")
    parser.add_argument("--conversations", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        homes = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(4)]
        rate = ours(homes[0], args.rows, args.jobs)
        if args.peer_rows:
            # As many processes as cores may suit it better, and its better figure counts.
            best = max(peer(homes[1], args.peer_rows, args.jobs), peer(homes[2], args.peer_rows, os.cpu_count()))
            print(f"ratio: {rate / best:.1f}")
        if args.conversations:
            pending(homes[3], args.conversations)


if __name__ == "__main__":
    sys.exit(main())
