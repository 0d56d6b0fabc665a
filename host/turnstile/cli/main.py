import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from turnstile.base.errors import TurnstileError

INTERRUPTED, PIPE_CLOSED = 130, 141


def main() -> None:
    gc.disable()  # Until the command is imported.
    gc.set_threshold(20_000)  # Parsed JSON is many objects with no cycles, which the default scans again and again.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)  # All is saved and closed, and tearing the SDKs down would take a further half second.


def run(argv: Sequence[str]) -> int:
    from turnstile.cli.parser import parse

    args = Namespace()
    try:
        parse(argv, args)
        module, function = (args.run or ("job:prompt" if args.print else "chat:chat")).split(":")
        command = getattr(import_module(f"turnstile.cli.{module}"), function)
        gc.freeze()
        gc.enable()
        if isinstance(status := command(args), int):
            return status
        from turnstile.cli import loading
        from turnstile.cli.signals import run_until_signalled
        from turnstile.config.keyring_store import tell_of_wait

        if module == "chat":
            loading.load_in_full()
        else:
            loading.load_on_demand()
        tell_of_wait.set(lambda text: print(text, file=sys.stderr, flush=True))
        return run_until_signalled(status)
    except TurnstileError as error:
        from turnstile.cli.job_report import report_failure

        return report_failure(error, getattr(args, "output_format", "text"))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
