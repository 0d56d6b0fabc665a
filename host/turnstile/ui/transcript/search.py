"""Finds text as it reads on screen, and lays out only what could hold it."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from turnstile.render.lines import text_in
from turnstile.ui.transcript.blocks import Block, Row
from turnstile.ui.transcript.viewport import Place, Shown, Viewport

MARKUP = r"[*_`~\\]*+"
SOURCE_GAP = r"(?:\\n|[\s*_`~>\":,|·\[\]()])+"


class Hit(NamedTuple):
    place: Place
    column: int


class Search:
    def __init__(self, text: str, view: Viewport, last: "Search | None") -> None:
        self.text, self._view, self._lowered = text, view, text.lower().strip()
        self.hit: Hit | None = last.hit if last else None
        self._opened: Block | None = last._opened if last else None
        """Unfolded only to show a hit, so it folds again when the search moves on."""
        words = text.lower().split()
        self._needed = [max(re.findall(r"[^\W_]+", self._lowered), key=len, default=""), *re.findall(MARKUP, text)]
        # The source may have markup between any two letters. Markup in the text too would make this backtrack.
        bare = re.sub(MARKUP, "", self._lowered).split()
        self._in_source = re.compile(SOURCE_GAP.join(MARKUP.join(map(re.escape, word)) for word in bare))
        # A match may run over the end of a line, even in the middle of a word.
        self._on_screen = re.compile(r"[\s│▏]+".join(r"(?:\n[ ▏]*)?".join(map(re.escape, w)) for w in words), re.I)

    def advance(self, *, backwards: bool, stay: bool) -> Hit | None:
        """The next hit, around the ends if need be. With `stay`, the current one will do."""
        view = self._view
        if not view.rows:
            return None
        if self.hit and view.rows[0].place <= self.hit.place <= view.rows[-1].place:
            start = self.hit
        else:
            start, stay = Hit(view.rows[-1].place, view.width) if backwards else Hit(view.rows[0].place, 0), True
        blocks, at, step = view.story.blocks, start.place.block, -1 if backwards else 1
        ahead = (
            hit
            for hit in self._hits(blocks[at], step, start.place.part)
            if (hit < start if backwards else hit > start) or (stay and hit == start)
        )
        others = (self._hits(blocks[(at + step * n) % len(blocks)], step) for n in range(1, len(blocks) + 1))
        before = self._opened
        self.hit = next(chain(ahead, chain.from_iterable(others)), None)
        found = blocks[self.hit.place.block] if self.hit else None
        if self.hit and isinstance(found, Row) and not self.hit.place.part:
            found = None  # Its head shows without unfolding.
        opened = {block for block in (before, self._opened) if block}
        self._opened = found if found in opened else None
        for block in opened - {found}:
            self._unfold(block, False)
        return self.hit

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

    def _hits(self, block: Block, step: int, part: int | None = None) -> Iterator[Hit]:
        """A folded block is left open only if the caller stops at one of its hits."""
        # Going on within an open block saves reading a very large result again at each key.
        if not (block is self._opened and part is not None) and not self._may_hold(block.searchable):
            return
        opened = block.foldable and not block.unfolded
        if opened:
            self._opened = block
            self._unfold(block, True)
        last = len(block.parts) - 1
        first = (0 if step > 0 else last) if part is None else min(part, last)
        for index in range(first, last + 1 if step > 0 else -1, step):
            if len(text := block.parts[index].text) < 200 or self._may_hold(text):
                hits = dict.fromkeys(hit for hit, *_ in self.marks(self._view.part_rows(block, index)))
                yield from list(hits)[::step]
        if opened:
            self._unfold(block, False)

    def _unfold(self, block: Block, unfolded: bool) -> None:
        block.unfolded = unfolded
        self._view.story.touch(block)

    def _may_hold(self, source: str) -> bool:
        source = source.lower()
        if not all(piece in source for piece in self._needed):
            return False
        return self._lowered in source or bool(self._in_source.search(source))
