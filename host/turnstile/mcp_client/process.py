"""A server's process. It needs no SDK, so that it can start up while the SDK loads."""

import asyncio
import os
import signal
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import cast

from turnstile.base.errors import UsageError
from turnstile.base.wire import shorten
from turnstile.mcp_client.failures import NoAnswer, ServerError
from turnstile.mcp_client.framing import WholeLines
from turnstile.mcp_client.launch_spec import Command
from turnstile.privacy.secrets import redact

if sys.platform == "win32":
    from turnstile.mcp_client import windows

    CREATION_FLAGS = windows.CREATION_FLAGS
else:
    CREATION_FLAGS = 0

STDIN, STDOUT, STDERR = range(3)
LAST_WORDS_SECONDS = 0.2
SECONDS_AFTER_EOF = 1.0
SECONDS_AFTER_TERM = 1.5
POLL_SECONDS = 0.01
STDERR_LINE_BYTES = 2**16
TAIL_LINES = 15


class Process(asyncio.SubprocessProtocol):
    """A running server: its output, its end, and the way to stop it with all that it started."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, log: Callable[[str], None]) -> None:
        self._loop, self._log = asyncio.get_running_loop(), log
        self._stdout, self._stderr = WholeLines(), b""
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        self._exited = asyncio.Event()
        self._job: object = None
        self.output: asyncio.Queue[list[str] | None] = asyncio.Queue()
        """Runs of whole lines, then None."""
        self.lost: asyncio.Future[ServerError] = self._loop.create_future()

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    def last_words(self) -> str:
        tail = "\n".join(shorten(redact(line), 300) for line in self._tail)
        return f" Its last output:\n{tail}" if tail else ""

    async def stop(self) -> None:
        self._stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), SECONDS_AFTER_EOF)
        await self._end_group()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._exited.wait(), SECONDS_AFTER_TERM)
        with suppress(PermissionError):
            self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(STDIN))
        if sys.platform == "win32":
            self._job = windows.resume_in_job(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == STDERR:
            lines, _, self._stderr = (self._stderr + data).rpartition(b"\n")
            self._heard(lines)
            self._stderr = self._stderr[:STDERR_LINE_BYTES]
        elif not self.lost.done():
            try:
                if whole := self._stdout.feed(data):
                    self.output.put_nowait(whole)
            except NoAnswer as too_large:
                self._end(too_large)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != STDERR:
            self._loop.call_later(LAST_WORDS_SECONDS, self._end)

    def process_exited(self) -> None:
        self._exited.set()
        self._loop.call_later(LAST_WORDS_SECONDS, self._end)  # A child of its own may keep the pipes open.

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    def _heard(self, stderr: bytes) -> None:
        if text := stderr.decode(errors="replace").strip("\r\n"):
            self._log(text)
            self._tail.extend(line.rstrip() for line in text.splitlines()[-50:] if line.strip())

    def _end(self, error: ServerError | None = None) -> None:
        if self.lost.done():
            return
        self._heard(self._stderr)
        match self._transport.get_returncode():
            case None:
                how = "closed its connection"
            case status:
                how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        self.lost.set_result(error or NoAnswer(f"The server {how}.{self.last_words()}"))
        self.output.put_nowait(None)

    async def _end_group(self) -> None:
        """Also after a clean exit, since the server may have left children behind."""
        if sys.platform == "win32":
            self._job = None  # Closing the last handle ends all of the job's processes.
            return
        group = self._transport.get_pid()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGTERM)
            for _ in range(int(SECONDS_AFTER_TERM / POLL_SECONDS)):
                await asyncio.sleep(POLL_SECONDS)
                os.killpg(group, 0)
            os.killpg(group, signal.SIGKILL)


@asynccontextmanager
async def running(command: Command, log: Callable[[str], None]) -> AsyncIterator[Process]:
    try:
        _, process = await asyncio.get_running_loop().subprocess_exec(
            lambda: Process(log),
            command.program,
            *command.words[1:],
            env=command.env,
            cwd=command.cwd,
            start_new_session=True,
            creationflags=CREATION_FLAGS,
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"{command.program} cannot be started: {error}. Check that it runs in a shell.") from error
    try:
        yield process
    finally:
        stopping = asyncio.create_task(process.stop())
        try:
            await asyncio.shield(stopping)
        finally:
            await stopping
