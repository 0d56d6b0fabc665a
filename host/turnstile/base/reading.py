"""Reads what the person gives, from a file or a pipe. No encoding is guessed: a wrong guess alters data unseen."""

import csv
import io
import stat
from contextlib import suppress
from datetime import datetime, time
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.media import PDF_START, NotMedia, Unusable, usable_media
from turnstile.base.wire import Json, shorten, text_block

LARGEST_INPUT = 30_000_000
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""A zip archive, as .xlsx and .ods are, and the container of .xls."""
SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, as "CSV UTF-8"), or convert it, as with `iconv -f {} -t utf-8`.'

Rows = list[list[str]]


def read_file(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Reading a pipe or a device could hang.
            raise UsageError(f"{path} is {'a folder' if path.is_dir() else 'no ordinary file'}. Name a file.")
        with path.open("rb") as file:
            data = file.read(LARGEST_INPUT + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    check_size(len(data), str(path))
    return data


def check_size(size: int, name: str) -> None:
    if size > LARGEST_INPUT:
        raise UsageError(f"Cannot read {name}: it is larger than {LARGEST_INPUT // 1_000_000} MB. Give a part of it.")


def decode(data: bytes, name: str) -> str:
    """As its byte order mark says, or else as UTF-8."""
    import webencodings

    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        if b"\0" in data:
            raise _not_text(name) from error
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"it is not in UTF-8 (line {line:,} has the byte {error.object[error.start]:#04x})"
        raise UsageError(f"Cannot read {name}: {cause}. {SAVE_AS_UTF8.format('cp1252')}") from error
    if "\0" in text:
        raise _not_text(name)
    return text


def is_workbook(data: bytes) -> bool:
    return data.startswith(WORKBOOK_SIGNATURES)


def sheets(data: bytes, name: str) -> dict[str, Rows]:
    """The sheets that hold anything, by name. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    found = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            check_size(sheet.total_height * sheet.total_width, f"the sheet {title} of {name}")
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            found[title] = [list(map(_cell_text, row)) for row in rows]
    except PasswordError as error:
        raise UsageError(f"Cannot read {name}: it has a password. Save a copy without one.") from error
    except CalamineError as error:
        cause = f"it is an archive or an Office file, but no workbook that can be read ({shorten(str(error), 200)})"
        raise UsageError(f"Cannot read {name}: {cause}. Save it as .xlsx, CSV, text or PDF.") from error
    return {title: rows for title, rows in found.items() if rows}


def blocks_of(data: bytes, name: str) -> dict[str, Json]:
    """The text, image or PDF as a content block, or each sheet of a workbook as CSV. The keys say what each is."""
    check_size(len(data), name)
    if is_workbook(data):
        tables = {f"the sheet {title} of {name}, as CSV": _csv(rows) for title, rows in sheets(data, name).items()}
        check_size(sum(map(len, tables.values())), name)
        return {source: text_block(table) for source, table in (tables or {name: ""}).items()}
    try:
        if PDF_START.match(data) or b"\0" in data:
            with suppress(NotMedia):
                block, loss = usable_media(data)
                return {f"{name}, {loss}" if loss else name: block}
    except Unusable as reason:
        raise UsageError(f"Cannot read {name}: {reason}.") from reason
    return {name: text_block(decode(data, name))}


def _not_text(name: str) -> UsageError:
    cause = "it has NUL bytes, so it is binary, or UTF-16 with no byte order mark"
    return UsageError(f"Cannot read {name}: {cause}. {SAVE_AS_UTF8.format('utf-16le')}")


def _cell_text(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case float():
            return f"{value:.15g}"  # A spreadsheet shows no more digits, so 0.1 + 0.2 stays 0.3.
        case datetime() if value.time() == time():
            return str(value.date())
    return str(getattr(value, "value", value))  # An error, such as #N/A, has its text there.


def _csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
