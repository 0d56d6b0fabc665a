"""Reading and replacing files, with errors that name the file and the line."""

import io
import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json

MAX_BYTES = 100_000_000
MAX_LENIENT_BYTES = 200_000  # json5 is thousands of times slower than json.


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, too large for a configuration.")
    return data


def decode(data: bytes, path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()  # Every kind of line end becomes "\n".
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 text (at line {line}). Save it as UTF-8.") from error


def parse_toml(text: str, path: Path) -> Json:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = _pasting_hint(text)
        if text.lstrip().startswith("{"):
            hint = " For another host's JSON file, use --mcp-config or `turnstile mcp import`."
        elif "Unescaped" in str(error) or "hex value" in str(error):
            hint = " Put a Windows path in single quotes."
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from error


def read_toml(path: Path) -> Json:
    return parse_toml(decode(read_bytes(path), path), path)


def parse_json(data: bytes, path: Path) -> object:
    """Comments and trailing commas are accepted."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        if len(data) > MAX_LENIENT_BYTES:
            limit = f"Comments and trailing commas are read only in files up to {MAX_LENIENT_BYTES // 1000} kB."
            raise UsageError(f"{path} is not valid JSON: {error}. {limit}") from error
    import json5

    try:
        return json5.loads(text := decode(data, path))
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise UsageError(f"{path} is not valid JSON: {cause}.{_pasting_hint(text)}") from error


def _pasting_hint(text: str) -> str:
    if text.lstrip().startswith("```"):
        return " Remove the ``` lines of the Markdown that it was copied from."
    if odd := re.search("[\u00a0\u201c\u201d]", text):
        name = "no-break space" if odd[0].isspace() else "curly quote"
        return f" The file holds a {name}, as text copied from a web page can. Type a plain one."
    return ""


def replace(path: Path, data: bytes | Iterable[bytes]) -> None:
    """All or nothing. A link stays a link, the mode is kept, and a new file is for its owner only."""
    try:
        target = Path(os.path.realpath(path))
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if target.exists() and not os.access(target, os.W_OK):
            raise UsageError(f"Cannot write {path}: it is read-only.")
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(descriptor)
            if target.exists():
                shutil.copymode(target, draft)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
