"""The values that the person stands behind."""

from collections import defaultdict

from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.values import Value
from turnstile.core.gate.provenance.words import plain, stands_alone


class Person:
    """What they typed, and the targets of the calls that they allowed."""

    def __init__(self) -> None:
        self._typed: list[tuple[Place, str]] = []
        self._allowed: dict[str, list[tuple[Place, str]]] = defaultdict(list)

    def typed(self, place: Place, text: str) -> None:
        if text.strip():
            self._typed.append((place, plain(text)))

    def withdrew(self, first_prompt: int) -> None:
        """Takes back that prompt and those after it."""
        self._typed = [typed for typed in self._typed if typed[0].prompt is None or typed[0].prompt < first_prompt]

    def allowed(self, place: Place, value: Value) -> None:
        self._allowed[plain(value.text)].append((place, value.key))

    def said(self, *spellings: str) -> Place | None:
        """Where they last typed one of these."""
        wanted = [plain(spelling) for spelling in spellings]
        for place, text in reversed(self._typed):
            for spelling in wanted:
                if spelling in text and stands_alone(spelling, text):
                    return place
        return None

    def gave(self, value: Value) -> Place | None:
        if place := self.said(*value.spellings):
            return place
        allowed = reversed(self._allowed.get(plain(value.text), ()))
        return next((place for place, key in allowed if key == value.key or not value.small_number), None)
