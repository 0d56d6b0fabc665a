"""The real command in a pseudo-terminal, for what Pilot cannot see: bytes in, bytes out, and signals."""

import codecs
import os
import re
import select
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.fakes.world import TURNSTILE

termios = pytest.importorskip("termios", reason="needs a pseudo-terminal")

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07]*\x07)")
# Only the controlling terminal sends SIGHUP when it closes, and `preexec_fn` is not safe beside threads.
TAKE_TERMINAL = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"


class PseudoTerminal:
    def __init__(self, *argv, env=None, cwd=None):
        self._own_end, their_end = os.openpty()
        termios.tcsetwinsize(their_end, (40, 120))
        self.process = psutil.Popen(
            [sys.executable, "-S", "-c", TAKE_TERMINAL, TURNSTILE, *argv],
            stdin=their_end,
            stdout=subprocess.DEVNULL,
            env={**(env or os.environ), "TERM": "xterm-256color", "PYTHONUTF8": "1", "COLUMNS": "", "LINES": ""},
            cwd=cwd,
        )
        os.close(their_end)
        self.output = ""
        """Everything that the program has written, escapes included."""
        self._decode = codecs.getincrementaldecoder("utf-8")().decode
        self._mark = 0

    def send(self, keys):
        self._mark = len(self.output)
        os.write(self._own_end, keys.encode())

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def sees(self, text, seconds=90):
        """Waits until the text has been drawn since the last keys were sent."""
        deadline = time.monotonic() + seconds
        while text not in (drawn := ESCAPE.sub("", self.output[self._mark :])):
            alive = self.read(1)
            assert alive and time.monotonic() < deadline, f"No {text!r} in: {' '.join(drawn.split())[-1500:]}"

    def read(self, seconds):
        """Takes what comes within the time. False once the program has closed the terminal."""
        if not select.select([self._own_end], [], [], seconds)[0]:
            return True
        try:
            data = os.read(self._own_end, 1 << 16)
        except OSError:
            return False
        self.output += self._decode(data)
        return bool(data)

    def exit_status(self):
        while self._own_end is not None and self.read(1):
            pass
        return self.process.wait(60)

    def hang_up(self):
        if self._own_end is not None:
            os.close(self._own_end)
            self._own_end = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            for process in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.hang_up()
        self.process.wait()
