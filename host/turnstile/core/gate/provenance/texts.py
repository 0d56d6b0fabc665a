"""The text that others wrote, indexed so that a look-up costs the same however much of it there is."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.words import BREAK, words

PASSAGE_LENGTH, OVERLAP = 16_000, 400
RUN = 4
"""Every run of this many words that starts at a multiple of it is indexed."""
FEWEST_COPIED = 2 * RUN - 1
"""So many words in a row always hold an indexed run."""
MOST_COMPARED = 400
LATEST_PASSAGES = 30


@dataclass(frozen=True, eq=False)
class Passage:
    """A stretch of outside text, as its words."""

    place: Place
    words: str
    """With one space on either side of each."""


class Texts:
    """Finds the places that name a value, and wording that was copied."""

    def __init__(self) -> None:
        self._with_word: dict[str, list[Passage]] = defaultdict(list)
        self._with_run: dict[int, Passage] = {}

    def add(self, place: Place, text: str) -> Iterator[None]:
        """Yields after each passage. A string that stands between two BREAKs is a field, and does not name itself."""
        start = 0
        while start < len(text):
            end = _after_word(text, start + PASSAGE_LENGTH)
            found = words(text[start : _after_word(text, end + OVERLAP)])
            passage = Passage(place, _spaced(found))
            for word in set(found):
                self._with_word[word].append(passage)
            for run in map(hash, zip(*[iter(found)] * RUN, strict=False)):
                self._with_run.setdefault(run, passage)
            start = end
            yield

    def naming(self, value: str, *, thorough: bool = True) -> Iterator[Place]:
        """The earliest first. Unless `thorough`, words that are everywhere are sought only in the latest passages."""
        if not (wanted := words(value)):
            return
        phrase, as_field = _spaced(wanted), _spaced([BREAK, *wanted, BREAK])
        passages = min((self._with_word.get(word, []) for word in wanted), key=len)
        for passage in passages if thorough else passages[-LATEST_PASSAGES:]:
            if phrase in passage.words and passage.words.count(phrase) > passage.words.count(as_field):
                yield passage.place

    def copied(self, prose: str, is_left_out: Callable[[Place], bool]) -> tuple[Place, str] | None:
        """The first stretch of `prose` that some text has too, and where."""
        pieces = prose.split(maxsplit=MOST_COMPARED)[:MOST_COMPARED]
        numbered = [(number, word) for number, piece in enumerate(pieces) for word in words(piece[:OVERLAP])]
        own = [word for _, word in numbered]
        for at in range(len(own) - RUN + 1):
            passage = self._with_run.get(hash(tuple(own[at : at + RUN])))
            if passage and not is_left_out(passage.place):
                start, end = _shared(own, at, passage)
                if end - start >= FEWEST_COPIED:
                    return passage.place, " ".join(pieces[numbered[start][0] : numbered[end - 1][0] + 1])
        return None


def _shared(own: list[str], at: int, passage: Passage) -> tuple[int, int]:
    """The stretch around a run that the passage has too."""
    start, end = at, at + RUN
    while start and _spaced(own[start - 1 : end]) in passage.words:
        start -= 1
    while end < len(own) and _spaced(own[start : end + 1]) in passage.words:
        end += 1
    return start, end


def _spaced(found: list[str]) -> str:
    return f" {' '.join(found)} "


def _after_word(text: str, position: int) -> int:
    space = text.find(" ", position, position + OVERLAP)
    return position if space < 0 else space
