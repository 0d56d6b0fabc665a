"""What the person has written, and the long pastes that are folded away in it."""

import re
from dataclasses import dataclass

PASTE_LINES, PASTE_CHARACTERS = 12, 1500
COMMAND = re.compile(r"/([^\s/:]+(?::\S+)?)(\s.*)?", re.DOTALL)
FOLDED = re.compile(r"\[paste \d+: [\d,]+ (?:lines|characters)\]")


@dataclass(frozen=True)
class Draft:
    """One message, as typed and as it will be sent."""

    typed: str
    """As it stood in the prompt, with a label for each long paste."""
    text: str
    """With the pastes in place."""
    pasted: tuple[str, ...] = ()
    """The parts of `typed` that may be someone else's words."""
    folded: tuple[str, ...] = ()
    """The long pastes in `text`."""

    @property
    def command(self) -> tuple[str, str] | None:
        """The name and the rest, if it is a command. A path such as /etc/hosts is none."""
        match = COMMAND.fullmatch(self.text) if self.typed.startswith("/") else None
        return (match[1], (match[2] or "").strip()) if match else None


def is_long(text: str) -> bool:
    return len(text) > PASTE_CHARACTERS or text.count("\n") >= PASTE_LINES


class Pastes:
    """Keeps each long paste under the label that stands for it."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}

    def fold(self, text: str) -> str:
        lines = text.rstrip("\n").count("\n") + 1
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        label = f"[paste {len(self._texts) + 1}: {size}]"
        self._texts[label] = text
        return label

    def folded_in(self, typed: str) -> tuple[str, ...]:
        return tuple(text for label, text in self._texts.items() if label in typed)

    def unfold(self, typed: str) -> str:
        return FOLDED.sub(lambda label: self._texts.get(label[0], label[0]), typed)
