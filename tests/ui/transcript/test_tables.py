"""Saving and plotting a table with one key."""

import csv
from pathlib import Path

import pytest

from tests.ui.transcript.samples import call, reading, reply

MONTHS = [{"month": f"2026-{n:02}", "inflow": 1000 * n, "net": 100 * n - 300} for n in range(1, 13)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def press(app, pilot, *keys):
    app.transcript.focus()
    await pilot.press(*keys)
    await app.workers.wait_for_complete()
    await pilot.pause()


def saved(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def drawn(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def test_an_answers_table_is_saved_whole_and_safe_and_replaces_no_file():
    Path("table-1.csv").write_text("mine")
    rows = "| **Café** | -1200 |\n| =1+1 | 60,000 |\n" * 30
    async with reading([reply(f"| name | net |\n|--|--|\n{rows}\nDone."), reply("Anything else?")]) as (app, pilot):
        await press(app, pilot, "s")
    assert Path("table-1.csv").read_text() == "mine"
    assert saved("table-2.csv") == [["name", "net"], *[["Café", "-1200"], ["'=1+1", "60,000"]] * 30]


async def test_of_several_tables_in_a_folded_result_one_is_chosen():
    async with reading(call("c", "bank.a", {}, {"owners": [{"name": "Ann"}], "months": MONTHS})) as (app, pilot):
        app.transcript.focus()
        await pilot.press("s")
        while "12 rows of months" not in drawn(app):
            await pilot.pause()
        await press(app, pilot, "down", "enter")
    assert saved("table-1.csv")[-1] == ["2026-12", "12000", "900"]


async def test_a_plot_goes_through_the_numeric_columns():
    async with reading(call("c", "bank.a", {}, {"months": MONTHS})) as (app, pilot):
        await press(app, pilot, "p")
        assert "inflow by month" in drawn(app) and "2026-12  12000 │███" in drawn(app)
        await pilot.press("right")
        assert "net by month" in drawn(app) and "█│" in drawn(app)


async def test_with_no_table_or_no_numbers_it_says_so():
    for answer, words in (("None.", "no table in view"), ("a|b\n-|-\nx|y", "no column of numbers")):
        async with reading([reply(answer)]) as (app, pilot):
            await press(app, pilot, "p")
            assert [words in note.message for note in app._notifications] == [True]
