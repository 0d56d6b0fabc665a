"""Which lines are in view. A place is a block, a part and a line, so the total height is never needed."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rich.segment import Segment

from turnstile.render.lines import FAINT, Line, Part, length
from turnstile.ui.transcript.blocks import Block
from turnstile.ui.transcript.model import TranscriptModel

NESTING = Segment("  │", FAINT)
NOTHING: Line = []


class Place(NamedTuple):
    """A line of the transcript."""

    block: int
    part: int = 0
    line: int = -1
    """-1 is the blank line above a block, or else its first."""


class Shown(NamedTuple):
    """A line, laid out."""

    place: Place
    margin: Line
    line: Line


class Viewport:
    """A window on the blocks, which lays out only the lines that it shows."""

    def __init__(self, model: TranscriptModel) -> None:
        self.model = model
        self.width = 80
        self.height = 24
        self.rows: list[Shown] = []
        """As of the last update: an event since then may have moved or removed their blocks."""
        self._top: tuple[Block, Place] | None = None
        """None while following the end. The block is held because others can be put in before it."""
        self._laid_out: dict[tuple[Part, int], list[Line]] = {}
        self._laid_out_before = self._laid_out
        """Only what the last update used is kept: each frame of a stream leaves an outdated part behind."""

    @property
    def following(self) -> bool:
        return self._top is None

    def update(self) -> None:
        self._laid_out_before = self._laid_out
        self._laid_out = {}
        if self._top:
            self.rows = list(islice(self.down(self._top[1]._replace(block=self._top[0].index)), self.height + 1))
            if len(self.rows) > self.height:
                self.rows.pop()
                return
            self._top = None
        self.rows = list(islice(self.up(Place(len(self.model.blocks))), self.height))[::-1]

    def follow(self) -> None:
        self._top = None

    def hold(self) -> None:
        """Keeps the top line where it is through a change."""
        if self.rows:
            self.go(self.rows[0].place)

    def go(self, place: Place, above: int = 0) -> None:
        """Shows a place with that many lines above it."""
        for row in islice(self.up(place), above):
            place = row.place
        if place.block < len(self.model.blocks):
            self._top = self.model.blocks[place.block], place

    def scroll(self, lines: int) -> None:
        self.update()
        if self.rows and lines < 0:
            self.go(self.rows[0].place, -lines)
        elif self.rows and not self.following:
            *_, last = islice(self.down(self.rows[0].place), lines + 1)
            self.go(last.place)

    def reveal(self, block: Block) -> None:
        """Scrolls as little as shows the block, or the start of a tall one."""
        self.update()
        start = Place(block.index)
        own = [row for row in islice(self.down(start), self.height) if row.place.block == block.index]
        if own[0].place < self.rows[0].place or len(own) == self.height:
            self.go(start)
        elif own[-1].place > self.rows[-1].place:
            self.go(own[-1].place, self.height - 1)

    def part_rows(self, block: Block, part: int) -> list[Shown]:
        margin, lines = self._part(block, part, keep=False)
        return [Shown(Place(block.index, part, index), margin, line) for index, line in enumerate(lines)]

    def down(self, start: Place) -> Iterator[Shown]:
        """From a place on; one that no longer exists stands for the nearest that does."""
        blocks = self.model.blocks
        for index in range(start.block, len(blocks)):
            if (block := blocks[index]).hidden:
                continue
            first, skip = (min(start.part, len(block.parts) - 1), start.line) if index == start.block else (0, -1)
            if skip < 0 and not first and self._spaced(index):
                yield Shown(Place(index), NOTHING, NOTHING)
            for part in range(first, len(block.parts)):
                margin, lines = self._part(block, part)
                for line in range(max(0, min(skip, len(lines) - 1)) if part == first else 0, len(lines)):
                    yield Shown(Place(index, part, line), margin, lines[line])

    def up(self, end: Place) -> Iterator[Shown]:
        """The rows before a place, nearest first."""
        blocks = self.model.blocks
        for index in range(min(end.block, len(blocks) - 1), -1, -1):
            if (block := blocks[index]).hidden:
                continue
            last = len(block.parts) - 1
            for part in range(min(end.part, last) if index == end.block else last, -1, -1):
                margin, lines = self._part(block, part)
                count = min(end.line, len(lines)) if (index, part) == end[:2] else len(lines)
                for line in range(count - 1, -1, -1):
                    yield Shown(Place(index, part, line), margin, lines[line])
            if Place(index) < end and self._spaced(index):
                yield Shown(Place(index), NOTHING, NOTHING)

    def thumb(self) -> range:
        """The rows that the scrollbar's thumb covers; none if everything is in view."""
        if not self.rows or (self.following and not next(self.up(self.rows[0].place), None)):
            return range(0)
        total, height = self.model.weight, self.height
        size = max(1, min(height - 2, height * height // total))
        if self.following:
            return range(height - size, height)
        above, below = self._guessed_line(self.rows[0].place), total - self._guessed_line(self.rows[-1].place)
        start = min(height - size - 1, round((height - size) * above / (above + below)))
        return range(start, start + size)

    def drag(self, share: float) -> None:
        """Goes to that share of the way down."""
        if share >= 1 or not self.model.blocks:
            return self.follow()
        line = max(0.0, share) * max(1, self.model.weight - self.height)
        block = self.model.blocks[self.model.index_at(line)]
        start, end = self.model.span(block.index)
        part, within = divmod(len(block.parts) * min(0.999999, (line - start) / (end - start)), 1)
        return self.go(Place(block.index, int(part), int(within * len(self._part(block, int(part))[1]))))

    def _guessed_line(self, place: Place) -> float:
        block, (start, end) = self.model.blocks[place.block], self.model.span(place.block)
        within = max(0, place.line) / len(self._part(block, place.part)[1])
        return start + (end - start) * (place.part + within) / len(block.parts)

    def _spaced(self, index: int) -> bool:
        blocks = self.model.blocks
        return index > 0 and not (blocks[index].compact and blocks[index - 1].compact)

    def _part(self, block: Block, part: int, *, keep: bool = True) -> tuple[Line, list[Line]]:
        margin = block.margin(part)
        if block.depth:
            margin = [NESTING] * block.depth + margin
        key = piece, width = block.parts[part], max(8, self.width - length(margin))
        lines = self._laid_out.get(key) or self._laid_out_before.get(key) or piece.lines(width) or [[]]
        if keep:
            self._laid_out[key] = lines
        return margin, lines
