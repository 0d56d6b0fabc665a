import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment

from tests.ui.transcript.samples import image
from turnstile.base.wire import text_block
from turnstile.render.figures import count, dollars, duration
from turnstile.render.lines import clean, clip, plain, text_in, wrap
from turnstile.render.safe import visible
from turnstile.render.values import glimpse, result_view, text_parts, value_parts

words = st.text("ab 月é\n\t\x1b\u202e[/", max_size=60)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4),
    max_leaves=20,
)


def printed(view, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(view, crop=False)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def shown(parts, width=80):
    return [text_in(line) for part in parts for line in part.lines(width)]


def test_json_is_a_tree_with_tables_and_its_numbers_as_written():
    text = '{"net": 1.10, "owner": {"name": "", "tags": ["a"]}, "rows": [{"id": 1, "ok": true}, {"id": 20}]}'
    assert printed(result_view([text_block(text)])) == [
        "net    1.10",
        "owner",
        '  name  ""',
        "  tags",
        "    • a",
        "rows",
        "  ╭────┬──────╮",
        "  │ id │ ok   │",
        "  ├────┼──────┤",
        "  │  1 │ true │",
        "  │ 20 │      │",
        "  ╰────┴──────╯",
    ]


@pytest.mark.parametrize("text", ["[k=1,j=2] and [/", '{"id": 1, "id": 2}', "[" * 3000])
def test_what_a_tree_cannot_hold_is_shown_as_it_came(text):
    assert "".join(shown(text_parts(text))) == text


def test_very_large_json_has_a_record_a_line():
    rows = shown(text_parts(json.dumps([{"id": n} for n in range(30_000)])))
    assert len(rows) == 30_000 and rows[-1].strip() == '{"id": 29999}]'


def test_a_view_of_a_huge_result_says_what_it_leaves_out():
    assert "more characters" in printed(result_view([text_block("line\n" * 100_000)]))[-1]


def test_an_image_is_a_thumbnail_and_a_broken_one_a_line():
    broken = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    rows = printed(result_view([image((120, 61)), broken]))
    assert set(rows[0]) == {"▀"} and rows[-2:] == ["PNG image, 120×61", "An image that cannot be shown"]


@pytest.mark.parametrize("size", [(1, 900), (900, 1)])
def test_a_thin_image_keeps_a_thumbnail(size):
    assert set(printed(result_view([image(size)]))[0]) == {"▀"}


@given(values, st.integers(40, 100))
def test_any_value_fits_the_width_and_is_safe(value, width):
    for line in [*shown(value_parts(value), width), clip(glimpse(value), width)]:
        assert cell_len(line) <= width and visible(line) == line and "\n" not in line


@given(st.lists(words, max_size=5), st.integers(4, 30), st.booleans())
def test_wrapping_drops_nothing_but_spaces(texts, width, by_words):
    spans = [Segment(clean(text)) for text in texts]
    rows = list(map(text_in, wrap(spans, width, words=by_words)))
    assert max(map(cell_len, rows)) <= width
    assert "".join("".join(rows).split()) == "".join(text_in(spans).split())


@given(words, st.integers(0, 400))
def test_excerpts_add_up_to_the_text(piece, times):
    assert "".join(part.text for part in plain(piece * times)) == piece * times


def test_figures_read_well_at_their_edges():
    amounts = [None, 0, 0.0002, 0.004, 0.04, 1234.5, -0.5]
    assert list(map(dollars, amounts)) == ["unknown", "$0.00", "<$0.001", "$0.004", "$0.04", "$1,234.50", "-$0.50"]
    assert list(map(duration, [0.004, 0.9999, 59.99, 3700])) == ["4 ms", "1.0 s", "1 min 0 s", "1 h 1 min"]
    assert list(map(count, [999, 1000, 12_340, 200_000, 999_999])) == ["999", "1k", "12.3k", "200k", "1M"]
