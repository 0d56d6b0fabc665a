"""Where the time and the money of each run went."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import set_cell_size
from rich.segment import Segment

from turnstile.core.events import Event
from turnstile.core.trace import OUTCOME_LABELS, CallRecord, RequestRecord, RunRecord, trace
from turnstile.render.figures import dollars, duration
from turnstile.render.lines import (
    BOLD,
    ERROR,
    MUTED,
    PLAIN,
    PRIMARY,
    SUCCESS,
    WARNING,
    Drawn,
    Line,
    Part,
    PartsView,
    clip,
    length,
    plain,
    spaces,
    wrap,
)

# Each kind of time has a texture as well as a colour.
KINDS = {"model": Segment("█", PRIMARY), "tools": Segment("▒", SUCCESS), "waiting for you": Segment("┄", WARNING)}
TIME, COST, WIDEST_LABEL = 12, 9, 36
MOST_NESTED_BARS = 30
"""A program or subagent with more calls gets one bar for each tool and outcome."""

Step = RequestRecord | CallRecord
Stretch = tuple[str, float, float]


class Span(NamedTuple):
    """The time that the whole width stands for."""

    start: float
    seconds: float


@dataclass(frozen=True, eq=False)
class Bar:
    """A line of the waterfall."""

    text: str
    indent: int
    stretches: list[Stretch]
    note: Segment
    span: Span

    def lines(self, width: int) -> list[Line]:
        label = min(WIDEST_LABEL, max(width - TIME - COST, 8) * 5 // 9)
        room = max(1, width - label - TIME - COST - 1)
        cells = [Segment(" ")] * room
        for kind, start, end in self.stretches:
            first = min(room - 1, round(room * (start - self.span.start) / self.span.seconds))
            last = min(room, max(first + 1, round(room * (end - self.span.start) / self.span.seconds)))
            cells[first:last] = [KINDS[kind]] * (last - first)
        name = set_cell_size(" " * self.indent + clip(self.text, label - self.indent), label + 1)
        took = duration(_covered(self.stretches)) if self.stretches else ""
        figures = [Segment(took.rjust(TIME), MUTED), Segment(self.note.text.rjust(COST), self.note.style)]
        return [[Segment(name), *Segment.simplify(cells), *figures]]


def waterfall(events: Iterable[Event]) -> PartsView:
    runs: list[RunRecord] = []
    steps: dict[int | None, list[Step]] = defaultdict(list)
    for record in trace(events):
        if isinstance(record, RunRecord):
            runs.append(record)
        else:
            steps[record.run].append(record)
    parts = [part for run in runs for part in (*plain(""), *_run(run, steps[run.run], numbered=len(runs) > 1))]
    return PartsView(parts[1:] or plain("Nothing has run yet.", MUTED))


def _run(run: RunRecord, steps: list[Step], *, numbered: bool) -> Iterator[Part]:
    stretches = [stretch for step in steps for stretch in _stretches(step)]
    start = min([run.start, *(start for _, start, _ in stretches)])
    seconds = max([run.start + run.seconds, *(end for _, _, end in stretches)]) - start
    facts = f"  {run.status} · {duration(seconds)} · {'cost ' * (run.cost is None)}{dollars(run.cost)}"
    title = (f"Run {run.run}" if numbered else "Run") + (f": {run.prompt[:400]}" if run.prompt else "")
    yield Drawn(title + facts, lambda width: [_title(title, facts, width)])

    nested: dict[str | None, list[Step]] = defaultdict(list)
    for step in steps:
        nested[step.parent].append(step)
    span = Span(start, seconds or 1.0)
    yield from _bars(nested, None, 0, span)
    while nested:  # What an earlier run's subagent or program did in this one.
        yield from plain("  taken up again", MUTED)
        yield from _bars(nested, next(iter(nested)), 4, span)

    # A subagent's or a program's time is that of its steps, or its waiting would count as work.
    parents = {step.parent for step in steps}
    leaves = [step for step in steps if isinstance(step, RequestRecord) or step.call_id not in parents]
    legend: Line = []
    for kind, mark in KINDS.items():
        if spent := _covered(stretch for step in leaves for stretch in _stretches(step) if stretch[0] == kind):
            legend += [mark, Segment(f" {kind} {duration(spent)}   ", MUTED)]
    yield Drawn(" ".join(KINDS), lambda width: wrap(legend, width))


def _title(title: str, facts: str, width: int) -> Line:
    line = [Segment(clip(title, width - len(facts)), BOLD)]
    return [*line, spaces(width - length(line) - len(facts)), Segment(facts[:width], PLAIN)]


def _bars(nested: dict[str | None, list[Step]], parent: str | None, indent: int, span: Span) -> Iterator[Bar]:
    """Takes the steps that it draws out of `nested`."""
    steps = nested.pop(parent, [])
    calls = [step for step in steps if isinstance(step, CallRecord)]
    summed_up = parent is not None and len(calls) > MOST_NESTED_BARS
    turn = 0
    for step in steps:
        if isinstance(step, RequestRecord):
            turn += step.use == "kept"
            label = f"turn {turn}" if step.use == "kept" else step.use
            yield Bar(f"{label} · {step.model}", indent, _stretches(step), _note(step), span)
        elif not summed_up:
            yield Bar(_name(step), indent + 2, _whole(step, nested.get(step.call_id, [])), _note(step), span)
            yield from _bars(nested, step.call_id, indent + 4, span)
    if summed_up:
        yield from _sums(calls, indent + 2, span)


def _sums(calls: list[CallRecord], indent: int, span: Span) -> Iterator[Bar]:
    alike: dict[tuple[str, str], list[CallRecord]] = defaultdict(list)
    for call in calls:
        alike[_name(call), call.outcome].append(call)
    for (name, _), group in alike.items():
        stretches = [stretch for call in group for stretch in _stretches(call)]
        yield Bar(f"{len(group):,}× {name}", indent, stretches, _note(group[0]), span)


def _name(call: CallRecord) -> str:
    return ".".join(filter(None, (call.server, call.tool)))


def _stretches(step: Step) -> list[Stretch]:
    if isinstance(step, RequestRecord):
        return [("model", step.start, step.start + step.seconds)]
    waited = [("waiting for you", step.start, step.start + step.waited)] if step.waited else []
    return waited if step.sent is None else [*waited, ("tools", step.sent, step.end)]


def _whole(call: CallRecord, inner: list[Step]) -> list[Stretch]:
    """A call that was taken up again has the times of its last go, so its steps tell when it began."""
    if not (stretches := [stretch for step in inner for stretch in _stretches(step)]):
        return _stretches(call)
    began = min(start for _, start, _ in stretches)
    return [("tools", began, max(end for _, _, end in stretches)), *_stretches(call)]


def _note(step: Step) -> Segment:
    if isinstance(step, RequestRecord):
        return Segment(dollars(step.cost))
    style = ERROR if step.outcome == "failed" else WARNING
    return Segment("" if step.outcome == "done" else OUTCOME_LABELS[step.outcome], style)


def _covered(stretches: Iterable[Stretch]) -> float:
    """What ran side by side counts once."""
    total = reached = 0.0
    for start, end in sorted(stretch[1:] for stretch in stretches):
        total, reached = total + max(0.0, end - max(start, reached)), max(reached, end)
    return total
