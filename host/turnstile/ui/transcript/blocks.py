"""What a transcript is made of. Nothing here is laid out or parsed until it comes into view."""

import time
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style

from turnstile.base.cutting import start_of
from turnstile.base.wire import of_type, text_of
from turnstile.core.events import PromptSent
from turnstile.render.images import Picture
from turnstile.render.lines import (
    BOLD,
    FAINT,
    ITALIC,
    MUTED,
    PRIMARY,
    Drawn,
    Line,
    Part,
    PartsView,
    clip,
    length,
    plain,
    spaces,
    text_in,
)
from turnstile.render.safe import visible
from turnstile.render.values import attachment_name

if TYPE_CHECKING:
    from turnstile.render.markdown import Markdown

INDENT = [spaces(2)]
UNDER_ROW = [Segment("  │ ", FAINT)]
SPINNER, SPIN_SECONDS = "⠋⠙⠸⠴⠦⠇", 0.2
PROMPT_LINES, PROMPT_CHARACTERS = 6, 600
NO_STATE, USUAL_STATE = Segment(""), 34


class Cover(Protocol):
    """A row that stands in for other blocks."""

    def covers(self, block: Block) -> bool: ...


class Block:
    """One thing in the transcript, to which the cursor can move."""

    index = 0
    depth = 0
    """How many subagents or programs deep it is."""
    fold: Cover | None = None
    compact = False
    """No blank line parts it from another such block."""
    foldable = False
    unfolded = False
    _parts: Sequence[Part] | None = None

    @property
    def covered(self) -> bool:
        return self.fold is not None and self.fold.covers(self)

    @property
    def hidden(self) -> bool:
        """A block that is unfolded shows even if a fold covers it."""
        return not self.unfolded and self.covered

    @property
    def source(self) -> str:
        """What copying it gives, folded or not."""
        raise NotImplementedError

    @property
    def searchable(self) -> str:
        return self.source

    @property
    def weight(self) -> int:
        """A cheap guess at its height, for the scrollbar."""
        source = self.source
        return 2 + source.count("\n") + len(source) // 150

    @property
    def parts(self) -> Sequence[Part]:
        if self._parts is None:
            self._parts = self.build() or plain("")
        return self._parts

    @property
    def pictures(self) -> list[Picture]:
        return []

    def build(self) -> Sequence[Part]:
        raise NotImplementedError

    def margin(self, part: int) -> Line:
        return INDENT

    def handles_click(self, part: int) -> bool:
        """Whether a click on that part folds or unfolds the block."""
        return self.foldable

    def changed(self) -> None:
        self._parts = None


class Prompt(Block):
    """What the person sent."""

    withdrawn = False

    def __init__(self, event: PromptSent) -> None:
        self._text = event.text
        self._attachments = event.attachments
        self._is_long = len(event.text) > 2 * PROMPT_CHARACTERS or event.text.count("\n") >= 2 * PROMPT_LINES
        self.foldable = self._is_long or bool(of_type(event.attachments, "text"))

    @property
    def source(self) -> str:
        return self._text

    @property
    def searchable(self) -> str:
        return "\n".join([self._text, *map(attachment_name, self._attachments), text_of(self._attachments)])

    @property
    def weight(self) -> int:
        if self.unfolded:
            return super().weight + sum(block["text"].count("\n") for block in of_type(self._attachments, "text"))
        return PROMPT_LINES + 2 if self._is_long else super().weight

    @cached_property
    def pictures(self) -> list[Picture]:
        return list(map(Picture, of_type(self._attachments, "image")))

    def build(self) -> list[Part]:
        text = self._text
        if self._is_long and not self.unfolded:
            text = "\n".join(start_of(text, PROMPT_CHARACTERS).split("\n")[:PROMPT_LINES])
        parts = plain(text, MUTED if self.withdrawn else BOLD) if text.strip() else []
        if self._is_long:
            parts += plain("fold ▴" if self.unfolded else f"… {len(self._text) - len(text):,} more characters ▸", MUTED)
        for block in self._attachments:
            if block["type"] != "image":
                parts += plain(attachment_name(block), MUTED, [Segment("+ ", MUTED)])
            if block["type"] == "text" and self.unfolded:
                parts += plain(block["text"], lead=INDENT)
        parts += self.pictures
        if self.withdrawn:
            parts += plain("Withdrawn: this prompt is not sent again.", MUTED + ITALIC)
        return parts

    def margin(self, part: int) -> Line:
        return [Segment("▌ ", FAINT if self.withdrawn else PRIMARY)]


class Answer(Block):
    """Claude's text, as Markdown."""

    discarded = False
    _markdown: Markdown | None = None

    def __init__(self, text: str = "") -> None:
        self.text = text

    @property
    def source(self) -> str:
        return self.text

    def build(self) -> list[Part]:
        from turnstile.render.markdown import Markdown

        self._markdown = self._markdown or Markdown()
        self._markdown.update(self.text)
        return self._markdown.parts

    def margin(self, part: int) -> Line:
        return [Segment("┆ ", MUTED)] if self.discarded else INDENT


class Note(Block):
    """A line from Turnstile itself."""

    compact = True

    def __init__(self, sign: str, text: str, style: Style) -> None:
        self._sign = sign
        self._text = text
        self._style = style

    @property
    def source(self) -> str:
        return self._text

    def build(self) -> list[Part]:
        return plain(self._text, self._style, [Segment(f"{self._sign} ", self._style)])


class View(Block):
    """A command's output."""

    def __init__(self, view: RenderableType, console: Console) -> None:
        self._view = view
        self._console = console

    @cached_property
    def source(self) -> str:
        return "\n".join(text_in(line).rstrip() for line in self._draw(100))

    @property
    def searchable(self) -> str:
        return " ".join(part.text for part in self.parts)

    @property
    def weight(self) -> int:
        return len(self.parts) + 1 if isinstance(self._view, PartsView) else super().weight

    def build(self) -> Sequence[Part]:
        return self._view.parts if isinstance(self._view, PartsView) else [Drawn(self.source, self._draw)]

    def _draw(self, width: int) -> list[Line]:
        options = self._console.options.update(width=width, height=None, markup=False, highlight=False)
        return [
            [Segment(visible(text), style and style.update_link()) for text, style, control in line if not control]
            for line in self._console.render_lines(self._view, options, pad=False)
        ]


class Row(Block):
    """One line that unfolds to more."""

    compact = foldable = True
    live = False
    """It has a spinner, which keeps a timer running."""
    name_width = 0

    @property
    def weight(self) -> int:
        return max(len(self.parts), sum(len(part.text) for part in self.parts[1:2]) // 80) if self.unfolded else 1

    def margin(self, part: int) -> Line:
        return UNDER_ROW if part else INDENT

    def handles_click(self, part: int) -> bool:
        return self.foldable and not (part and self.unfolded)

    def head(self, sign: Segment, name: Segment, detail: str = "", state: Segment = NO_STATE, took: str = "") -> Part:
        return Drawn(f"{name.text} {detail} {state.text}", partial(self._head, sign, name, detail, state, took))

    def _head(self, sign: Segment, name: Segment, detail: str, state: Segment, took: str, width: int) -> list[Line]:
        """A long state gives way first, then the detail, and the name last."""
        room = width - 4
        title = clip(name.text, max(room - min(cell_len(state.text[:20] + took), 20) - 2, room // 2))
        room -= cell_len(title)
        padding = max(0, self.name_width - cell_len(title))
        allowed = min(room - 2, max(USUAL_STATE, room - padding - cell_len(detail) - 4))
        took = took if allowed > len(took) + 12 else ""
        ending = joined(clip(state.text, allowed - len(took) - 3 * bool(took)), took)
        room -= cell_len(ending)
        line = [sign, Segment(f" {title}", name.style)]
        if room >= 10 and detail:
            padding = max(0, min(padding, room - 14))
            line += [spaces(padding + 2), Segment(clip(detail, room - padding - 4), MUTED)]
        arrow = " " if not self.foldable else "▾" if self.unfolded else "▸"
        gap = spaces(width - length(line) - cell_len(ending) - 2)
        return [[*line, gap, Segment(ending, state.style), Segment(f" {arrow}", MUTED)]]


class Aside(Row):
    """Text that is no answer: thinking, a summary, a subagent's report."""

    def __init__(self, sign: str, title: str, text: str = "") -> None:
        self.sign = sign
        self.title = title
        self.text = text

    @property
    def source(self) -> str:
        return self.text or self.title

    @property
    def searchable(self) -> str:
        return f"{self.title} {self.text}"

    def build(self) -> list[Part]:
        self.foldable = bool(self.text.strip())
        sign = Segment(spinner(), PRIMARY) if self.live else Segment(self.sign, MUTED)
        if self.unfolded and self.foldable:
            return [self.head(sign, Segment(self.title, MUTED + ITALIC)), *plain(self.text.strip(), MUTED)]
        return [self.head(sign, Segment(self.title, MUTED + ITALIC), self.text[:1000])]


def joined(*words: str) -> str:
    return " · ".join(filter(None, words))


def spinner() -> str:
    return SPINNER[int(time.monotonic() / SPIN_SECONDS) % len(SPINNER)]
