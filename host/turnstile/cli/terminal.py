"""The terminal that the chat and the replay draw on."""

import io
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _MayHangUp(io.FileIO):
    """Drops what is written once the terminal has gone."""

    def write(self, data: ReadableBuffer, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def in_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def outlast_hang_up() -> None:
    """Textual's writer thread dies on a closed terminal, and the app then waits for it for ever."""
    if sys.platform != "win32" and (screen := sys.__stderr__):
        output = io.BufferedWriter(_MayHangUp(screen.fileno(), "w", closefd=False))
        sys.__stderr__ = io.TextIOWrapper(output, screen.encoding, screen.errors)  # type: ignore[misc]
