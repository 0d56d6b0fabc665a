"""Times the transcript: `python -m tests.benchmarks.transcript [chat] [frames] [history] [large] [programs]`.

`chat` runs the real command in a pseudo-terminal, so it needs Linux or macOS, and its latencies are wall time.
The others time the widget alone, in CPU time. Each job runs at the usual size and at ten times that.
"""

import asyncio
import gc
import json
import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import pairwise
from pathlib import Path

import psutil

from tests.fakes.api import FakeAPI, Reply, text
from tests.fakes.world import TURNSTILE, Home
from tests.ui.transcript import samples
from tests.ui.transcript.samples import call, exchanges, reply
from turnstile.core.events import RunStarted, TextStreamed
from turnstile.render.waterfall import waterfall
from turnstile.ui.transcript.widget import warm_up

COLUMNS, ROWS = 120, 40
SECTION = (
    "## Finding {0}\n\nThe **cash flow** in period {0} covers the `debt service` with room to spare, and the "
    "statements agree.\n\n- revenue rose\n- costs held\n\n```python\nratio_{0} = income / payments\n```\n\n"
    "| month | net |\n|---|---|\n| May | {0} |\n\n"
)
FUNCTION = 'def ratio_{0}(income, payments):\n    """Cover in period {0}."""\n    return income / payments  # {0}\n\n'
SHAPES = {
    "mixed": ("", SECTION),
    "code": ("```python\n", FUNCTION),
    "table": ("| id | name | net |\n|--|--|--:|\n", "| {0} | **Bakery** no. {0} | {0}00 |\n"),
    "list": ("", "- item {0} has *some* words in it\n"),
    "one line": ("", "The **cash flow** of {0} covers it. "),
}
KEYS = "абвгдежзийклмнопрстуфхцчшщ"
"""Each shows on screen for the first time when it is typed."""


def answer(shape, kilobytes):
    start, piece = SHAPES[shape]
    return start + "".join(map(piece.format, range(1000 * kilobytes // len(piece))))


def report(name, **figures):
    shown = (f"{key.replace('_', ' ')} {float(f'{value:.3g}'):g}" for key, value in figures.items())
    print(f"{name:26}", "  ".join(shown), flush=True)


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self._process = descriptor, psutil.Process(process.pid)

    def cpu(self):
        return sum(self._process.cpu_times()[:2])

    def idle(self, seconds):
        """The CPU time that so many seconds take."""
        before, deadline = self.cpu(), time.monotonic() + seconds
        while select.select([self._descriptor], [], [], max(0, deadline - time.monotonic()))[0]:
            os.read(self._descriptor, 1 << 16)
        return self.cpu() - before

    def type(self, keys, until):
        """Milliseconds until those words are drawn."""
        start, seen = time.monotonic(), b""
        os.write(self._descriptor, keys.encode())
        while until.encode() not in seen:
            assert select.select([self._descriptor], [], [], 60)[0], f"{until} never showed"
            seen = seen[-20:] + os.read(self._descriptor, 1 << 16)
        return 1000 * (time.monotonic() - start)


@contextmanager
def chatting(api):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        Home(Path(folder))
        env = {"TURNSTILE_HOME": folder, "HOME": folder, "ANTHROPIC_BASE_URL": api.url, "TERM": "xterm-256color"}
        env |= {"ANTHROPIC_API_KEY": "sk-ant-dummy", "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        with subprocess.Popen([TURNSTILE], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=folder) as child:
            terminal = Terminal(ours, child)
            try:
                while terminal.idle(2) > 0.05:  # The SDKs are loading.
                    pass
                yield terminal
            finally:
                child.terminate()
                terminal.idle(1)


async def chat():
    for kilobytes in (40, 400):
        streamed = Reply([text(answer("mixed", kilobytes) + "LASTWORD")], delta_chars=16, delta_seconds=0.004)
        with closing(FakeAPI(lambda _, streamed=streamed: streamed)) as api, chatting(api) as terminal:
            terminal.type("zq", until="zq")
            before = terminal.cpu()
            terminal.type("\r", until="LASTWORD")
            shown, figures = time.monotonic(), {"CPU_s": terminal.cpu() - before}
            terminal.idle(1)
            figures |= {"last_delta_ms": 1000 * (shown - api.exchanges[-1].answered), "idle_CPU_s": terminal.idle(3)}
            terminal.type("again\r", until="again")
            keys = []
            for key in KEYS:
                terminal.idle(0.23)
                keys.append(terminal.type(key, until=key))
            report(f"{kilobytes} KB, 250 deltas/s", **figures, key_ms=statistics.median(keys), worst_key_ms=max(keys))


@asynccontextmanager
async def reading(stored=None):
    async with samples.reading(stored=stored, size=(COLUMNS, ROWS)) as (app, pilot):
        await warm_up()

        def timed(action, *arguments):
            """Milliseconds for the action and its frame."""
            start = time.thread_time()
            action(*arguments)
            app.rows()
            return 1000 * (time.thread_time() - start)

        yield app.transcript, pilot, timed


async def searched(transcript, words):
    """How long a search takes, and the longest that a key would wait meanwhile."""
    search, times = asyncio.create_task(transcript.search(words, backwards=True)), [time.thread_time()]
    while not search.done():
        await asyncio.sleep(0.0005)
        times.append(time.thread_time())
    return {"search_ms": 1000 * (times[-1] - times[0]), "key_waits_ms": 1000 * max(b - a for a, b in pairwise(times))}


async def frames():
    """What a key may have to wait for while an answer streams, 25 deltas to the frame."""

    def stream(piece):
        for at in range(0, len(piece), 16):
            transcript.show(TextStreamed(piece[at : at + 16], 0))

    async with reading() as (transcript, _, timed):
        for shape, kilobytes in ((shape, kilobytes) for shape in SHAPES for kilobytes in (40, 400)):
            whole = answer(shape, kilobytes)
            transcript.load([])
            times = []
            for at in range(0, len(whole), 400):
                times.append(timed(stream, whole[at : at + 400]))
                await asyncio.sleep(0)  # Or stopped timers pile up, and slow the garbage collector.
            times.append(timed(transcript.show, reply(whole)))
            opened = timed(transcript.load, [reply(whole)])
            report(f"{kilobytes} KB, {shape}", frame_ms=statistics.mean(times), worst_ms=max(times), open_ms=opened)


async def history():
    """Of every four messages, two are a prompt and its answer, and two a call and its result."""
    result = {"business": "Café Example", "months": [{"month": n, "net": 100 * n} for n in range(12)]}
    for messages in (10, 10, 5000, 50_000):
        talk = exchanges(-(-messages // 4))
        rounds = (
            [talk[n], *call(str(n), "bank.lookup", {"key": n}, result), talk[n + 1]] for n in range(len(talk))[::2]
        )
        events = [event for happenings in rounds for event in happenings]
        gc.freeze()
        async with reading() as (transcript, pilot, timed):
            figures = {"open_ms": timed(transcript.load, events), "scroll_ms": timed(transcript.page_up)}
            start = time.thread_time()
            await pilot.resize_terminal(90, 30)
            figures["resize_ms"] = 1000 * (time.thread_time() - start)
            report(f"{messages:,} messages", **figures, **await searched(transcript, "cash flow of case 0 "))


async def large():
    line, record = "A line of a very long log file, and one of many..\n", json.dumps({"id": 1, "name": "Bakery" * 4})
    for name, megabytes, make in (
        ("input", 1, lambda size: ({"text": "word " * (size // 5) + "needle"}, "ok")),
        ("result, lines", 50, lambda size: ({}, line * (size // len(line)) + "needle")),
        ("result, JSON", 50, lambda size: ({}, "[" + f"{record}, " * (size // len(record)) + '"needle"]')),
    ):
        for size in (megabytes, 10 * megabytes):
            arguments, result = make(size * 1_000_000)
            async with reading({"c": result}) as (transcript, _, timed):
                opened = timed(transcript.load, call("c", "bank.lookup", arguments, "preview", stored=True))
                transcript.action_first()
                figures = {"unfold_ms": timed(transcript.action_fold), "end_ms": timed(transcript.follow)}
                transcript.action_first()
                transcript.action_fold()
                report(f"{size} MB {name}", open_ms=opened, **figures, **await searched(transcript, "need"))


async def programs():
    """A program's calls: half of them reads, and the others writes."""
    for calls in (10_000, 100_000):
        start, end = samples.program("pass")
        pairs = (samples.read(n, parent="p") + call(f"w{n}", "bank.pay", {}, parent="p") for n in range(calls // 2))
        events = [*start, *(event for pair in pairs for event in pair), end]
        gc.freeze()
        async with reading() as (transcript, _, timed):
            figures = {"open_ms": timed(transcript.load, events[:-2]), "frame_ms": timed(transcript.show, events[-2])}
            figures["trace_ms"] = timed(
                lambda events: transcript.add(waterfall([RunStarted("", "", {}), *events])), events
            )
            report(f"{calls:,} nested calls", **figures, **await searched(transcript, "nowhere"))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (chat, frames, history, large, programs)}
    for name in sys.argv[1:] or jobs:
        asyncio.run(jobs[name]())
