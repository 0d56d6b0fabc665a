"""The list of completions above the prompt."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.widgets import OptionList

from turnstile.base.wire import shorten
from turnstile.render.safe import one_line

MOST_SHOWN = 50


@dataclass(frozen=True)
class Suggestion:
    """One way to go on typing."""

    start: int
    """Where, in the text before the cursor, the part that it replaces begins."""
    text: str
    label: str
    detail: str = ""
    sends: bool = False
    """Enter sends the prompt after taking it."""


Suggest = Callable[[str], Awaitable[Sequence[Suggestion]]]


def two_columns(rows: Sequence[tuple[str, str]]) -> list[Content]:
    """Labels with their details lined up beside them. Both may be outside text."""
    cells = [[Content(one_line(shorten(text, 300))) for text in row] for row in rows]
    widths = sorted(label.cell_length for label, _ in cells)
    # One very long label must not push all the other details off the screen.
    width = max((each for each in widths if each <= 2 * widths[len(widths) // 2] + 4), default=0)
    return [
        Content.assemble(label.pad_right(max(0, width - label.cell_length) + 2), detail.stylize("dim"))
        for label, detail in cells
    ]


class ChoiceList(OptionList, can_focus=False):
    """One line a choice. It is steered by the box in which the person types."""

    DEFAULT_CSS = """
    ChoiceList {
        border: none;
        padding: 0;
        text-wrap: nowrap;
        text-overflow: ellipsis;
        scrollbar-size-vertical: 1;
        scrollbar-background: $surface;
        & > .option-list--option-highlighted { background: $primary 35%; text-style: bold; }
        &:ansi > .option-list--option-highlighted { background: transparent; text-style: bold underline; }
    }
    """


class Menu(ChoiceList):
    """Shows the suggestions for what has been typed."""

    DEFAULT_CSS = "Menu { display: none; max-height: 34vh; padding: 0 1 0 3; }"

    def __init__(self) -> None:
        super().__init__()
        self.suggestions: Sequence[Suggestion] = ()
        self.query_text: str | None = None
        """What the suggestions were made for."""

    @property
    def chosen(self) -> Suggestion | None:
        return self.suggestions[self.highlighted or 0] if self.suggestions else None

    def offer(self, query: str | None, suggestions: Sequence[Suggestion] = ()) -> None:
        self.query_text = query
        if (shown := tuple(suggestions[:MOST_SHOWN])) != self.suggestions:
            self.suggestions = shown
            self.display = bool(shown)
            self.set_options(two_columns([(each.label, each.detail) for each in shown]))
            self.highlighted = 0 if shown else None
