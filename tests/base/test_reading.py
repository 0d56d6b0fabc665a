import io
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter
from PIL import Image

from turnstile.base.errors import UsageError
from turnstile.base.reading import LARGEST_INPUT, blocks_of

TEXT = "Name;Betrag\r\nMüller’s Café;12 €\r\n"


def workbook(**sheets):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            for place, value in cells.items():
                sheet.write(place, *(value if isinstance(value, tuple) else [value]))
    return data.getvalue()


def archive():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as files:
        files.writestr("word/document.xml", "<document/>")
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_honoured(encoding):
    assert blocks_of(f"\ufeff{TEXT}".encode(encoding), "it") == {"it": {"type": "text", "text": TEXT}}


def test_each_sheet_of_a_workbook_becomes_csv_with_its_values_as_shown():
    cells = {"A1": "Café, Ltd", "B1": 48000, "C1": 0.1 + 0.2, "D1": True, "E1": "007", "F1": ("=1/0", None, "#DIV/0!")}
    data = workbook(Loans=cells, Blank={}, Days={"B2": date(2026, 3, 1), "C2": datetime(2026, 3, 1, 9, 30)})
    assert {source: block["text"] for source, block in blocks_of(data, "it").items()} == {
        "the sheet Loans of it, as CSV": '"Café, Ltd",48000,0.3,TRUE,007,#DIV/0!\n',
        "the sheet Days of it, as CSV": ",,\n,2026-03-01,2026-03-01 09:30:00\n",
    }


@pytest.mark.parametrize(("kind", "block"), [("PNG", "image"), ("JPEG", "image"), ("PDF", "document")])
def test_images_and_pdfs_are_known_by_their_bytes(kind, block):
    Image.new("RGB", (4, 4)).save(data := io.BytesIO(), kind)
    assert blocks_of(data.getvalue(), "it")["it"]["type"] == block


UNREADABLE = {
    r"not in UTF-8 \(line 2 has the byte 0xfc\).*iconv": lambda: TEXT.encode("cp1252"),
    "UTF-16 with no byte order mark": lambda: "plain".encode("utf-16-le"),
    "NUL bytes": lambda: TEXT.encode("utf-32"),
    "no workbook": archive,
    "no workbook that can be read": lambda: workbook(One={"A1": 1})[:-200],
    "PDF is damaged": lambda: b"%PDF-1.4\n",
    "larger than 30 MB": lambda: b"x" * (LARGEST_INPUT + 1),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_what_cannot_be_read_is_refused_with_the_cause(cause):
    with pytest.raises(UsageError, match=cause):
        blocks_of(UNREADABLE[cause](), "it")
