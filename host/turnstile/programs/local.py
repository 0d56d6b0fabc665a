"""The Programs port on this computer. Importing this does not load the interpreter."""

import csv
from datetime import UTC, datetime
from pathlib import Path

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.base.reading import decode, read_file
from turnstile.config import files
from turnstile.core.tools.program_port import Destination, Program, ProgramEnd
from turnstile.privacy.spreadsheet import without_formulas

TABLES = (".csv", ".tsv")
LARGEST_COMPARED = 5_000_000


class LocalPrograms:
    """Runs programs, and saves their files relative to the job's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def run(self, program: Program) -> ProgramEnd | None:
        try:
            await background.load("turnstile.programs.monty")
        except ImportError as error:
            return ProgramEnd(printed="", fault=f"Programs cannot run on this computer ({error}). Call tools directly.")
        from turnstile.programs.monty import Execution

        return await Execution(program).run()

    def destination(self, path: str) -> Destination:
        try:
            path = str((self._folder / Path(path).expanduser()).resolve())
            status = Path(path).stat()
        except OSError, ValueError, RuntimeError:  # As a rule, nothing is there. Saving reports any other cause.
            return Destination(path=path)
        changed = datetime.fromtimestamp(status.st_mtime, UTC)
        return Destination(path=path, replaces=f"a file of {status.st_size:,} bytes from {changed:%F %T.%f} UTC")

    def present_text(self, path: str) -> str | None:
        file = Path(self.destination(path).path)
        try:
            return decode(read_file(file), file.name) if file.stat().st_size <= LARGEST_COMPARED else None
        except OSError, ValueError, TurnstileError:
            return None

    def save(self, destination: Destination, text: str) -> str:
        found = self.destination(destination.path)
        file = Path(found.path)
        if found.replaces != destination.replaces:
            raise TurnstileError(f"Not saved: what is at {file} is not what this call said it would replace.")
        if found.replaces and not file.is_file():
            raise TurnstileError(f"Not saved: {file} is not a plain file.")
        try:
            safe_text = without_formulas(text) if file.suffix.lower() in TABLES else text
            if found.replaces:
                files.replace(file, safe_text.encode())
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("xb") as new_file:
                    new_file.write(safe_text.encode())
        except (OSError, ValueError, csv.Error) as error:
            raise TurnstileError(f"Cannot save {file}: {error}.") from error
        note = "" if safe_text == text else " Cells that a spreadsheet would take for formulas were made plain text."
        return f"Saved {len(safe_text):,} characters to {file}.{note}"
