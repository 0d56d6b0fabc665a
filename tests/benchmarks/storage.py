"""Times the store: python -m tests.benchmarks.storage [--scale 10]

Listing 10,000 conversations, and opening one of 5,000 messages, must each take under 0.2 s.
The limit grows with --scale.
"""

import argparse
import contextlib
import io
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.store.samples import exchange, paid, save
from turnstile.cli.main import run
from turnstile.core.conversation import Conversation
from turnstile.store.conversations import Store

LIMIT = 0.2
chance = random.Random(1)
WORDS = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(20_000)]


def prose(words):
    return " ".join(chance.choices(WORDS, k=words))


def turn(name, calls):
    """Two messages, and two more for each call."""
    rounds = [event for n in range(calls) for event in paid(f"{name}_{n}", prose(80), amount=n, to=prose(2))]
    return exchange(prose(15), prose(100), rounds)


def measure(title, work, repeats=5):
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"{title:44}{statistics.median(walls) * 1000:9.2f} ms{statistics.median(cpus) * 1000:9.2f} ms CPU")
    return statistics.median(walls)


def main(folder, scale):
    store, conversations, messages = Store(folder), int(10_000 * scale), int(5_000 * scale)
    ids = [save(store, turn("c", calls=1)) for _ in range(conversations - 1)]
    long = save(store, [event for n in range(messages // 10) for event in turn(f"c{n}", calls=4)])

    def print_list():
        with contextlib.redirect_stdout(io.StringIO()):
            run(["sessions", "list"])

    def open_long():
        with contextlib.closing(store.open(long)):
            conversation = Conversation()
            for event in store.events(long):
                conversation.apply(event)
        assert len(conversation.messages) == messages

    print(f"The database holds {(folder / 'conversations.db').stat().st_size / 1e6:.0f} MB. Medians:")
    measure(f"list {conversations:,} conversations", store.list)
    limited = [measure("the same as `sessions list`", print_list), measure(f"open {messages:,} messages", open_long)]
    measure("search for two words", lambda: store.list(f"{WORDS[0]} {WORDS[1]}"))
    measure("search for one letter", lambda: store.list("e"))
    measure("fork the long one", lambda: store.fork(long, None), repeats=1)
    measure("delete one", lambda: store.delete(ids.pop()), repeats=1)
    with contextlib.closing(store.open(long)) as journal:
        events = [event for n in range(200) for event in paid(f"more{n}", prose(80))]
        measure(f"append {len(events):,} events to the long one", lambda: list(map(journal.append, events)))
        measure("append one durably", lambda: journal.append(events[3], durable=True), repeats=51)
    store.close()
    return max(limited) >= LIMIT * max(1, scale)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    with tempfile.TemporaryDirectory() as os.environ["TURNSTILE_HOME"]:
        sys.exit(main(Path(os.environ["TURNSTILE_HOME"]), parser.parse_args().scale))
