"""Times the transcript, in CPU time: `python -m tests.benchmarks.transcript [chat] [stalls] [history] [large]`.

`chat` runs the real command in a pseudo-terminal, so it needs Linux or macOS.
"""

import asyncio
import gc
import json
import os
import select
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from host.core import background
from host.core.events import TextStreamed
from host.ui.transcript.widget import WARM_MODULES
from tests.fakes.api import FakeAPI, Reply, text
from tests.fakes.world import TURNSTILE, Home
from tests.ui.transcript.samples import Reader, call, exchanges, reply

COLUMNS, ROWS = 120, 40
SECTION = (
    "## Finding {0}\n\nThe **cash flow** in period {0} covers the `debt service` with room to spare, and the "
    "statements agree.\n\n- revenue rose\n- costs held\n\n```python\nratio_{0} = income / payments\n```\n\n"
    "| month | net |\n|---|---|\n| May | {0} |\n\n"
)
FUNCTION = 'def ratio_{0}(income, payments):\n    """Cover in period {0}."""\n    return income / payments  # {0}\n\n'
ANSWERS = {
    "40 KB mixed": "".join(map(SECTION.format, range(170))),
    "100 KB fence": "```python\n" + "".join(map(FUNCTION.format, range(1000))) + "```",
    "100 KB table": "| id | name | net |\n|--|--|--:|\n"
    + "".join(f"| {n} | **Bakery** no. {n} | {n**2} |\n" for n in range(2600)),
    "100 KB list": "".join(f"- item {n} has *some* words in it\n" for n in range(3000)),
    "100 KB paragraph": "The **cash flow** covers it. " * 3500,
}


def report(name, **figures):
    print(f"{name:28}", "  ".join(f"{key.replace('_', ' ')} {value:.3g}" for key, value in figures.items()), flush=True)


async def chat():
    import pty
    import termios

    answer = ANSWERS["40 KB mixed"] + "LASTWORD"
    api = FakeAPI(lambda _: Reply([text(answer)], delta_chars=16, delta_seconds=0.004))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))

    def read(seconds, until=None):
        deadline, seen = time.monotonic() + seconds, b""
        while select.select([ours], [], [], max(0, deadline - time.monotonic()))[0]:
            if until and until in (seen := seen[-20:] + os.read(ours, 1 << 16)):
                return
            if not until:
                os.read(ours, 1 << 16)
        assert not until, f"{until} never showed"

    with tempfile.TemporaryDirectory() as folder:
        Home(Path(folder))
        env = {"TURNSTILE_HOME": folder, "HOME": folder, "ANTHROPIC_BASE_URL": api.url, "TERM": "xterm-256color"}
        env |= {"ANTHROPIC_API_KEY": "sk-ant-dummy", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        child = subprocess.Popen([TURNSTILE], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=folder)
        try:

            def cpu():
                return sum(psutil.Process(child.pid).cpu_times()[:2])

            busy = -1.0
            while cpu() - busy > 0.05:  # Until the SDKs have loaded.
                busy = cpu()
                read(2)
            os.write(ours, b"go")
            read(0.5)
            before = cpu()
            os.write(ours, b"\r")
            read(120, b"LASTWORD")
            shown, spent = time.monotonic(), cpu() - before
            read(1)
            before = cpu()
            read(3)
            lag = 1000 * (shown - api.exchanges[-1].answered)
            report("40 KB at 250 deltas/s", CPU_s=spent, last_delta_ms=lag, idle_CPU_s=cpu() - before)
        finally:
            child.terminate()
            read(1)
            child.wait()
            api.close()


@asynccontextmanager
async def reading(stored=None):
    app = Reader(stored=stored)
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        await background.load(*WARM_MODULES)

        def timed(action, *arguments):
            """Milliseconds for the action and its frame."""
            start = time.thread_time()
            action(*arguments)
            app.rows()
            return 1000 * (time.thread_time() - start)

        yield app.transcript, pilot, timed


async def stalls():
    async with reading() as (transcript, _, timed):
        for name, answer in ANSWERS.items():
            transcript.load([])
            frames = [
                timed(transcript.show, TextStreamed(answer[at : at + 400], 0)) for at in range(0, len(answer), 400)
            ]
            frames.append(timed(transcript.show, reply(answer)))
            opened = timed(transcript.load, [reply(answer)])
            report(name, mean_frame_ms=sum(frames) / len(frames), worst_frame_ms=max(frames), open_ms=opened)


async def history():
    for messages in (10, 10, 5000, 50_000):
        events = exchanges(messages // 2)
        gc.freeze()
        async with reading() as (transcript, pilot, timed):
            figures = {"open_ms": timed(transcript.load, events), "scroll_ms": timed(transcript.page_up)}
            start = time.thread_time()
            await pilot.resize_terminal(90, 30)
            figures["resize_ms"] = 1000 * (time.thread_time() - start)
            figures["search_ms"] = timed(transcript.search, "cash flow of case 0 ", True)
            report(f"{messages:,} messages", **figures, no_match_ms=timed(transcript.search, "nowhere"))


async def large():
    records = json.dumps([{"id": n, "name": f"Bakery {n}", "net": n * 1.5} for n in range(900_000)])
    for name, arguments, result in (
        ("50 MB of lines", {}, "A line of a very long log file, and one of many.\n" * 1_000_000 + "needle"),
        ("50 MB of JSON", {}, records[:-1] + ', "needle"]'),
        ("1 MB of input", {"text": "word " * 200_000 + "needle"}, "ok"),
    ):
        async with reading({"c": result}) as (transcript, _, timed):
            opened = timed(transcript.load, call("c", "bank.lookup", arguments, "preview", stored=True))
            transcript.action_first()
            figures = {"unfold_ms": timed(transcript.action_fold), "end_ms": timed(transcript.follow)}
            transcript.action_first()
            report(name, open_ms=opened, **figures, search_ms=timed(transcript.search, "needle"))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (chat, stalls, history, large)}
    for name in sys.argv[1:] or jobs:
        asyncio.run(jobs[name]())
