import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.base.test_reading import workbook
from turnstile import TurnstileError
from turnstile.app.batch.table import read_table
from turnstile.app.batch.template import Template

ROWS = [{"Case ID": "A-1", "Name": "Café, Ltd"}, {"Case ID": "A-2", "Name": "B"}]
CLEAN = 'Case ID,Name\nA-1,"Café, Ltd"\nA-2,B\n'


def read(content, *names, file="rows.csv"):
    Path(file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path(file), names)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("rows.csv", CLEAN),
        ("rows.csv", "\ufeffsep=;\r\nCase ID;Name\r\nA-1;Café, Ltd\r\n;\r\n\r\nA-2;B;;\r\n"),
        ("rows.csv", f"Case ID\nCases, as of May\n\n{CLEAN}Case ID,Name\n"),
        ("rows.csv", f"```csv\n{CLEAN}```\n"),
        ("rows.csv", ',Case ID , Name\r, A-1 , "Café, Ltd"\r,A-2,B'),
        ("rows.txt", "Case ID\tName\nA-1\tCafé, Ltd\nA-2\tB\n".encode("utf-16")),
        ("rows.jsonl", "\n\n".join(map(json.dumps, ROWS))),
        ("rows.json", json.dumps(ROWS, indent=2)),
    ],
)
def test_a_table_is_read_as_people_save_it(file, content):
    table = read(content, "case_id", file=file)
    assert ([row.item for row in table.rows], table.wanted) == (ROWS, {"case_id": "Case ID"})


def test_a_text_file_has_a_row_for_each_line():
    table = read("one, two\r\n\r\n three \n", "line", file="rows.txt")
    assert [(row.line, row.item["line"]) for row in table.rows] == [(1, "one, two"), (3, "three")]


def test_one_column_keeps_its_commas():
    assert [row.item for row in read("Amount\n1,5\n2\n", "Amount").rows] == [{"Amount": "1,5"}, {"Amount": "2"}]


def test_rows_with_nothing_to_work_on_are_skipped():
    table = read("Id,Amount\n,(GBP)\nTotal,1\nA-2,2\nTotal,3\n", "Id")
    assert [bool(table.why_skipped(row)) for row in table.rows] == [True, False, False, True]


@pytest.mark.parametrize(
    ("content", "names", "cause"),
    [
        (f"A title\n{CLEAN}", ["Case"], r"no column \{Case\}. It has: \{Case ID\}, \{Name\}"),
        (CLEAN, [], "names no column"),
        ("Id,Name\n1,Smith, John\n", ["Id"], "line 2 has 3 cells"),
        ('Id,Name\n1,"Smith\n2,Jones\n', ["Id"], "line 2 has a quote that is not closed"),
        ("Id,Id\n1,2\n", ["Id"], "2 columns"),
        ("Id\n", ["Id"], "no rows"),
        ("Id\nCafé\n".encode("cp1252"), ["Id"], "not in UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(content, names, cause):
    with pytest.raises(TurnstileError, match=cause):
        read(content, *names)


cells = st.text('ab ,;\t|"\n{}', max_size=6).map(lambda cell: f"x{cell}x")


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_saves_comes_back_and_each_cell_is_found_in_the_prompt(rows, delimiter):
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows([("A", "B"), *rows])
    template = Template('{b} {{A}} {"json": {"a": 1}} {A}')
    table = read(saved.getvalue(), *template.names)
    for row, (a, b) in zip(table.rows, rows, strict=True):
        prompt, places = template.fill(table.cells(row))
        assert prompt == f'{b} {{A}} {{"json": {{"a": 1}}}} {a}'
        assert [prompt[place["start"] : place["end"]] for place in places] == [b, a]


def test_a_workbook_gives_the_sheet_that_has_the_columns():
    cases = {"A1": "Cases", "A3": "Id", "B3": "Amount", "A4": "007", "B4": 48000}
    table = read(workbook(Notes={"A1": "Read me"}, May=cases), "id", file="rows.xlsx")
    assert [(row.line, row.item) for row in table.rows] == [(4, {"Id": "007", "Amount": "48000"})]
    with pytest.raises(TurnstileError, match="--sheet: May, June"):
        read(workbook(May=cases, June=cases | {"A4": "008"}), "id", file="rows.xlsx")
    assert read_table(Path("rows.xlsx"), ["id"], "june").rows[0].item["Id"] == "008"
