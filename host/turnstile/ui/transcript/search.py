"""Finds text as it reads on screen, and lays out only what could hold it."""

import asyncio
import re
import time
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from turnstile.base.background import PAUSE_SECONDS
from turnstile.render.lines import text_in
from turnstile.ui.transcript.blocks import Block, Row
from turnstile.ui.transcript.calls import Call
from turnstile.ui.transcript.viewport import Place, Shown, Viewport

MARKUP = r"[*_`~\\]*+"
WORK_SECONDS = 0.008
SLICE = 200_000
"""The characters of a large block that are looked through in one step."""
SOURCE_GAP = r"(?:\\n|[\s*_`~>\":,|·\[\]()])+"


class Hit(NamedTuple):
    """Where a match starts."""

    place: Place
    column: int


class Search:
    """One text that is looked for, and the match at which the reader stands."""

    def __init__(self, text: str, view: Viewport, last: Search | None) -> None:
        self.text = text
        self._view = view
        self._lowered = text.lower().strip()
        self.hit: Hit | None = last.hit if last else None
        self._opened: Block | None = last._opened if last else None
        """Unfolded only to show a hit, so it folds again when the search moves on."""
        self._steps: Generator[None] | None = None
        words = text.lower().split()
        self._needed = [max(re.findall(r"[^\W_]+", self._lowered), key=len, default=""), *re.findall(MARKUP, text)]
        # The source may have markup between any two letters. Markup in the text too would make this backtrack.
        bare = re.sub(MARKUP, "", self._lowered).split()
        self._in_source = re.compile(SOURCE_GAP.join(MARKUP.join(map(re.escape, word)) for word in bare))
        # A match may run over the end of a line, even in the middle of a word.
        self._on_screen = re.compile(r"[\s│▏]+".join(r"(?:\n[ ▏]*)?".join(map(re.escape, w)) for w in words), re.I)

    @classmethod
    def within(cls, block: Block, text: str, view: Viewport) -> Search | None:
        """One that stands at the text, or something close to it, in a prompt or in the result of an unfolded call."""
        for wording in _wordings(text):
            search = cls(wording, view, None)
            for _ in search._go_into(block, block.result_part if isinstance(block, Call) else 0):
                pass
            if search.hit:
                return search
        return None

    async def advance(self, *, backwards: bool, stay: bool) -> None:
        """Moves `hit` on, around the ends if need be. With `stay`, the current one will do."""
        self._steps = self._go_on(backwards=backwards, stay=stay)
        pause_at = time.monotonic() + WORK_SECONDS
        for _ in self._steps:
            if time.monotonic() > pause_at:
                await asyncio.sleep(PAUSE_SECONDS)
                pause_at = time.monotonic() + WORK_SECONDS

    def stop(self) -> None:
        """Ends an `advance` that is under way, and folds what it had open."""
        if self._steps:
            self._steps.close()

    def marks(self, rows: list[Shown]) -> Iterator[tuple[Hit, Place, int, int]]:
        """For each row that a match touches: the match, the row and the characters."""
        texts = [text_in(row.line) for row in rows]
        index = offset = 0
        for match in self._on_screen.finditer("\n".join(texts)):
            while offset + len(texts[index]) < match.start():
                index, offset = index + 1, offset + len(texts[index]) + 1
            hit = Hit(rows[index].place, match.start() - offset)
            yield hit, hit.place, hit.column, min(match.end() - offset, len(texts[index]))
            while offset + len(texts[index]) < match.end():
                index, offset = index + 1, offset + len(texts[index]) + 1
                yield hit, rows[index].place, 0, min(match.end() - offset, len(texts[index]))

    def _go_on(self, *, backwards: bool, stay: bool) -> Generator[None]:
        """Yields after each short step."""
        view = self._view
        if not view.rows:
            self.hit = None
            return
        if self.hit and view.rows[0].place <= self.hit.place <= view.rows[-1].place:
            start = self.hit
        else:
            start = Hit(view.rows[-1].place, view.width) if backwards else Hit(view.rows[0].place, 0)
            stay = True

        def is_ahead(hit: Hit) -> bool:
            return (hit < start if backwards else hit > start) or (stay and hit == start)

        blocks = view.model.blocks
        at = start.place.block
        step = -1 if backwards else 1
        around = (blocks[at + 1 :] + blocks[: at + 1]) if step > 0 else (blocks[at:] + blocks[:at])[::-1]
        hit = yield from self._find(blocks[at], step, start.place.part, is_ahead)
        for block in around:
            if hit:
                break
            hit = yield from self._find(block, step)
        self._stop_at(hit)

    def _go_into(self, block: Block, part: int) -> Iterator[None]:
        """Moves `hit` to the first match in one block, from that part on."""
        self._stop_at((yield from self._find(block, 1, part)))

    def _find(
        self, block: Block, step: int, part: int | None = None, wanted: Callable[[Hit], bool] = lambda _: True
    ) -> Generator[None, None, Hit | None]:
        """Leaves a folded block open only if it has a hit."""
        # Going on within an open block saves reading a very large result again at each key.
        is_going_on = block is self._opened and part is not None
        if not is_going_on and not (yield from self._may_be_in(block)):
            return None
        opened = (block.foldable or block.covered) and not block.unfolded
        if opened:
            self._unfold(block, True)
        hit = None
        try:
            last = len(block.parts) - 1
            index = (0 if step > 0 else last) if part is None else min(part, last)
            # The block may change or go between two steps.
            while 0 <= index < len(block.parts) and self._view.model.holds(block):
                if len(text := block.parts[index].text) < 200 or self._may_hold(text):
                    hits = [hit for hit, *_ in self.marks(self._view.part_rows(block, index))]
                    if hit := next(filter(wanted, hits[::step]), None):
                        break
                index += step
                yield
        finally:
            if opened and not hit:
                self._unfold(block, False)
        if opened and hit:
            self._close_opened()
            self._opened = block
        return hit

    def _stop_at(self, hit: Hit | None) -> None:
        self.hit = hit
        found = self._view.model.blocks[hit.place.block] if hit else None
        shows_folded = hit and isinstance(found, Row) and not hit.place.part and not found.covered
        if found is not self._opened or shows_folded:
            self._close_opened()

    def _close_opened(self) -> None:
        if self._opened:
            self._unfold(self._opened, False)
        self._opened = None

    def _may_be_in(self, block: Block) -> Generator[None, None, bool]:
        source = block.searchable
        overlap = 10 * len(self.text)
        for start in range(0, len(source), SLICE):
            yield
            if self._may_hold(source[start : start + SLICE + overlap]):
                return True
        return False

    def _unfold(self, block: Block, unfolded: bool) -> None:
        block.unfolded = unfolded
        self._view.model.touch(block)

    def _may_hold(self, source: str) -> bool:
        source = source.lower()
        if not all(piece in source for piece in self._needed):
            return False
        return self._lowered in source or bool(self._in_source.search(source))


def _wordings(text: str) -> Iterator[str]:
    """The text, and then what to settle for: it may be cut by a table's column, or a number written another way."""
    words = text[:300].split()
    if words:
        yield " ".join(words)
        if re.fullmatch(r"\d{4,}(\.0+)?", words[0]):
            yield f"{int(words[0].partition('.')[0]):,}"
        yield " ".join(words[:4])
        yield max(words, key=len)
