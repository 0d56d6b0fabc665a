"""Highlighted code."""

from dataclasses import dataclass
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from turnstile.render.lines import (
    ACCENT,
    BOLD,
    CODE_EDGE,
    ERROR,
    ITALIC,
    MUTED,
    PLAIN,
    PRIMARY,
    SECONDARY,
    SHADED,
    SUCCESS,
    Line,
    clean,
    clip,
    hang,
    length,
    spaces,
    wrap,
)

STYLES: dict[tuple[str, ...], Style] = {
    Comment: MUTED + ITALIC,
    Keyword: PRIMARY + BOLD,
    Keyword.Constant: ACCENT,
    Operator.Word: PRIMARY + BOLD,
    Name.Attribute: SECONDARY,
    Name.Builtin: SECONDARY,
    Name.Class: BOLD,
    Name.Decorator: ACCENT,
    Name.Function: BOLD,
    Name.Tag: PRIMARY,
    Number: ACCENT,
    String: SUCCESS,
    Generic.Deleted: ERROR,
    Generic.Heading: BOLD,
    Generic.Inserted: SUCCESS,
    Generic.Prompt: MUTED,
    Generic.Subheading: PRIMARY,
}
# Asking Pygments for a name that it lacks makes it scan every installed package.
LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
LONGEST_HIGHLIGHTED = 1000
"""Some lexers take quadratic time on a long line."""


@dataclass(frozen=True)
class Code:
    """Some lines of a code block."""

    text: str
    language: str
    first: bool = True
    indent: int = 0

    def lines(self, width: int) -> list[Line]:
        width -= self.indent
        spans = list(Segment.apply_style(highlighted(clean(self.text), self.language), SHADED))
        lines = [[CODE_EDGE, *line] for line in wrap(spans, width - 2, words=False)]
        lines = [[*line, spaces(width - length(line), SHADED)] for line in lines]
        if self.first and (label := clip(self.language, width - 2)):
            gap = spaces(width - cell_len(label) - 2, SHADED)
            lines.insert(0, [CODE_EDGE, gap, Segment(f"{label} ", MUTED + SHADED)])
        return hang([spaces(self.indent)], lines) if self.indent else lines


def highlighted(text: str, language: str) -> Line:
    """For text that is safe to draw. Its line ends stay in the spans."""
    if language.lower() not in LANGUAGES or max(map(len, text.split("\n"))) > LONGEST_HIGHLIGHTED:
        return [Segment(text)]
    spans: Line = []
    for kind, piece in _lexer(language.lower()).get_tokens(text + "\n"):
        style = _style(kind)
        if spans and spans[-1].style is style:
            piece = spans.pop().text + piece
        spans.append(Segment(piece, style))
    if spans:
        spans[-1] = Segment(spans[-1].text.removesuffix("\n"), spans[-1].style)
    # A few lexers drop or add text, and the text matters more than its colours.
    return spans if "".join(span.text for span in spans) == text else [Segment(text)]


@lru_cache(64)
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@lru_cache(512)
def _style(kind: tuple[str, ...]) -> Style:
    return STYLES[kind] if kind in STYLES else _style(kind[:-1]) if kind else PLAIN
