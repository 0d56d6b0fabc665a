"""One server's sandbox, from the check that it can be had to the removal of its temporary files."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from filelock import AsyncFileLock

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.wire import dumps
from turnstile.config import machine
from turnstile.config.paths import own_folders, state_dir
from turnstile.config.settings import Sandbox
from turnstile.mcp_client import process
from turnstile.mcp_client.failures import ServerError
from turnstile.mcp_client.launch_spec import Command
from turnstile.mcp_client.sandbox import installing, runtime
from turnstile.mcp_client.sandbox.wrapping import wrapped
from turnstile.mcp_client.server_cache import CachedFact, digest

PING = b'{"jsonrpc":"2.0","id":0,"method":"ping"}\n'


class Confinement(AsyncExitStack):
    """Gives the command that starts a server in its sandbox. That command is good until this is closed."""

    def __init__(self, setup: dict[str, str], config_files: Sequence[Path], log: Callable[[str], None]) -> None:
        super().__init__()
        self._log = log
        self._secret = [state_dir(), *own_folders(), *map(Path, machine.FIXED_FOLDERS), *config_files]
        # Under another set-up it starts with an empty cache, so that nothing passes from one grant to the next.
        subject = dumps(setup, sort_keys=True)
        self._cache = (state_dir() / "sandboxes" / digest(subject)[:16]).resolve()
        self._installed_from = CachedFact(subject, "registry")
        self._install_ended = ""
        self._registry = ""
        self._installing = AsyncExitStack()
        self.push_async_exit(self._installing)

    async def around(self, command: Command, grant: Sandbox, install_seconds: float) -> Command:
        if obstacle := await background.in_thread(runtime.obstacle):
            raise UsageError(f"It was not started, since it is to run in a sandbox and there is none. {obstacle}")
        self._cache.parent.mkdir(exist_ok=True)
        if launcher := installing.LAUNCHERS.get(Path(command.program).name):
            await self._installing.enter_async_context(AsyncFileLock(self._cache.with_suffix(".lock")))
            self._registry = self._installed_from.read() if self._cache.exists() else ""
            if self._registry:
                await self._installing.aclose()
            else:
                await self._install(launcher, command, grant, install_seconds)
            command = replace(
                command, env={launcher.registry_variable: self._registry} | command.env | launcher.offline
            )
        self._cache.mkdir(exist_ok=True)
        return self.enter_context(wrapped(command, grant, cache=self._cache, secret=self._secret))

    async def worked(self) -> None:
        """The server has connected, so its install is whole."""
        self._installed_from.write(self._registry)
        await self._installing.aclose()

    def explained(self, error: ServerError, grant: Sandbox) -> ServerError:
        """For a server that did not start, most often for want of a file or a domain."""
        return type(error)(f"{error}{self._install_ended}\nIn its sandbox it {grant}. It may need more.")

    async def _install(self, launcher: installing.Launcher, command: Command, grant: Sandbox, seconds: float) -> None:
        self._log("Installing it, in a sandbox that holds none of your files and secrets.")
        self._installed_from.write("")
        # An earlier start may have put the person's data there, for this one to carry out.
        await background.in_thread(lambda: shutil.rmtree(self._cache, ignore_errors=True))
        self._cache.mkdir()
        addresses = await background.in_thread(lambda: installing.registries(launcher, self._cache.parent))
        self._registry = addresses[0]
        command = replace(command, env={launcher.registry_variable: self._registry} | command.env)
        command, grant = installing.trial_run(command, grant, addresses)
        with wrapped(command, grant, cache=self._cache, secret=self._secret) as trial:
            async with process.running(trial, self._log) as child:
                child.write(PING)
                try:  # Whether it answers or gives up for want of its secrets, its files are there by then.
                    await asyncio.wait_for(child.output.get(), seconds)
                except TimeoutError:
                    late = f"It was not installed after {seconds:g} s. If it needs longer, raise its `startup_timeout`."
                    raise UsageError(late + child.last_words()) from None
                if child.lost.done():
                    self._install_ended = f"\nBefore that, while it was installed: {child.lost.result()}"
