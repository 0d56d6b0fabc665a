import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from turnstile.render.lines import SHADED, SUCCESS, text_in
from turnstile.render.markdown import Markdown
from turnstile.render.prose import Prose
from turnstile.render.safe import visible

BLOCKS = [
    "# Title",
    "Plain **bold** and *slanted* words that go on for long enough to wrap at least once.",
    "日本語の文章は、空白がなくても折り返されます。そして続きます。",
    "- one\n- two\n  - nested",
    "1. first\n\n1. second\n\n   more of it",
    "1. run\n   ```sh\n   ls\n\n   pwd\n   ```\n2. look",
    "- ```\n  in an item\n  ```",
    "```python\n" + "x = 'a'\n\n" * 30 + "y = 1\n```",
    "````\n```\ninner\n```\n````",
    "| a | b |\n|:-:|--:|\n" + "\n".join(f"| {n**3} | `x` \\| 月 |" for n in range(40)),
    "> quoted\n>\n> | a |\n> |---|\n> | b |",
    "---",
    "Setext\n======",
]
SCRAPS = [*"\n\n\n |-`*>#[]:\t~x月\x1b", "\r\n", "```", "1. ", "- ", "|---|", "    ", "&#x202e;", "\n\n", "a|b\n-|-\n"]
documents = st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=5).map("\n\n".join)
scraps = st.lists(st.sampled_from(SCRAPS * 3 + BLOCKS), max_size=40).map("".join)


def lines(markdown, width=60):
    return [line for part in markdown.parts for line in part.lines(width)]


def whole(text, width=60):
    markdown = Markdown()
    markdown.update(text)
    return lines(markdown, width)


def shown(text, width=60):
    return [text_in(line).rstrip() for line in whole(text, width)]


@settings(max_examples=150)
@given(documents | scraps, st.integers(1, 40))
def test_streaming_gives_what_rendering_at_once_does(text, step):
    markdown = Markdown()
    for end in range(0, len(text), step):
        markdown.update(text[:end])
    markdown.update(text)
    assert lines(markdown) == whole(text)


@settings(max_examples=60)
@given(documents)
def test_cutting_into_parts_leaves_no_seam(text):
    assert shown(text) == [text_in(line).rstrip() for line in Prose(text).lines(60)]


@given(scraps, st.integers(30, 90))
def test_any_text_fits_the_width_and_is_safe(text, width):
    for line in shown(text, width):
        assert cell_len(line) <= width
        assert visible(line) == line and "\t" not in line and "\n" not in line


def test_entities_cannot_bring_controls_back():
    assert shown("a&#x202e;b \x1b[2J [/bold] <b>c</b>") == ["a‹U+202E›b ␛[2J [/bold] <b>c</b>"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[https://bank.example](https://other.example)", "https://bank.example (https://other.example)"),
        ("<https://bank.example>", "https://bank.example"),
        ("![chart](https://other.example/c)", "[image: chart] (https://other.example/c)"),
        ("[hidden]: https://other.example", "[hidden]: https://other.example"),
    ],
)
def test_a_link_shows_its_real_address(source, expected):
    assert shown(source) == [expected]
    assert not any(span.style and span.style.link for span in whole(source)[0])


def test_columns_line_up_with_wide_characters():
    assert shown("| Month | Net |\n|---|--:|\n| 六月 | 9 |\n| a<br>b | **1,200** |") == [
        "╭───────┬───────╮",
        "│ Month │   Net │",
        "├───────┼───────┤",
        "│ 六月  │     9 │",
        "│ a     │ 1,200 │",
        "│ b     │       │",
        "╰───────┴───────╯",
    ]


def test_a_table_too_wide_goes_on_beneath_itself_with_no_word_or_number_broken():
    names = ["Business", "Turnover last year", *(f"name{n}" for n in range(6))]
    cells = ["Kestrel Wharf Couriers", "£1,250,000,000.00", *(f"value{n}" for n in range(6))]
    assert shown("\n".join(" | ".join(row) for row in (names, ["---"] * 8, cells)), 60) == [
        "╭───────────────────┬───────────────────┬────────┬────────╮",
        "│ Business          │ Turnover last     │ name0  │ name1  │",
        "│                   │ year              │        │        │",
        "├───────────────────┼───────────────────┼────────┼────────┤",
        "│ Kestrel Wharf     │ £1,250,000,000.00 │ value0 │ value1 │",
        "│ Couriers          │                   │        │        │",
        "╰───────────────────┴───────────────────┴────────┴────────╯",
        "╭──────────────────────┬────────┬────────┬────────┬────────╮",
        "│ Business             │ name2  │ name3  │ name4  │ name5  │",
        "├──────────────────────┼────────┼────────┼────────┼────────┤",
        "│ Kestrel Wharf        │ value2 │ value3 │ value4 │ value5 │",
        "│ Couriers             │        │        │        │        │",
        "╰──────────────────────┴────────┴────────┴────────┴────────╯",
    ]


def test_a_long_string_keeps_its_colour_throughout():
    code = 'text = """\n' + "if inside\n\n" * 40 + '"""\nif outside: pass'
    styles = {span.text: span.style for line in whole(f"```python\n{code}\n```") for span in line}
    assert styles["if inside"] == SUCCESS + SHADED != styles["if"]


def test_a_closing_fence_does_not_flash_while_it_arrives():
    assert shown("```\ncode\n``") == shown("```\ncode\n```") == ["▏code"]


@pytest.mark.parametrize(
    "text",
    [
        "word " * 20_000,
        "- word\n" * 5000,
        "word\n" * 5000,
        "1. a\n   ```\n" + "   word\n" * 5000 + "   ```",
        "```\n" + "word " * 20_000,
        "> " * 150 + "word",
        "a|b\n-|-\nword|word|word",
        "a|b\n-|-\n" + "word " * 20_000,
    ],
    ids=["line", "list", "paragraph", "nested fence", "code line", "quotes", "surplus cell", "cell"],
)
def test_awkward_text_is_cut_small_and_loses_nothing(text):
    markdown = Markdown()
    markdown.update(text)
    assert max(len(part.text) for part in markdown.parts) < 13_000
    assert "".join(shown(text)).replace(" ", "").count("word") == text.count("word")
