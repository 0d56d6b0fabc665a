"""One row in place of many calls."""

from collections import Counter, defaultdict

from rich.segment import Segment

from turnstile.render.lines import MUTED, PLAIN, PRIMARY, SUCCESS, WARNING, Part
from turnstile.ui.transcript.blocks import Block, Row, joined, spinner
from turnstile.ui.transcript.calls import PHASES, Call, Phase

FEWEST_FOLDED = 3
MOST_STANDING_OUT = 10
"""Of the calls in one phase. The rest are counted in the fold's row."""
QUIET: tuple[Phase, ...] = ("proposed", "running", "done")


class Fold(Row):
    """Stands for a run of reads, or of a program's calls. Writes, and calls that need a look, keep their own rows."""

    def __init__(self) -> None:
        self.members: list[Block] = []
        """Its calls, and the thinking between them."""
        self._phases: dict[Call, Phase] = {}
        self._in_phase: Counter[Phase] = Counter()
        self._names: Counter[str] = Counter()
        self._standing_out: dict[Phase, set[Call]] = defaultdict(set)
        self._writes = 0

    @property
    def calls(self) -> int:
        return len(self._phases)

    @property
    def source(self) -> str:
        return "\n".join(f"{name} ×{times:,}" for name, times in self._names.most_common())

    def take(self, block: Block) -> None:
        self.members.append(block)
        block.fold = self
        if isinstance(block, Call):
            self._names[block.name] += 1
            self._writes += not block.read_only
            self.recount(block)

    def recount(self, call: Call) -> None:
        """Notes how far one of its calls has come."""
        if before := self._phases.get(call):
            self._in_phase[before] -= 1
            self._standing_out[before].discard(call)
        self._phases[call] = phase = call.phase
        self._in_phase[phase] += 1
        needs_a_look = phase not in QUIET or not call.read_only or call.has_more_to_show
        if needs_a_look and len(self._standing_out[phase]) < MOST_STANDING_OUT:
            self._standing_out[phase].add(call)

    def covers(self, block: Block) -> bool:
        if self.unfolded or self.calls < FEWEST_FOLDED:
            return False
        return not (isinstance(block, Call) and block in self._standing_out[self._phases[block]])

    def build(self) -> list[Part]:
        title = f"{self.calls:,} {'calls' if self._writes else 'reads'}"
        names = joined(*(f"{name} ×{times:,}" for name, times in self._names.most_common(10)))
        troubles = [f"{n:,} {PHASES[phase].words}" for phase, n in self._in_phase.items() if n and phase not in QUIET]
        done = self._in_phase["done"]
        if self._in_phase["running"]:
            sign = Segment(spinner(), PRIMARY)
        elif done == self.calls:
            sign = Segment("✓", SUCCESS)
        else:
            sign = Segment("!", WARNING) if troubles else Segment("○", MUTED)
        progress = f"{done:,} done" if done < self.calls else ""
        state = Segment(joined(*troubles, progress), WARNING if troubles else MUTED)
        return [self.head(sign, Segment(title, PLAIN), names, state)]
