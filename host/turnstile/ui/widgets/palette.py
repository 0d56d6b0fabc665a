"""Replaces the terminal's named colours by the theme's."""

from rich.color import Color as RichColor
from rich.color import ColorType
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.widget import Widget

THEMED = {
    1: "text-error",
    2: "text-success",
    3: "text-warning",
    4: "text-primary",
    5: "text-accent",
    6: "text-secondary",
}
GREY = 8
MUTED, FAINT, SHADE = 0.62, 0.3, 0.06
STYLES_KEPT = 4000


class Palette(dict[Style | None, Style]):
    def __init__(self, widget: Widget) -> None:
        self._base, self._native = widget.rich_style, widget.app.native_ansi_color
        self._variables, self._filters = widget.app.theme_variables, widget.get_line_filters()
        self._paper = widget.background_colors[1]
        self._ink = Color.from_rich_color(self._base.color)

    def __missing__(self, style: Style | None) -> Style:
        if len(self) > STYLES_KEPT:  # Each pixel of an image has its own.
            self.clear()
        sample = [Segment(" ", self._base + self._themed(style) if style else self._base)]
        for line_filter in self._filters:  # NO_COLOR is one.
            sample = line_filter.apply(sample, self._paper)
        self[style] = themed = sample[0].style or Style.null()
        return themed

    def _themed(self, style: Style) -> Style:
        if self._native:  # The terminal's grey is too strong to put code on.
            return style.without_color + Style(color=style.color) if _named(style.bgcolor) == GREY else style
        ink, paper = self._color(style.color, FAINT), self._color(style.bgcolor, SHADE)
        if style.dim:
            ink = self._paper.blend(ink or self._ink, MUTED)
        return style + Style(color=ink and ink.rich_color, bgcolor=paper and paper.rich_color, dim=False)

    def _color(self, color: RichColor | None, grey: float) -> Color | None:
        number = _named(color)
        if number == GREY:
            return self._paper.blend(self._ink, grey)
        if number is not None and (name := THEMED.get(number % 8)):
            return self._paper + Color.parse(self._variables[name])
        return None


def _named(color: RichColor | None) -> int | None:
    return color.number if color and color.type == ColorType.STANDARD else None
