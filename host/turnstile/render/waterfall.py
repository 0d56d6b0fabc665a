"""Where the time and the money of each run went."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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

Step = RequestRecord | CallRecord
Stretch = tuple[str, float, float]


@dataclass(frozen=True, eq=False)
class Bar:
    text: str
    indent: int
    stretches: list[Stretch]
    note: Segment
    start: float
    seconds: float

    def lines(self, width: int) -> list[Line]:
        label = min(WIDEST_LABEL, max(width - TIME - COST, 8) * 5 // 9)
        room = max(1, width - label - TIME - COST - 1)
        cells = [Segment(" ")] * room
        for kind, start, end in self.stretches:
            first = min(room - 1, round(room * (start - self.start) / self.seconds))
            last = min(room, max(first + 1, round(room * (end - self.start) / self.seconds)))
            cells[first:last] = [KINDS[kind]] * (last - first)
        name = set_cell_size(" " * self.indent + clip(self.text, label - self.indent), label + 1)
        took = duration(sum(end - start for _, start, end in self.stretches)) if self.stretches else ""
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
    for step, label, indent in _labelled(nested, None, 0):
        yield Bar(label, indent, _stretches(step), _note(step), start, seconds or 1.0)

    legend: Line = []
    for kind, mark in KINDS.items():
        if spent := _covered(stretch for stretch in stretches if stretch[0] == kind):
            legend += [mark, Segment(f" {kind} {duration(spent)}   ", MUTED)]
    yield Drawn(" ".join(KINDS), lambda width: wrap(legend, width))


def _title(title: str, facts: str, width: int) -> Line:
    line = [Segment(clip(title, width - len(facts)), BOLD)]
    return [*line, spaces(width - length(line) - len(facts)), Segment(facts[:width], PLAIN)]


def _labelled(nested: dict[str | None, list[Step]], parent: str | None, indent: int) -> Iterator[tuple[Step, str, int]]:
    turn = 0
    for step in nested.pop(parent, ()):
        if isinstance(step, CallRecord):
            yield step, ".".join(filter(None, (step.server, step.tool))), indent + 2
            yield from _labelled(nested, step.call_id, indent + 4)
        elif step.use == "kept":
            yield step, f"turn {(turn := turn + 1)} · {step.model}", indent
        else:
            yield step, f"{step.use} · {step.model}", indent


def _stretches(step: Step) -> list[Stretch]:
    if isinstance(step, RequestRecord):
        return [("model", step.start, step.start + step.seconds)]
    waited = [("waiting for you", step.start, step.start + step.waited)] if step.waited else []
    return waited if step.sent is None else [*waited, ("tools", step.sent, step.end)]


def _note(step: Step) -> Segment:
    if isinstance(step, RequestRecord):
        return Segment(dollars(step.cost))
    style = ERROR if step.outcome == "failed" else WARNING
    return Segment("" if step.outcome == "done" else OUTCOME_LABELS[step.outcome], style)


def _covered(stretches: Iterable[Stretch]) -> float:
    """What ran side by side counts once."""
    total = reached = 0.0
    for _, start, end in sorted(stretches):
        total, reached = total + max(0.0, end - max(start, reached)), max(reached, end)
    return total
