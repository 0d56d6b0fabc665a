"""A server's settings, expanded into a command to start or an address to reach."""

import os
import re
import shutil
import sys
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.config import secrets
from turnstile.config.settings import OAuthClient, Sandbox, ServerSettings
from turnstile.mcp_client import environment

BUNDLED = ("turnstile-loans", "turnstile-helpdesk")


@dataclass(frozen=True, repr=False, kw_only=True)
class Command:
    """A local server, ready to be started."""

    words: list[str]
    """The command and its arguments, before the command is looked up."""
    program: str
    env: dict[str, str]
    cwd: Path
    sandbox: Sandbox | None = None
    """With whole paths."""


@dataclass(frozen=True, repr=False)
class Address:
    """A remote server, ready to be reached."""

    url: str
    headers: dict[str, str]
    oauth: OAuthClient

    @property
    def has_credentials(self) -> bool:
        """Those given in the settings rule out OAuth."""
        return "authorization" in map(str.lower, self.headers) or bool(re.match(r"\w+://[^/?#]*@", self.url))


LaunchSpec = Command | Address


async def resolve(settings: ServerSettings, folder: Path) -> LaunchSpec:
    return await address_of(settings) if settings.url else await _command_of(settings, folder)


async def address_of(settings: ServerSettings) -> Address:
    client = vars(settings.oauth or OAuthClient())
    oauth = OAuthClient(**await _expanded({key: value for key, value in client.items() if value}))
    return Address((await secrets.expand(settings.url or "")).strip(), await _expanded(settings.headers), oauth)


async def paths_of(written: tuple[str, ...], folder: Path) -> list[Path]:
    return [Path(os.path.normpath(folder / from_home(await secrets.expand(path)))) for path in written]


def from_home(word: str) -> str:
    return str(Path.home()) + word[1:] if word == "~" or word.startswith(("~/", "~\\")) else word


async def _command_of(settings: ServerSettings, folder: Path) -> Command:
    words = [from_home(await secrets.expand(word)) for word in (settings.command or "", *settings.args)]
    cwd = folder / from_home(await secrets.expand(settings.cwd or ""))
    if not os.path.isdir(cwd):  # noqa: PTH112 (Path.is_dir can raise)
        raise UsageError(f"Its working folder {cwd} does not exist. Create it, or change `cwd`.")
    ours = ["TURNSTILE_HOME"] if Path(words[0]).stem in BUNDLED else []
    env = environment.inherited(*ours) | await _expanded(settings.env)
    program = _find(words[0], env.get("PATH", os.defpath), cwd)
    sandbox = settings.sandbox and await _with_whole_paths(settings.sandbox, cwd)
    return Command(words=words, program=program, env=env, cwd=cwd, sandbox=sandbox)


async def _with_whole_paths(sandbox: Sandbox, folder: Path) -> Sandbox:
    async def whole(written: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(str, await paths_of(written, folder)))

    return replace(
        sandbox,
        read=await whole(sandbox.read),
        write=await whole(sandbox.write),
        deny_read=await whole(sandbox.deny_read),
        deny_write=await whole(sandbox.deny_write),
    )


def _find(command: str, path: str, folder: Path) -> str:
    if command in BUNDLED:
        ours = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent)]
        path = os.pathsep.join([*ours, path])
    is_path = Path(command).name != command
    if found := shutil.which(folder / command if is_path else command, path=path):
        return str(Path(found).absolute())
    where = f"{folder / command} is not an executable file" if is_path else f"'{command}' is in none of {path}"
    way_out = "Put its arguments in `args`." if " " in command else "Install it, or give its full path."
    raise UsageError(f"The command was not found: {where}. {way_out}")


async def _expanded(values: dict[str, str]) -> dict[str, str]:
    return {key: await secrets.expand(value, key) for key, value in values.items()}
