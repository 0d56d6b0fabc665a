import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from turnstile.ui.forms.address import examine
from turnstile.ui.widgets.sheet import wrap
from turnstile.ui.widgets.symbols import restore, reveal

TRICKY = ["‹U+", "202E›", "␛", "↵", "\x1b", "\u202e", "\ud83d", "\n", "\r", " ", "日本", "❤\ufe0f", "word", "e\u0301"]
TEXTS = st.lists(st.sampled_from(TRICKY) | st.text(), max_size=40).map("".join)


@given(TEXTS)
def test_revealed_text_is_printable_and_reads_back_unchanged(text):
    assert reveal(text).replace("\n", "").isprintable()
    assert restore(reveal(text)) == text


@given(TEXTS.map(reveal), st.integers(5, 40))
def test_wrapping_loses_nothing_and_overruns_no_line(text, width):
    lines = wrap(text, width)
    assert "".join(lines) == text.replace("\n", "")
    assert max(map(cell_len, lines)) <= width


@pytest.mark.parametrize(
    ("url", "host", "warning"),
    [
        ("https://Bank.example.com/a?b=1", "bank.example.com", ""),
        ("http://127.0.0.1:8000/", "127.0.0.1", ""),
        ("http://example.com/", "example.com", "not encrypted"),
        ("https://bank.example.com@example.org/", "example.org", "before the @"),
        ("https://b\u0430nk.example.com/", "b\u0430nk.example.com", "imitate"),
        ("https://example.org\\@example.com/", "", "not a plain http"),
        ("file:///notes.txt", "", "not a plain http"),
        ("https://[", "", "not a plain http"),
    ],
)
def test_an_address_is_examined(url, host, warning):
    address = examine(url)
    assert address.host == host
    assert [warning in said for said in address.warnings] == [True] * bool(warning)
