"""The list of completions above the prompt. It never takes the focus: the prompt steers it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.widgets import OptionList

from host.core.wire import shorten
from host.render.safe import one_line

MOST_SHOWN, LABEL_WIDTH = 50, 40


@dataclass(frozen=True)
class Suggestion:
    start: int
    """Where, in the text before the cursor, the part that it replaces begins."""
    text: str
    label: str
    detail: str = ""
    sends: bool = False
    """Enter sends the prompt after taking it."""


Suggest = Callable[[str], Awaitable[Sequence[Suggestion]]]


def two_columns(rows: Sequence[tuple[str, str]], most: int = LABEL_WIDTH) -> list[Content]:
    """Labels with their details lined up beside them. Both may be outside text."""
    cells = [[Content(one_line(shorten(text, 300))) for text in row] for row in rows]
    width = min(most, max((label.cell_length for label, _ in cells), default=0))
    return [
        Content.assemble(label.pad_right(max(0, width - label.cell_length) + 2), detail.stylize("dim"))
        for label, detail in cells
    ]


class Menu(OptionList, can_focus=False):
    DEFAULT_CSS = """
    Menu {
        display: none;
        max-height: 8;
        padding: 0 1 0 3;
        background: $panel;
        text-wrap: nowrap;
        text-overflow: ellipsis;
        scrollbar-size-vertical: 1;
        & > .option-list--option-highlighted { color: $primary; background: $foreground; text-style: bold reverse; }
    }
    """

    def __init__(self) -> None:
        super().__init__(compact=True)
        self.suggestions: Sequence[Suggestion] = ()
        self.query_text: str | None = None
        """What the suggestions were made for."""

    @property
    def chosen(self) -> Suggestion | None:
        return self.suggestions[self.highlighted or 0] if self.suggestions else None

    def offer(self, query: str | None, suggestions: Sequence[Suggestion] = ()) -> None:
        self.query_text = query
        if (shown := tuple(suggestions[:MOST_SHOWN])) != self.suggestions:
            self.suggestions, self.display = shown, bool(shown)
            self.set_options(two_columns([(each.label, each.detail) for each in shown]))
            self.highlighted = 0 if shown else None
