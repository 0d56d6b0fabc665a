"""What a batch shows on stderr while it runs: a bar in a terminal, and a line for each row that needs attention."""

import sys
import time
from collections import Counter
from typing import TYPE_CHECKING, Self

from turnstile.app.batch.items import Item, ItemStatus
from turnstile.base.wire import shorten
from turnstile.cli.output import tell
from turnstile.core.events import Event, Noticed, RequestRetried, RunEnded
from turnstile.core.spend import Spend
from turnstile.render.figures import dollars, duration
from turnstile.render.safe import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

WORDS: dict[ItemStatus, str] = {"limit": "at a limit", "interrupted": "unfinished"}
RETRIES_TOLD_EVERY = 30
"""Seconds."""
NOTICES_TOLD = 200


def counted(counts: Counter[ItemStatus]) -> str:
    return ", ".join(f"{count:,} {_words(status)}" for status, count in counts.most_common())


class BatchProgress:
    """Hears the events of all rows, and tells what they have in common only once."""

    def __init__(self, total: int, spend: Spend, *, verbose: bool) -> None:
        self._total = total
        self._spend = spend
        self._verbose = verbose
        self._counts = Counter[ItemStatus]()
        self._notices: set[str] = set()
        self._started = time.monotonic()
        self._quiet_until = 0.0
        self._bar = _new_bar(total) if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def listen(self, event: Event) -> None:
        match event:
            case Noticed() if event.text not in self._notices and len(self._notices) < NOTICES_TOLD:
                self._notices.add(event.text)
                tell(event.text)
            case RequestRetried() if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + RETRIES_TOLD_EVERY
                tell(f"{event.reason}. Trying again in {event.delay:.1f} s.")

    def row_ended(self, item: Item, end: RunEnded) -> None:
        self._counts[end.status] += 1
        if self._verbose or end.status not in ("answered", "waiting"):
            tell(
                f"Line {item.row.line} ({item.conversation}): {_words(end.status)}. {shorten(one_line(end.text), 300)}"
            )
        if self._bar:
            done = self._counts.total()
            left = (time.monotonic() - self._started) / done * (self._total - done)
            others = counted(Counter({status: n for status, n in self._counts.items() if status != "answered"}))
            parts = [dollars(self._spend.cost), f"{duration(max(1, round(left)))} left", others]
            self._bar.update(self._bar.task_ids[0], completed=done, description=" · ".join(filter(None, parts)))


def _words(status: ItemStatus) -> str:
    return WORDS.get(status, status.replace("_", " "))


def _new_bar(total: int) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    bar = Progress(
        SpinnerColumn(),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=total)
    return bar
