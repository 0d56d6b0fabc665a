import logging
import subprocess
import sys

from tests.store.samples import untagged
from turnstile.audit import log
from turnstile.cli.log import start_log
from turnstile.config.settings import Privacy
from turnstile.privacy.secrets import remember

PRIVACY = Privacy(True, (), ())
logger = logging.getLogger("some.library")


def test_entries_are_masked_and_stay_text(home, monkeypatch):
    # Without pytest's own handler: xdist cannot send a report that holds half a surrogate pair.
    monkeypatch.setattr(logging.root, "handlers", [])
    remember("correct-horse-battery")
    start_log(PRIVACY)
    logger.error("For %s\x1b[2J\nforged \ud800", "ada@x.example", exc_info=ValueError("correct-horse-battery"))
    first, *rest = log.log_path().read_text().splitlines()
    assert untagged(first).endswith("ERROR some.library: For [email]\\u001b[2J")
    assert rest == ["    forged \\ud800", "    ValueError: [secret]"]
    assert sys.platform == "win32" or log.log_path().stat().st_mode & 0o077 == 0


def test_the_log_is_bounded(home, monkeypatch):
    monkeypatch.setattr(log, "FILE_BYTES", 30_000)
    start_log(PRIVACY)
    for _ in range(9):
        logger.warning("long " * 10_000)
    files = list(home.path.glob("turnstile.log*"))
    assert len(files) == 2
    assert max(file.stat().st_size for file in files) < log.FILE_BYTES + 2 * log.ENTRY_LENGTH


def test_starting_again_moves_the_log(home, tmp_path, monkeypatch):
    start_log(PRIVACY)
    monkeypatch.setenv("TURNSTILE_HOME", str(tmp_path))
    start_log(PRIVACY)
    logger.warning("Once")
    assert (tmp_path / "turnstile.log").read_text().count("Once") == 1
    assert not (home.path / "turnstile.log").exists()


def test_nothing_reaches_the_terminal_even_if_the_log_cannot_be_written(home):
    script = """
import logging, threading, warnings
from turnstile.config.settings import Privacy
from turnstile.audit.log import log_path
from turnstile.cli.log import start_log
start_log(Privacy(True, (), ()))
logging.basicConfig()
warnings.warn("an old call")
logging.error("a bad entry %d", "x")
thread = threading.Thread(target=lambda: 1 / 0); thread.start(); thread.join()
type("Leaky", (), {"__del__": lambda self: {}["unraisable"]})()
log_path().rename(log_path().with_name("kept"))
log_path().mkdir()
logging.error("lost")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    kept = (home.path / "kept").read_text()
    assert all(words in kept for words in ("an old call", "ZeroDivisionError", "unraisable"))
