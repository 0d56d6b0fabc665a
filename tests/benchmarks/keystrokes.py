"""Times a key from a pseudo-terminal to the screen while the SDKs load, at rest and while an answer streams."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from tests.benchmarks.hosts import KEY
from tests.fakes.api import FakeAPI, Reply, text
from tests.ui.pseudo_terminal import PseudoTerminal

GAP_SECONDS, IDLE_SECONDS = 0.05, 10
SECTION = "## Finding\n\nThe **cash flow** covers the `debt service`.\n\n```python\nratio = income / payments\n```\n\n"
LETTERS = map(chr, count(0x4E00))
"""Each key is new to the screen, so seeing it proves that it was drawn."""


def wait(terminal: PseudoTerminal, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        terminal.read(left)


def time_keys(name: str, terminal: PseudoTerminal, done: Callable[[], object]) -> None:
    times = []
    while not done():
        start = time.monotonic()
        terminal.send(letter := next(LETTERS))
        terminal.sees(letter)
        times.append(1000 * (time.monotonic() - start))
        wait(terminal, GAP_SECONDS)
    median, high = statistics.median(times), sorted(times)[len(times) * 95 // 100]
    print(f"key to screen {name}: median {median:.0f} ms, 95% {high:.0f} ms, worst {max(times):.0f} ms of {len(times)}")


def main() -> None:
    api = FakeAPI()
    api.will(Reply([text(SECTION * 400)], delta_chars=16, delta_seconds=0.004))
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "TURNSTILE_HOME": str(Path(home, "state"))}
        with PseudoTerminal(env=env | {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": api.url}, cwd=home) as terminal:
            terminal.sees("? help")
            time_keys("while loading", terminal, lambda: "press a number" in terminal.output)
            wait(terminal, 3)
            end = time.monotonic() + 3
            time_keys("at rest", terminal, lambda: time.monotonic() > end)
            terminal.send("\r")
            terminal.sees("Writing")
            time_keys("while streaming", terminal, lambda: api.exchanges[0].answered)
            wait(terminal, 2)
            before = sum(terminal.process.cpu_times()[:2])
            wait(terminal, IDLE_SECONDS)
            print(f"idle CPU: {(sum(terminal.process.cpu_times()[:2]) - before) / IDLE_SECONDS:.1%}")


if __name__ == "__main__":
    main()
