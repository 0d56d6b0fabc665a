"""Which parts of two sequences are the same, found in bounded time."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate

MOST_STEPS = 1_000_000


@dataclass(frozen=True)
class Stretch:
    """Places in both sequences: they hold the same items, or the old ones gave way to the new."""

    same: bool
    old: range
    new: range


def stretches(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    """They cover both sequences in order. What would take too long to match counts as changed."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    old_end = len(old) - tail
    new_end = len(new) - tail
    middle = [
        Stretch(tag == "equal", range(head + a, head + b), range(head + c, head + d))
        for tag, a, b, c, d in _BoundedMatcher(old[head:old_end], new[head:new_end]).get_opcodes()
    ]
    first = Stretch(True, range(head), range(head))
    last = Stretch(True, range(old_end, len(old)), range(new_end, len(new)))
    return [stretch for stretch in (first, *middle, last) if stretch.old or stretch.new]


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))


class _BoundedMatcher(SequenceMatcher[str]):
    """The library's matcher, which can take cubic time, with a budget."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._steps_before = [0, *accumulate(1 + len(places.get(item, ())) for item in old)]
        self._steps_left = MOST_STEPS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        steps = self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if steps > self._steps_left:
            return Match(alo, blo, 0)
        self._steps_left -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)
