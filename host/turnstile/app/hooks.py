"""The user's own command for a job that waits."""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from turnstile.base.wire import Json, shorten
from turnstile.config.settings import Settings
from turnstile.privacy.secrets import redact

MOST_AT_ONCE = 4
OUTPUT_SHOWN = 300
STOPPING_SECONDS = 3


class WaitingHook:
    """Runs `hooks.on_waiting` in the background. The job is saved by then, so a failure is only reported."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()

    def announce(self, result: Json, settings: Settings) -> None:
        if settings.hooks.on_waiting:
            task = asyncio.create_task(self._announce(result, settings))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def finish(self) -> None:
        """A program that was told to stop waits only briefly."""
        stopping = (task := asyncio.current_task()) and task.cancelling()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._tasks), STOPPING_SECONDS if stopping else None)

    async def _announce(self, result: Json, settings: Settings) -> None:
        async with self._slots:
            failure = await _run(settings, json.dumps(result).encode() + b"\n")
        if failure:
            program = shlex.quote(settings.hooks.on_waiting[0])
            self._warn(redact(f"hooks.on_waiting ({program}) {failure}. {result['session_id']} waits all the same."))


async def _run(settings: Settings, stdin: bytes) -> str:
    """What went wrong; empty if nothing did."""
    program, *arguments = settings.hooks.on_waiting
    # A file, since a pipe would keep us waiting for whatever the hook leaves running.
    with tempfile.TemporaryFile() as output:
        try:
            process = await asyncio.create_subprocess_exec(
                Path(program).expanduser() if program.startswith("~/") else program,
                *arguments,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=settings.folder,
                start_new_session=True,
            )
        except OSError as error:
            advice = " (there is no shell: give each word as an item of the list)" if " " in program else ""
            return f"could not start: {error.strerror}{advice}"
        try:
            await asyncio.wait_for(process.communicate(stdin), settings.hooks.timeout)
        except TimeoutError:
            return f"was stopped after {settings.hooks.timeout:g} s (hooks.timeout)"
        finally:
            await _end(process)
        if not process.returncode:
            return ""
        output.seek(max(0, output.seek(0, os.SEEK_END) - 10 * OUTPUT_SHOWN))
        last_lines = output.read().decode(errors="replace").strip().splitlines()[-1:]
    return ": ".join([f"ended with status {process.returncode}", *(shorten(s, OUTPUT_SHOWN) for s in last_lines)])


async def _end(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
