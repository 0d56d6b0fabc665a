"""Placeholders such as `[NAME_1]`, each of which stands for exactly one text."""

import json
import re
from collections import Counter
from collections.abc import Callable

from turnstile.privacy.known_values import folded
from turnstile.privacy.shapes import Kind

LOOK_ALIKE = "TEXT"
"""The kind for text that has the form of a placeholder, and so needs one of its own."""
KINDS = "|".join([*Kind, LOOK_ALIKE])
PLACEHOLDER = re.compile(rf"\[(?P<base>(?P<kind>{KINDS})_\d{{1,9}})(?:_\d{{1,9}})?\]")
UNFINISHED = re.compile(r"\[[A-Z_\d]{0,32}\Z")
SPECIAL_IN_PYTHON = re.compile(r"""['"\\{}\x00-\x1f]""")


class Placeholders:
    """The map of one conversation. Other spellings of the value behind `[NAME_1]` are `[NAME_1_2]` and so on."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._by_value: dict[str, str] = {}
        self._bases: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._look_alikes: set[str] = set()

    def values(self) -> list[str]:
        """The personal ones."""
        return [value for value in self._by_value if value not in self._look_alikes]

    def of(self, value: str) -> str | None:
        return self._by_value.get(value)

    def next_for(self, kind: str, value: str) -> str:
        if base := self._bases.get(folded(value)):
            return f"[{base}_{self._counts[base] + 1}]"
        return f"[{kind}_{self._counts[kind] + 1}]"

    def add(self, placeholder: str, value: str) -> None:
        parts = PLACEHOLDER.fullmatch(placeholder)
        assert parts
        self._values[placeholder] = value
        self._by_value[value] = placeholder
        self._look_alikes.update(match[0] for match in PLACEHOLDER.finditer(value))
        if not self._counts[parts["base"]]:
            self._bases[folded(value)] = parts["base"]
            self._counts[parts["kind"]] += 1
        self._counts[parts["base"]] += 1

    def restore(self, text: str, spell: Callable[[str], str] = str) -> str:
        """In one pass, so that no value is taken for a placeholder. An unknown one stays."""
        return PLACEHOLDER.sub(lambda match: spell(self._values.get(match[0], match[0])), text)

    def restore_whole(self, text: str) -> str:
        """A text that is JSON stays JSON, whatever quotes and line ends the values hold."""
        return self.restore(text, _for_json if PLACEHOLDER.search(text) and _is_json(text) else str)

    def restore_code(self, code: str) -> str:
        """No value can end the Python string that it stands in."""
        return self.restore(code, lambda value: SPECIAL_IN_PYTHON.sub(lambda c: f"\\u{ord(c[0]):04x}", value))

    def unknown_in(self, restored: str) -> list[str]:
        """What is left of placeholders that stand for nothing, or that lost their brackets."""
        if f"[{restored}]" in self._values:
            return [restored]
        return [match[0] for match in PLACEHOLDER.finditer(restored) if match[0] not in self._look_alikes]


def split_unfinished(text: str) -> tuple[str, str]:
    """Apart from the rest of a streaming text, the end that may yet become a placeholder."""
    start = match.start() if (match := UNFINISHED.search(text)) else len(text)
    return text[:start], text[start:]


def _for_json(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(PLACEHOLDER.sub("0", text).strip().strip("`").removeprefix("json")), dict | list)
    except ValueError, RecursionError:
        return False
