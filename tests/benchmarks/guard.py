"""How long the guard takes after 10 MB of results: python -m tests.benchmarks.guard [MEGABYTES]."""

import random
import statistics
import sys
import time
import tracemalloc

from turnstile.base.wire import dumps, text_block
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallStarted, PromptSent
from turnstile.core.gate import guard
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.tools.tool import Tool

NOTE = Tool("loans", "add_note", "", {}, {"destructiveHint": False, "openWorldHint": False})
chance = random.Random(1)
VOCABULARY = ["".join(chance.choices("etaoinshrdlcum", k=chance.randint(2, 9))) for _ in range(20_000)]
FREQUENCIES = [1 / rank for rank in range(1, len(VOCABULARY) + 1)]
WORDS = chance.choices(VOCABULARY, FREQUENCIES, k=3_000_000)


def prose(length):
    start = chance.randrange(len(WORDS) - length)
    return " ".join(WORDS[start : start + length])


def record(number):
    figures = {f"figure_{index}": chance.randrange(10**6) for index in range(10)}
    return {"application_id": f"APP-{number:06}", "business": prose(3).title(), **figures, "text": prose(110)}


RESULTS = {
    "records of 1 KB": lambda number: dumps(record(number)),
    "documents of 40 KB": lambda number: prose(6000),
    "tables of 1 MB": lambda number: dumps([record(1000 * number + row) for row in range(1000)]),
}


def events(result, size):
    yield PromptSent("Review the applications, and add a note to each.")
    number = 0
    while size > 0:
        number += 1
        id, text = f"call_{number}", result(number)
        size -= len(text)
        yield CallProposed(id, "loans", "get", {"cursor": number}, read_only=True)
        yield from (CallDecided(id, True, "mode", ""), CallStarted(id, True))
        yield CallFinished(id, "done", [text_block(text)])


def folded(history):
    provenance = Provenance(lambda _: None)
    started = time.process_time()
    for event in history:
        provenance.apply(event)
    queued = time.process_time()
    provenance.catch_up()
    return provenance, queued - started, time.process_time() - queued


def judging(provenance):
    for number in range(1, 501):
        arguments = {
            "application_id": f"APP-{number:06}",
            "amount": 48000 + number,
            "title": prose(3),
            "text": prose(60),
        }
        started = time.process_time()
        guard.examine(provenance, NOTE, arguments, arguments)
        yield 1000 * (time.process_time() - started)


def main(megabytes=10):
    print("results              resume ms  reading s  memory MB  judging ms: median  99th")
    for name, result in RESULTS.items():
        history = list(events(result, float(megabytes) * 1e6))
        provenance, queueing, reading = folded(history)
        times = sorted(judging(provenance))
        tracemalloc.start()
        provenance = folded(history)
        memory = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        figures = f"{statistics.median(times):18.2f}  {times[-5]:4.2f}"
        print(f"{name:19}  {1000 * queueing:9.1f}  {reading:9.2f}  {memory:9.0f}  {figures}")


if __name__ == "__main__":
    main(*sys.argv[1:])
