"""Tables as data: finding them, and reading and plotting their numbers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from turnstile.base.wire import shorten
from turnstile.render.lines import clip, text_in
from turnstile.render.plot import numbers, plots
from turnstile.render.tables import Table, tables_in_result


@pytest.mark.parametrize(
    "text",
    [
        '{"months": [{"month": "May", "net": 1.10}, {"month": "June"}]}',
        '{"columns": ["month", "net"], "rows": [["May", 1.10], ["June", null]]}',
        "Found:\n\n| month | net |\n|--|--|\n| **May** | 1.10 |\n| June | |",
        "- Found:\n\n  | month | net |\n  |--|--|\n  | May | 1.10 |\n  | June | |",
        "month,net\r\nMay,1.10\r\nJune,\r\n",
        "month\tnet\nMay\t1.10\nJune\t",
    ],
)
def test_a_table_is_found_in_any_usual_form(text):
    [table] = tables_in_result(text)
    assert [table.header, *table.rows] == [("month", "net"), ("May", "1.10"), ("June", "")]


@pytest.mark.parametrize("text", ["Well, no.\nNot here.\nSorry.", "[1, 2]", "[{}]", "[" * 5000, ""])
def test_other_text_has_no_table(text):
    assert tables_in_result(text) == []


def test_a_table_too_long_to_be_drawn_as_one_is_whole():
    [table] = tables_in_result(json.dumps([{"id": n, "tags": ["a"]} for n in range(20_000)]))
    assert (len(table.rows), table.rows[-1]) == (20_000, ("19999", '["a"]'))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["£60,000", "-£1,200.50", "(350)", "\u22124", "$-5", "USD 7"], [60_000, -1200.5, -350, -4, -5, 7]),
        (["4.5%", "2.8x", "1.5k", "2M", "1e3", ".5", "0"], [4.5, 2.8, 1500, 2e6, 1000, 0.5, 0]),
        (["1.200,50 €", "1.300", "12 000"], [1200.5, 1300, 12_000]),
        (["APP-000123", "2026-05", "n/a", "", "1.2.3", "3 months"], [None] * 6),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, values):
    assert numbers(cells) == values


def test_a_plot_has_losses_left_of_zero_and_no_bar_for_the_total():
    rows = [("May", "2026", "300"), ("June", "2026", "-100"), ("July", "2026", "n/a"), ("Total", "", "200")]
    net, year = plots(Table(("month", "year", "net"), rows))
    assert (net.title, year.title) == ("net by month", "year by month")
    assert [text_in(net.line(row, 30)) for row in range(4)] == [
        "May     300     │████████████",
        "June   -100 ████│",
        "July    n/a     │",
        "Total   200     │",
    ]


@given(st.lists(st.text("0123456789,.-()e£k \x1b月", max_size=8), min_size=1, max_size=6))
def test_any_column_is_plotted_within_the_width_or_not_at_all(cells):
    for plot in plots(Table(("a", "b"), [("x", cell) for cell in cells])):
        assert all(cell_len(text_in(plot.line(row, 40))) <= 40 for row in range(len(cells)))


@pytest.mark.parametrize("number", ["60000", "60,000", "1.250.000,75", "60 000", "6.02e23", "2026-05-04"])
def test_a_number_is_shown_whole_or_not_at_all(number):
    text = f"Approve 7 for {number} pounds today"
    for room in range(3, len(text) + 2):
        for cut in (clip(text, room), shorten(text, room)):
            assert len(cut) <= room
            assert number in cut or not any(map(str.isdigit, cut.replace(" 7", "", 1)))
