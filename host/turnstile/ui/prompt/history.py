"""Going back to earlier prompts."""

from collections.abc import Iterable


class History:
    """Earlier prompts, newest first, and where the arrow keys stand among them."""

    def __init__(self) -> None:
        self._entries: list[str] = []
        self._position = -1
        self._draft = ""

    def add(self, text: str) -> None:
        self._entries = list(dict.fromkeys([text, *self._entries]))
        self._position = -1

    def add_older(self, texts: Iterable[str]) -> None:
        self._entries = list(dict.fromkeys([*self._entries, *texts]))

    def step(self, back: int, shown: str) -> str | None:
        """The entry `back` steps older, or None at either end. Coming forward again ends at the unsent draft."""
        if not -1 <= self._position + back < len(self._entries):
            return None
        if self._position == -1:
            self._draft = shown
        self._position += back
        return self._draft if self._position == -1 else self._entries[self._position]

    def search(self, query: str) -> list[str]:
        return [entry for entry in self._entries if matches(query, entry)]


def matches(query: str, text: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in query.casefold().split())
