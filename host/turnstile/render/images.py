"""Images as half-block characters, which any terminal can draw."""

import base64
import io
import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from turnstile.base.errors import TurnstileError
from turnstile.base.media import fitted
from turnstile.base.wire import Json
from turnstile.render.lines import MUTED, Line, wrap

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
THUMBNAIL = (40, 8)
KEPT_PIXELS = (400, 400)
SHADES = " ░▒▓█"


@dataclass(eq=False)
class Picture:
    """A part that shows an image block as a thumbnail."""

    block: Json
    text = "image"

    @property
    def data(self) -> bytes:
        return base64.b64decode(str(self.block["source"]["data"]))

    @property
    def format(self) -> str | None:
        """As found in the data; None if that is no image."""
        return self._decoded[1] if self._decoded else None

    @property
    def caption(self) -> str:
        return "{} image, {}×{}".format(*self._decoded[1:]) if self._decoded else "An image that cannot be shown"

    def lines(self, width: int) -> list[Line]:
        return [*self.pixels(min(width, THUMBNAIL[0]), THUMBNAIL[1]), *wrap([Segment(self.caption, MUTED)], width)]

    def pixels(self, columns: int, rows: int) -> list[Line]:
        if not self._decoded:
            return []
        image = fitted(self._decoded[0], columns, 2 * rows)
        if os.environ.get("NO_COLOR"):
            greys = image.convert("L").resize((image.width, -(-image.height // 2))).tobytes()
            shades = "".join(SHADES[grey * len(SHADES) // 256] for grey in greys)
            return [[Segment(shades[at : at + image.width])] for at in range(0, len(shades), image.width)]
        data, width = image.tobytes(), image.width
        colors = [Color.from_rgb(*data[at : at + 3]) for at in range(0, len(data), 3)]
        colors += colors[-width:] * (image.height % 2)
        return [
            [Segment("▀", Style.from_color(colors[at], colors[at + width])) for at in range(start, start + width)]
            for start in range(0, len(colors), 2 * width)
        ]

    @cached_property
    def _decoded(self) -> tuple[Image, str, int, int] | None:
        from PIL import Image

        try:
            with Image.open(io.BytesIO(self.data), formats=FORMATS) as image:
                facts = (image.format or "", *image.size)
                image.draft(None, KEPT_PIXELS)
                kept = fitted(image.convert("RGBA"), *KEPT_PIXELS)
                return Image.alpha_composite(Image.new("RGBA", kept.size, "white"), kept).convert("RGB"), *facts
        except TurnstileError, OSError, ValueError, KeyError, SyntaxError, Image.DecompressionBombError:
            return None
