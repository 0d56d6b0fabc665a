"""Radio buttons and check boxes as one small widget, with marks that need no colour."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.style import Style
from textual.widget import Widget

from turnstile.ui.widgets.symbols import reveal_line

GAP = "   "


class Chooser(Widget, can_focus=True):
    """Lets the person choose one of some labels, or with `several` any number."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Chooser {
        height: auto;
        padding: 0 1;
        &.-column { text-wrap: nowrap; text-overflow: ellipsis; }
        &:focus { background: $primary 20%; }
    }
    """

    @dataclass
    class Changed(Message):
        chooser: Chooser

    def __init__(
        self, labels: Sequence[str], chosen: Iterable[int] = (), *, several: bool = False, column: bool = False
    ) -> None:
        super().__init__(classes="-column" if column else None)
        self._labels = [reveal_line(label) for label in labels]
        self._several = several
        self._column = column
        self.chosen = list(chosen)
        """Places, in the order of choosing."""
        self._cursor = self.chosen[0] if self.chosen and not several else 0

    def choose(self, place: int) -> None:
        self._cursor = place
        if not self._several:
            self.chosen = [place]
        elif place in self.chosen:
            self.chosen.remove(place)
        else:
            self.chosen.append(place)
        self.refresh()
        self.post_message(self.Changed(self))

    def move(self, step: int) -> None:
        place = (self._cursor + step) % len(self._labels)
        if self._several:
            self._cursor = place
            self.refresh()
        else:
            self.choose(place if self.chosen else self._cursor)
        if self._column and isinstance(self.parent, Widget):
            row = self.virtual_region.y + self._cursor
            self.parent.scroll_to_region(Region(0, row, 1, 1), animate=False)

    def on_key(self, event: events.Key) -> None:
        back, forth = ("up", "down") if self._column else ("left", "right")
        if event.key in (back, forth):
            self.move(-1 if event.key == back else 1)
        elif event.key == "space" and self._several:
            self.choose(self._cursor)
        elif event.key == "space":
            self.move(1)
        elif event.key == "up":
            self.screen.focus_previous()
        elif event.key == "down":
            self.screen.focus_next()
        else:
            return
        event.stop()

    def on_click(self, event: events.Click) -> None:
        if (place := event.style.meta.get("place")) is not None:
            self.choose(place)

    def render(self) -> Content:
        parts = []
        room = 0
        for place, label in enumerate(self._labels):
            chosen = place in self.chosen
            mark = ("[x]" if chosen else "[ ]") if self._several else "●" if chosen else "○"
            length = cell_len(f"{GAP}{mark} {label}")
            if self._column or length > room:
                parts.append(Content("\n" if place else ""))
                room = self.size.width or self.app.size.width
            else:
                parts.append(Content(GAP))
            room -= length
            look = Style(bold=chosen, reverse=self.has_focus and place == self._cursor)
            parts.append(Content(f"{mark} {label}").stylize(look + Style.from_meta({"place": place})))
        return Content("").join(parts)

    def on_resize(self) -> None:
        self.refresh(layout=True)
