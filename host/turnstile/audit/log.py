"""The log: all logging and warnings, masked, in a file of bounded size. Nothing of it reaches the terminal."""

import logging
import os
from pathlib import Path

from turnstile.base.wire import shorten
from turnstile.config.paths import state_dir
from turnstile.config.settings import Privacy
from turnstile.privacy.hidden_characters import escaped

FILE_BYTES = 1_000_000
ENTRY_LENGTH = 20_000


def log_path() -> Path:
    return state_dir() / "turnstile.log"


class LogFile(logging.Handler):
    """Opens the file for each entry. The standard rotating handler keeps it open, and so would go on writing to a
    file that another instance has rotated away."""

    def __init__(self, path: Path, privacy: Privacy) -> None:
        super().__init__()
        self._path, self._privacy = path, privacy
        self.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        try:
            from turnstile.audit.masked_records import masker

            entry = escaped(shorten(masker(self._privacy).text(self.format(record)), ENTRY_LENGTH))
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                # Further lines are indented, so that outside text cannot pass for an entry.
                file.write(entry.replace("\n", "\n    ").encode() + b"\n")
                full = file.tell() > FILE_BYTES
            if full:
                self._path.replace(self._path.with_suffix(".log.1"))
        except Exception:  # A full disk or a bad entry must neither end the program nor print over the interface.
            return
