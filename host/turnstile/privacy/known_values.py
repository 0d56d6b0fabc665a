"""Personal values that were found once, and are recognised from then on wherever they recur."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from turnstile.privacy.shapes import Kind
from turnstile.privacy.texts import Unescaped

# Chinese, Japanese and Korean put no space after a name, so each of their characters counts as a word.
UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")
LOOSE_GAP = re.compile(r"[ \u00a0._+()-]{0,3}")
NUMBERS = (Kind.PHONE, Kind.CARD, Kind.ACCOUNT, Kind.NATIONAL_ID)
NO_VALUE = {"", "unknown", "none", "null", "n a", "na", "tbd", "secret", "masked", "str", "string", "int", "float"}
# Alone, these parts of a name are more often something else.
EVERYDAY = {"The", "And", "Mrs", "Miss", "Prof", "Will", "May", "March", "April", "June", "August", "New", "Support"}
FEWEST_DIGITS = 5
SHORTEST_PART = 3
SHORTEST_PIECE = 4
LONGEST_PIECE = 300
MOST_ESCAPE_LEVELS = 2


@dataclass
class Known:
    """One value, in any spelling."""

    kind: Kind
    spellings: dict[str, int] = field(default_factory=dict)
    """Each with the place of its first word, which follows the "+" of a phone number."""
    servers: set[str] = field(default_factory=set)
    """Those in whose results it was found."""


class Match(NamedTuple):
    start: int
    end: int
    value: str
    """What stands there, with any JSON escapes read."""
    known: Known


def folded(value: str) -> str:
    """The same for spellings that differ only in letter case and punctuation."""
    return " ".join(WORD.findall(value)).casefold()


def is_plausible(kind: Kind, value: str) -> bool:
    """What stands under a telling key can still be a type's name, or a word for nothing."""
    if kind is Kind.EMAIL:
        return "@" in value
    if kind in (*NUMBERS, Kind.BIRTH_DATE):
        return sum(map(str.isdigit, value)) >= 4
    return folded(value) not in NO_VALUE


class KnownValues:
    """Finds whole words only: `ann@x.org` is not in `joann@x.org`."""

    def __init__(self) -> None:
        self._known: dict[str, Known] = {}
        self._word_counts: dict[str, set[int]] = defaultdict(set)
        self._sorted: tuple[list[str], list[str]] | None = None

    def learn(self, kind: Kind, value: str, server: str) -> bool:
        """Whether that is news. A value that is too short to tell from other text is not learned."""
        key = folded(value)
        known = self._known.get(key)
        if known and value in known.spellings and (not server or server in known.servers):
            return False
        if not is_plausible(kind, value) or len(key) < (FEWEST_DIGITS if key.isdigit() else 2):
            return False
        for form in (value, *_other_forms(kind, value)):
            self._add(kind, form, server)
        return True

    def servers_of(self, value: str) -> set[str]:
        known = self._known.get(folded(value))
        return known.servers if known else set()

    def matches(self, text: str, level: int = 0) -> list[Match]:
        """They may overlap."""
        found = list(self._plain_matches(text))
        if level < MOST_ESCAPE_LEVELS and (plain := Unescaped(text)).text != text:
            inner = self.matches(plain.text, level + 1)
            found += [Match(*plain.original_span(start, end), value, known) for start, end, value, known in inner]
        return found

    def pieces(self, text: str, ends: Iterable[int], starts: Iterable[int]) -> Iterator[Match]:
        """What is left of values that a cut went through, where an excerpt `ends` or `starts`."""
        for end in ends:
            for word in WORD.finditer(text, max(0, end - LONGEST_PIECE), end):
                if known := self._with_piece(piece := text[word.start() : end], at_end=False):
                    yield Match(word.start(), end, piece, known)
        for start in starts:
            for word in WORD.finditer(text, start, start + LONGEST_PIECE):
                if known := self._with_piece(piece := text[start : word.end()], at_end=True):
                    yield Match(start, word.end(), piece, known)

    def _add(self, kind: Kind, value: str, server: str) -> None:
        words = list(WORD.finditer(value))
        known = self._known.setdefault(folded(value), Known(kind))
        known.spellings[value] = words[0].start()
        known.servers.update([server] if server else [])
        self._word_counts[words[0][0].casefold()].add(len(words))
        self._sorted = None

    def _plain_matches(self, text: str) -> Iterator[Match]:
        words = list(WORD.finditer(text))
        keys = [word[0].casefold() for word in words]
        for index, key in enumerate(keys):
            for count in self._word_counts.get(key, ()):
                known = self._known.get(" ".join(keys[index : index + count]))
                if known and (span := _span(text, words[index : index + count], known)):
                    yield Match(*span, text[span[0] : span[1]], known)

    def _with_piece(self, piece: str, *, at_end: bool) -> Known | None:
        if len(piece) < SHORTEST_PIECE:
            return None
        if not self._sorted:
            values = [value[lead:] for known in self._known.values() for value, lead in known.spellings.items()]
            self._sorted = sorted(values), sorted(value[::-1] for value in values)
        step = -1 if at_end else 1
        values = self._sorted[at_end]
        index = bisect_left(values, piece[::step])
        if index < len(values) and values[index].startswith(piece[::step]):
            return self._known[folded(values[index][::step])]
        return None


def _other_forms(kind: Kind, value: str) -> list[str]:
    """Prose calls people by one of their names, numbers lose their spaces, and links are percent-encoded."""
    words = WORD.findall(value)
    if kind in NUMBERS:
        return ["".join(words)]
    forms = [quote(value, errors="replace")] if kind in (Kind.NAME, Kind.EMAIL) else []
    if kind is Kind.NAME:
        forms += [word for word in words if len(word) >= SHORTEST_PART and word.istitle() and word not in EVERYDAY]
    return forms


def _span(text: str, words: list[re.Match[str]], known: Known) -> tuple[int, int] | None:
    """A single word has to keep its letter case, or be all in capitals: "Bill" is a name, and "bill" is not."""
    start, end = words[0].start(), words[-1].end()
    for spelling in sorted(known.spellings, key=len, reverse=True):
        first = start - known.spellings[spelling]
        if first >= 0 and text.startswith(spelling, first):
            return first, first + len(spelling)
    if len(words) == 1:
        return (start, end) if not words[0][0].islower() or known.kind is not Kind.NAME else None
    gaps = (text[before.end() : after.start()] for before, after in pairwise(words))
    is_loose = all(LOOSE_GAP.fullmatch(gap) or any(gap in spelling for spelling in known.spellings) for gap in gaps)
    return (start, end) if is_loose else None
