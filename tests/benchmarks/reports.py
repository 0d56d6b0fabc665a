"""Each report on 10,000 conversations, less the start-up on none: python -m tests.benchmarks.reports."""

import os
import resource
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.fakes.world import TURNSTILE
from turnstile.base.wire import text_block
from turnstile.core.events import CallDecided, CallFinished, CallProposed, CallStarted, PromptSent, ReplyReceived
from turnstile.core.gate.evidence import Source
from turnstile.store.database import Database
from turnstile.store.journal import add_conversation, save_event

CONVERSATIONS, DAYS = 10_000, 90
REPORTS = [
    "cost",
    "cost --format csv",
    "decisions",
    "decisions --since 7d --tool loans.record_decision --format csv",
    "decisions --format csv",
    "decisions --format json",
]


def events(number):
    """Three requests, a trusted read and a decision."""
    at = time.time() - 86_400 * DAYS * number / CONVERSATIONS
    target = {"application_id": f"APP-{number:06}"}
    decision = target | {"decision": "approve", "amount": 500 * (number % 400), "reason": f"Cover of {number / 1000}"}
    sources = [vars(Source(argument=name, origin="claude", note="Claude's own")) for name in decision]
    yield PromptSent("Review it", at=at)
    for turn in range(3):
        yield ReplyReceived("claude-opus-5-5", [], "end_turn", {"input_tokens": 900}, 0.01, 1.0, at=at + turn)
    for id, tool, arguments, decided in (
        (f"r{number}", "get_application", target, {"by": "mode", "who": "trusted read"}),
        (f"w{number}", "record_decision", decision, {"by": "person", "who": "avery", "sources": sources}),
    ):
        yield CallProposed(id, "loans", tool, arguments, read_only=arguments is target, at=at)
        yield from (CallDecided(id, True, at=at, **decided), CallStarted(id, arguments is target, at=at))
        yield CallFinished(id, "done", [text_block("x" * 500)], at=at)


def cpu_seconds(home, report):
    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        environment = os.environ | {"TURNSTILE_HOME": home}
        subprocess.run([TURNSTILE, "report", *report.split()], env=environment, capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(3))


def main():
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as full:
        with closing(Database(Path(full))) as database, database.write() as connection:
            for number in range(CONVERSATIONS):
                add_conversation(connection, id := f"c{number:07}")
                for event in events(number):
                    save_event(connection, id, event)
        for report in REPORTS:
            start_up = cpu_seconds(empty, report)
            print(f"{cpu_seconds(full, report) - start_up:5.2f} s beyond {start_up:4.2f} s  report {report}")


if __name__ == "__main__":
    main()
