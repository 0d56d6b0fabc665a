"""What is kept about a server from one run to the next. None of it is secret, and all of it can be found out anew."""

import hashlib
from contextlib import suppress

from turnstile.config.paths import state_dir


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class CachedFact:
    """One short text about one server, in a file of its own."""

    def __init__(self, subject: str, topic: str) -> None:
        self._path = state_dir() / "servers" / f"{digest(subject)[:32]}.{topic}"

    def read(self) -> str:
        try:
            return self._path.read_text("utf-8", "replace")
        except OSError:
            return ""

    def write(self, text: str) -> None:
        """An empty text removes the fact."""
        with suppress(OSError):
            if not text:
                self._path.unlink(missing_ok=True)
            elif text != self.read():
                self._path.parent.mkdir(exist_ok=True)
                self._path.write_text(text, "utf-8")
