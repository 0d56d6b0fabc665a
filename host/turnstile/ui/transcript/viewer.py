"""An image as large as the terminal can draw it."""

import tempfile
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widget import Widget

from turnstile.render.images import Picture
from turnstile.render.lines import Line, length, spaces


class Enlarged(Widget):
    """Draws one picture in the middle of its space."""

    def __init__(self, picture: Picture, hint: str) -> None:
        super().__init__()
        self._picture = picture
        self._hint = hint
        self._rows: list[Line] = []

    def on_resize(self) -> None:
        width, height = self.size
        rows = [*self._picture.pixels(width, height - 2), [], [Segment(f"{self._picture.caption}   {self._hint}")]]
        self._rows = [[]] * ((height - len(rows)) // 2) + rows
        self.refresh()

    def render_line(self, y: int) -> Strip:
        row, width = self._rows[y] if y < len(self._rows) else [], self.size.width
        strip = Strip([spaces((width - length(row)) // 2), *row]).adjust_cell_length(width)
        return strip.apply_style(self.rich_style)


class Viewer(ModalScreen[None]):
    """Shows a block's pictures one at a time."""

    DEFAULT_CSS = "Enlarged { height: 1fr; background: $background; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,enter", "dismiss", "Close"),
        Binding("o", "open_outside", "Open in another program"),
        Binding("right,space", "turn(1)", "Next image"),
        Binding("left", "turn(-1)", "Previous image"),
    ]

    def __init__(self, pictures: list[Picture], index: int = 0) -> None:
        super().__init__()
        self._pictures = pictures
        self._index = index

    def compose(self) -> ComposeResult:
        others = f"← → {self._index + 1} of {len(self._pictures)}   " if len(self._pictures) > 1 else ""
        yield Enlarged(self._pictures[self._index], f"{others}o open at full size   esc close")

    def on_click(self) -> None:
        self.dismiss()

    async def action_turn(self, step: int) -> None:
        self._index = (self._index + step) % len(self._pictures)
        await self.recompose()

    def action_open_outside(self) -> None:
        picture = self._pictures[self._index]
        if not picture.format:
            return
        try:
            # The suffix comes from the data, so that a server cannot choose the program that opens it.
            with tempfile.NamedTemporaryFile(
                prefix="turnstile-", suffix=f".{picture.format.lower()}", delete=False
            ) as file:
                file.write(picture.data)
        except OSError as error:
            self.notify(f"The image could not be saved: {error.strerror}.", severity="error", markup=False)
            return
        self.notify(f"Saved as {file.name}", markup=False)
        self.app.open_url(Path(file.name).as_uri())
