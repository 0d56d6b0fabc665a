"""Times `-p` and the commands on large inputs, and on a tenth of each. See docs/performance.md."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks.hosts import PEERS
from tests.benchmarks.race import job, synthetic_tools

Row = tuple[str, float, float]


def jobs(home: Path) -> Iterator[Row]:
    def timed(rounds: list[list[dict]], **options: object) -> tuple[float, float]:
        return job("turnstile", home, rounds, **options)[2:]

    yield "one small call", *timed([[{"key": 1}]])
    for objects in (2_500, 25_000):
        rows = [{"id": n, "name": f"row {n:05}", "ok": True} for n in range(objects)]
        yield f"tool input of {objects:,} objects, {objects / 25_000:g} MB", *timed([[{"key": 1, "rows": rows}]])
    for megabytes in (5, 50):
        yield f"result of {megabytes} MB", *timed([[{"key": 1, "size": megabytes * 10**6}]])
    for servers, tools in ((3, 33), (30, 33), (30, 330)):
        crowd = {f"server{n}": synthetic_tools(tools) for n in range(servers)}
        yield f"{servers} servers, {servers * tools:,} tools", *timed([[{"key": 1}]], crowd=crowd)
    for calls in (20, 200):
        yield f"{calls} calls in one turn", *timed([[{"key": n} for n in range(calls)]])
    for count in (100, 999):
        rounds = [[{"key": n, "size": 2000}] for n in range(count)]
        yield f"{count} rounds in a 30,000-token window", *timed(rounds, window=30_000)


def command_seconds(home: Path, *words: str) -> float:
    start = time.monotonic()
    environment = {"TURNSTILE_HOME": str(home / "state"), "HOME": str(home)}
    subprocess.run([PEERS / "turnstile/bin/turnstile", *words], env=environment, check=True, capture_output=True)
    return time.monotonic() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("| `-p` job | seconds | peak MiB |\n|---|---|---|")
        for name, seconds, peak in jobs(Path(scratch)):
            print(f"| {name} | {seconds:.2f} | {peak:.0f} |", flush=True)
        print("\n| command | seconds |\n|---|---|")
        for command in ("--help", "sessions list", "mcp list"):
            median = statistics.median(command_seconds(Path(scratch), *command.split()) for _ in range(9))
            print(f"| `{command}` | {median:.3f} |")
