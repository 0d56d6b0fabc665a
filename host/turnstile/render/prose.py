"""From markdown-it's tokens straight to lines. Text is cleaned after parsing, since an entity can hide a control."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.segment import Segment
from rich.style import Style

from turnstile.render.code import Code
from turnstile.render.grid import Align, Rows, measure, plain_cell
from turnstile.render.lines import ACCENT, BOLD, FAINT, ITALIC, MUTED, PLAIN, PRIMARY, Line, clean, hang, wrap
from turnstile.render.safe import one_line

DEEPEST = 30
"""A run of open brackets takes time in proportion to this."""
# Without the `reference` rule a link's definition stays in sight, and no part depends on another.
PARSER = MarkdownIt("js-default", {"maxNesting": DEEPEST}).disable("reference")
MARKUP = re.compile(r"[*_`~\[<&\\]")
LINE_BREAK = re.compile(r"<br ?/?>")
UNDERLINED = Style(underline=True)
HEADINGS = {"h1": PRIMARY + BOLD + UNDERLINED, "h2": PRIMARY + BOLD, "h3": BOLD}
EMPHASES = {"strong": BOLD, "em": ITALIC, "s": Style(strike=True), "a": PRIMARY + UNDERLINED}
TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
BULLETS = "•◦"
NARROWEST = 12


@dataclass(frozen=True)
class Prose:
    """A few paragraphs, headings, lists or quotations, parsed when they are drawn."""

    text: str

    def lines(self, width: int) -> list[Line]:
        tokens = PARSER.parse(self.text)
        # The parser drops what is nested too deep, and deep nesting leaves no room.
        if any(token.level > min(max(width - NARROWEST, NARROWEST) // 2, DEEPEST - 4) for token in tokens):
            return wrap([Segment(clean(self.text))], width)
        return _blocks(iter(tokens), width, PLAIN, 0)

    def tables(self) -> list[Rows]:
        """Those inside its lists and quotations."""
        tokens = iter(PARSER.parse(self.text) if "|" in self.text else ())
        return [_table(tokens) for token in tokens if token.type == "table_open"]


def cell_spans(source: str, style: Style) -> Line:
    if not MARKUP.search(source):
        return plain_cell(source, style)
    return _spans(PARSER.parseInline(LINE_BREAK.sub("\n", source))[0], style)


def cell_text(source: str) -> str:
    """An estimate that needs no parsing."""
    if not MARKUP.search(source):
        return clean(source)
    return LINE_BREAK.sub("\n", clean(source).replace("**", "").replace("`", ""))


def _blocks(tokens: Iterator[Token], width: int, style: Style, depth: int, *, spaced: bool = True) -> list[Line]:
    """Takes tokens up to the close of the container that they are in."""
    lines: list[Line] = []
    for token in tokens:
        if token.nesting < 0:
            break
        if lines and (spaced or (token.type == "paragraph_open" and not token.hidden)):
            lines.append([])
        lines += _block(token, tokens, width, style, depth)
    return lines


def _block(token: Token, tokens: Iterator[Token], width: int, style: Style, depth: int) -> list[Line]:
    match token.type:
        case "paragraph_open" | "heading_open":
            inline, _ = next(tokens), next(tokens)
            own = PLAIN if token.tag == "p" else HEADINGS.get(token.tag, BOLD + ITALIC)
            return wrap(_spans(inline, style + own), width)
        case "bullet_list_open" | "ordered_list_open":
            return _list(token, tokens, width, style, depth)
        case "blockquote_open":
            quoted = _blocks(tokens, width - 2, style + ITALIC, depth)
            return [[Segment("│ ", FAINT), *line] for line in quoted or [[]]]
        case "fence" | "code_block":
            return Code(token.content.removesuffix("\n"), "".join(token.info.split()[:1])).lines(width)
        case "table_open":
            return _table(tokens).lines(width)
    return [[Segment("─" * width, FAINT)]]


def _list(opening: Token, tokens: Iterator[Token], width: int, style: Style, depth: int) -> list[Line]:
    lines: list[Line] = []
    for number, item in enumerate(tokens, int(opening.attrs.get("start", 1))):
        if item.nesting < 0:
            break
        marker = f"{number}. " if opening.tag == "ol" else f"{BULLETS[depth % 2]} "
        body = _blocks(tokens, width - len(marker), style, depth + 1, spaced=False)
        if body and body[0] and (box := TASKS.get((first := body[0][0]).text[:4])):
            body[0] = [Segment(box + first.text[4:], first.style), *body[0][1:]]
        lines += hang([Segment(marker, MUTED)], body)
    return lines


def _table(tokens: Iterator[Token]) -> Rows:
    rows: list[list[str]] = []
    aligns: list[Align] = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            aligns.append(cast(Align, str(token.attrs.get("style", "left")).removeprefix("text-align:")))
        elif token.type == "inline":
            rows[-1].append(token.content)
    header, *body = map(tuple, rows)
    return Rows(header, tuple(aligns), measure(header, body, cell_text), tuple(body), cell_spans)


def _spans(inline: Token, style: Style) -> Line:
    spans: Line = []
    styles = [style]
    address = ""
    label_from = 0
    for token in inline.children or ():
        if token.nesting > 0:
            styles.append(styles[-1] + EMPHASES[token.tag])
            if token.tag == "a":
                address, label_from = str(token.attrs["href"]), len(spans)
        elif token.nesting < 0:
            styles.pop()
            if token.tag == "a" and "".join(s.text for s in spans[label_from:]) != address.removeprefix("mailto:"):
                spans.append(Segment(f" ({one_line(address)})", MUTED))
        elif token.type == "code_inline":
            spans.append(Segment(clean(token.content), styles[-1] + ACCENT))
        elif token.type == "image":
            spans.append(Segment(one_line(f"[image: {token.content}] ({token.attrs['src']})"), MUTED))
        elif token.tag == "br":
            spans.append(Segment("\n"))
        elif token.content:
            spans.append(Segment(clean(token.content), styles[-1]))
    return spans
