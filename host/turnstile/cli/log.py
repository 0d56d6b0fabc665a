"""Sends all of the process's logging to the log file. A program that uses the library keeps its own."""

import logging
import sys
import threading

from turnstile.audit.log import LogFile, log_path
from turnstile.config.settings import Privacy


def start_log(privacy: Privacy) -> None:
    root = logging.getLogger()
    for handler in [handler for handler in root.handlers if isinstance(handler, LogFile)]:
        root.removeHandler(handler)
    # With a handler in place, a library's `basicConfig` adds none for the terminal.
    root.addHandler(LogFile(log_path(), privacy))
    logging.getLogger("turnstile").setLevel(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = sys.unraisablehook = _log_stray_error


def _log_stray_error(stray: threading.ExceptHookArgs | sys.UnraisableHookArgs) -> None:
    logging.getLogger(__name__).error("An error in a thread or a finalizer", exc_info=stray.exc_value)
