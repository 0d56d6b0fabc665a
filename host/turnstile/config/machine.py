"""The policy for the whole machine. Its files only ever tighten, so all that are found add up."""

import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import platformdirs

from turnstile.base.errors import UsageError
from turnstile.config import files
from turnstile.config.settings import Price, ServerSettings, Settings
from turnstile.config.validation import Invalid, build
from turnstile.core.choices import Mode
from turnstile.core.gate.policy import MachinePolicy, Rule

FILE_NAME = "policy.toml"
FIXED_FOLDERS = {"win32": (), "darwin": ("/Library/Application Support/turnstile", "/etc/turnstile")}.get(
    sys.platform, ("/etc/turnstile", "/etc/xdg/turnstile")
)
"""The environment can name further folders, but cannot hide these."""
SITE_AND_PATH = re.compile(r"(\w+://[^/]*)/?(.*)")


@dataclass(frozen=True)
class _Permissions:
    mode: Mode = "allow-all"


@dataclass(frozen=True)
class _Limits:
    turns: int | None = None
    usd: float | None = None
    repeats: int | None = None
    tokens: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class _Server:
    command: str | None = None
    args: tuple[str, ...] = ()
    url: str | None = None


@dataclass(frozen=True)
class _File:
    """One policy file, as it is written."""

    permissions: _Permissions = _Permissions()
    limits: _Limits = _Limits()
    rules: tuple[Rule, ...] = ()
    servers: dict[str, _Server] | None = None
    prices: dict[str, Price] = field(default_factory=dict)


def policy_paths() -> list[Path]:
    named = platformdirs.site_config_dir("turnstile", appauthor=False, multipath=True).split(os.pathsep)
    return [Path(folder, FILE_NAME) for folder in dict.fromkeys([*FIXED_FOLDERS, *named])]


def under_machine_policy(settings: Settings) -> Settings:
    for path in policy_paths():
        if written := _read(path):
            settings = _tightened(settings, written, str(path))
    return settings


def _read(path: Path) -> _File | None:
    """A policy that cannot be read stops the program, since going on would lift it."""
    advice = "It is this machine's policy, so ask whoever looks after the machine."
    try:
        path.lstat()
        written: _File = build(_File, files.read_toml(path), ())
        for index, rule in enumerate(written.rules):
            if rule.action == "allow":
                raise Invalid(("rules", index, "action"), "must be deny or ask: a policy only holds calls back.")
        for name, server in (written.servers or {}).items():
            if bool(server.command) == bool(server.url):
                raise Invalid(
                    ("servers", name), 'needs either a command or a url. For any at all, write command = "*".'
                )
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. {advice}") from None
    except Invalid as error:
        raise UsageError(f"{path}: {error} {advice}") from None
    except UsageError as error:
        raise UsageError(f"{error} {advice}") from None
    return written


def _tightened(settings: Settings, written: _File, source: str) -> Settings:
    ceilings = {name: most for name, most in vars(written.limits).items() if most is not None}
    own_limits = vars(settings.limits)
    limits = {
        name: most if own_limits[name] is None else min(most, own_limits[name]) for name, most in ceilings.items()
    }
    allowed = written.servers
    policy = MachinePolicy(
        source=source,
        mode=written.permissions.mode,
        rules=tuple(replace(rule, source=source) for rule in written.rules),
        limits=ceilings,
        servers=None if allowed is None else {name: server.url or _line(server) for name, server in allowed.items()},
    )
    barred = {
        name: f"this machine's policy ({source}) {problem}. Set enabled = false for it, or ask for it to be allowed."
        for name, server in settings.servers.items()
        if allowed is not None and (problem := _why_barred(server, allowed.get(name)))
    }
    # A price of nothing would lift the dollar limit.
    keeps_prices = "usd" not in ceilings
    return replace(
        settings,
        machine=(*settings.machine, policy),
        permissions=replace(settings.permissions, mode=policy.capped(settings.permissions.mode)),
        limits=replace(settings.limits, **limits),
        prices=(settings.prices if keeps_prices else {}) | written.prices,
        servers={name: server for name, server in settings.servers.items() if name not in barred},
        broken_servers=settings.broken_servers | {n: why for n, why in barred.items() if settings.servers[n].enabled},
    )


def _why_barred(server: ServerSettings, allowed: _Server | None) -> str | None:
    """Rules go by a server's name, so the name is bound to its program or address."""
    if not allowed:
        return "does not allow this server"
    if allowed.url:
        fits = bool(server.url) and _fits_address(allowed.url, server.url or "")
    else:
        line = _line(server)
        fits = bool(server.command) and any(_fits(_line(allowed), text) for text in (line, f"{line} "))
    return None if fits else f"allows that name only for {allowed.url or _line(allowed)}"


def _line(server: ServerSettings | _Server) -> str:
    return " ".join([server.command or "", *server.args])


def _fits_address(pattern: str, url: str) -> bool:
    """A * in the host stands for a part of the host, and no more."""
    wanted, given = SITE_AND_PATH.fullmatch(pattern), SITE_AND_PATH.fullmatch(url)
    return bool(wanted and given and _fits(wanted[1], given[1], star=r"[\w.-]*") and _fits(wanted[2], given[2]))


def _fits(pattern: str, text: str, star: str = ".*") -> bool:
    return bool(re.fullmatch(star.join(map(re.escape, pattern.split("*"))), text))
