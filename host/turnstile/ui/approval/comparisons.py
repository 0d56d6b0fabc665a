"""Arguments that read best as a diff, told by their shape."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from turnstile.base.wire import Json
from turnstile.core.gate.provenance.values import name_words
from turnstile.render.diff import Change, DiffLine, compare
from turnstile.ui.widgets.sheet import Look, Mark, Passage
from turnstile.ui.widgets.symbols import reveal

OLD_WORDS = {"old", "before", "original", "previous", "current", "existing", "search", "find"}
NEW_WORDS = {"new", "after", "updated", "modified", "revised", "replace", "replacement"}
FILLER_WORDS = {"text", "str", "string", "content", "with"}
LINE_LOOKS: dict[Change, Look] = {Change.ADDED: "added", Change.REMOVED: "removed"}
WORD_LOOKS: dict[Change, Look] = {Change.ADDED: "added-word", Change.REMOVED: "removed-word"}
DEFINITION_PARTS = {"origin": "command or address", "description": "description", "hints": "hints", "schema": "schema"}


def old_keys(values: Json) -> dict[str, str]:
    """For each key that holds a new text, such as newText, the one that holds the old."""
    texts = [key for key, value in values.items() if isinstance(value, str)]
    old = _by_subject(texts, OLD_WORDS)
    new = _by_subject(texts, NEW_WORDS)
    pairs = ((new[subject], old[subject]) for subject in new if subject in old)
    return {new_key: old_key for new_key, old_key in pairs if values[new_key] != values[old_key]}


def _by_subject(keys: list[str], side_words: set[str]) -> dict[tuple[str, ...], str]:
    found = {}
    for key in keys:
        words = name_words(key)
        if len(sides := set(words) & (OLD_WORDS | NEW_WORDS)) == 1 and sides <= side_words:
            found[tuple(word for word in words if word not in sides | FILLER_WORDS)] = key
    return found


def comparison(label: str, old: str, new: str, *, against: str, numbered: bool = False) -> list[Passage]:
    """A heading that says what the text is compared with, and the diff. `numbered` suits a whole document."""
    lines = compare(reveal(old), reveal(new))
    if not lines:
        return [Passage(f"the same as {against}", label, "muted")]
    counts = Counter(line.change for line in lines)
    tally = f" (-{counts[Change.REMOVED]:,} +{counts[Change.ADDED]:,} lines)" if len(lines) > 2 else ""
    digits = len(str(max(line.number for line in lines))) if numbered else 0
    return [Passage(f"compared with {against}{tally}", label, "muted"), *(_passage(line, digits) for line in lines)]


def _passage(line: DiffLine, digits: int) -> Passage:
    number = str(line.number) if digits and line.number else ""
    return Passage(
        line.text,
        look=LINE_LOOKS.get(line.change, "muted"),
        marks=[Mark(span, WORD_LOOKS[line.change]) for span in line.marks],
        margin=f" {number:>{digits}} {line.change.value} ",
    )


def definition_changes(granted: Json, current: Json) -> Iterator[Passage]:
    """How a tool differs from the one that was granted."""
    for part, name in DEFINITION_PARTS.items():
        before = _text(granted.get(part))
        after = _text(current.get(part))
        if before != after:
            yield Passage(f"Its {name} changed (- then, + now):", look="strong")
            yield from (_passage(line, 0) for line in compare(reveal(before), reveal(after)))


def _text(part: object) -> str:
    # Sorted, because a saved grant does not keep the order of keys.
    return part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, indent=2, sort_keys=True)


def patch_marks(text: str) -> list[Mark]:
    """The colours for a text that is a diff already."""
    if not re.search(r"^\"?@@ -\d", text, re.MULTILINE):
        return []
    lines = re.finditer(r"^[+-].*", text, re.MULTILINE)
    return [Mark(range(*line.span()), LINE_LOOKS[Change(line[0][0])]) for line in lines]
