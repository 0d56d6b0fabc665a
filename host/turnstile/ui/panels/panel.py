"""What the full-size panels share: a list beside its details, and a line for what an action came to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from textual.content import Content
from textual.widgets import OptionList, Static

from turnstile.base.errors import TurnstileError
from turnstile.render import safe
from turnstile.ui.widgets.dialog import Dialog

MUTED = "$foreground 65%"
REFRESH_SECONDS = 1
"""A log grows without telling anyone."""


class Rows[K](OptionList):
    """One line for each key. The cursor stays with its key when the list changes."""

    DEFAULT_CSS = """
    Rows, Rows:focus {
        height: 1fr;
        max-height: 100%;
        padding: 0;
        background: transparent;
        background-tint: transparent;
        text-wrap: nowrap;
        text-overflow: ellipsis;
        scrollbar-size-vertical: 1;
        scrollbar-background: transparent;
    }
    Rows > .option-list--option-highlighted { background: $foreground 12%; text-style: bold underline; }
    Rows:focus > .option-list--option-highlighted { color: $foreground; background: $primary 40%; }
    """

    def __init__(self, id: str) -> None:
        super().__init__(id=id, compact=True)
        self._rows: Sequence[tuple[K, Content]] = ()

    @property
    def current(self) -> K | None:
        return None if self.highlighted is None else self._rows[self.highlighted][0]

    def show(self, rows: Sequence[tuple[K, Content]]) -> None:
        keys = [key for key, _ in rows]
        current = self.current
        place = self.highlighted or 0
        before = self._rows
        self._rows = rows
        if keys == [key for key, _ in before]:
            for place, ((_, old), (_, new)) in enumerate(zip(before, rows, strict=True)):
                if not new.is_same(old):
                    self.replace_option_prompt_at_index(place, new)
            return
        self.set_options([line for _, line in rows])
        if rows:
            self.highlighted = keys.index(current) if current in keys else min(place, len(rows) - 1)

    def go_to(self, key: K) -> None:
        self.highlighted = next((place for place, row in enumerate(self._rows) if row[0] == key), self.highlighted)


class Panel(Dialog[None]):
    """A dialog that fills the screen, and says at its foot what the last action came to."""

    DEFAULT_CSS = """
    Panel {
        /* More specific than Dialog's rule, which would otherwise win or lose by the order of loading. */
        & > Vertical#frame { width: 100%; max-width: 170; height: 100%; overflow-y: hidden; }
        & .outcome { display: none; max-height: 5; padding: 0 1; background: $foreground 10%; }
        & VerticalScroll { scrollbar-size-vertical: 1; scrollbar-background: transparent; }
        & .details { border-top: solid $foreground 25%; border-title-color: $foreground; border-title-style: bold; }
        & Sheet > .sheet--more { color: $foreground 65%; text-style: italic; }
        & .details:focus { border-top: heavy $primary; }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.outcome = Static(classes="outcome")

    def tell(self, text: str, *, failed: bool = False) -> None:
        self.outcome.display = bool(text)
        text = safe.visible(text)
        self.outcome.update(Content.styled(f"✗ {text}", "$text-error") if failed else Content(text))

    @contextmanager
    def telling_failure(self) -> Iterator[None]:
        try:
            yield
        except TurnstileError as error:
            self.tell(str(error), failed=True)
