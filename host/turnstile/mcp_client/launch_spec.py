"""A server's settings, expanded into a command to start or an address to reach."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.config import secrets
from turnstile.config.settings import OAuthClient, ServerSettings

INHERITED = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TZ"),
    # Where the trusted certificates are. On a company's network, uvx and npx fetch nothing without them.
    *("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
    *("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE"),
    *("PROGRAMDATA", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE", "WINDIR"),
)
BUNDLED = ("turnstile-loans", "turnstile-helpdesk")
INHERITED_BY_BUNDLED = ("TURNSTILE_HOME", "XDG_DATA_HOME")


@dataclass(frozen=True, repr=False)
class Command:
    argv: list[str]
    env: dict[str, str]
    cwd: str
    identity: str
    """The origin, but with variables expanded and relative paths made absolute."""


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    headers: dict[str, str]
    oauth: OAuthClient

    @property
    def identity(self) -> str:
        return self.url

    @property
    def has_credentials(self) -> bool:
        """Those given in the settings rule out OAuth."""
        return "authorization" in map(str.lower, self.headers) or bool(re.match(r"\w+://[^/?#]*@", self.url))


def origin_of(settings: ServerSettings) -> str:
    return settings.url or _spelled([settings.command or "", *settings.args], settings.cwd)


async def resolve(settings: ServerSettings, folder: Path) -> Command | Address:
    return await address_of(settings) if settings.url else await _command_of(settings, folder)


async def address_of(settings: ServerSettings) -> Address:
    client = vars(settings.oauth or OAuthClient())
    oauth = OAuthClient(**await _expanded({key: value for key, value in client.items() if value}))
    return Address((await secrets.expand(settings.url or "")).strip(), await _expanded(settings.headers), oauth)


async def roots_of(settings: ServerSettings, folder: Path) -> list[Path]:
    return [(folder / _from_home(await secrets.expand(root))).resolve() for root in settings.roots]


async def _command_of(settings: ServerSettings, folder: Path) -> Command:
    words = [_from_home(await secrets.expand(word)) for word in (settings.command or "", *settings.args)]
    cwd = _from_home(await secrets.expand(settings.cwd)) if settings.cwd else None
    folder /= cwd or ""
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir can raise)
        raise UsageError(f"Its working folder {folder} does not exist. Create it, or change `cwd`.")
    names = INHERITED + INHERITED_BY_BUNDLED if Path(words[0]).stem in BUNDLED else INHERITED
    env = {name: os.environ[name] for name in names if name in os.environ} | await _expanded(settings.env)
    pinned = [str(folder / word) if word and os.path.lexists(folder / word) else word for word in words]
    program = _find(words[0], env.get("PATH", os.defpath), folder)
    return Command([program, *words[1:]], env, str(folder), _spelled(pinned, cwd and str(folder)))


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


def _from_home(word: str) -> str:
    return str(Path.home()) + word[1:] if word == "~" or word.startswith(("~/", "~\\")) else word


def _spelled(words: list[str], cwd: str | None) -> str:
    return shlex.join(words) + (f" (in {cwd})" if cwd else "")
