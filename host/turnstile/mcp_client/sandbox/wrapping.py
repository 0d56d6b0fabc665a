"""Turns a server's command into one that starts it under the runtime."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from turnstile.base.wire import dumps
from turnstile.config.settings import Sandbox
from turnstile.mcp_client import environment
from turnstile.mcp_client.launch_spec import Command
from turnstile.mcp_client.sandbox.profile import Profile
from turnstile.mcp_client.sandbox.programs import program_files, script_files
from turnstile.mcp_client.sandbox.runtime import LAST_LAYER

RUNTIME_PROGRAMS = ("srt", "bash", "socat", "bwrap")
LOCAL_HOST = re.compile(r"localhost|[\d.]+(:\d+)?$|\[")


@contextmanager
def wrapped(command: Command, grant: Sandbox, *, cache: Path, secret: list[Path]) -> Iterator[Command]:
    """What it yields can be run until the block ends, which removes the sandbox's temporary files."""
    with TemporaryDirectory(prefix="turnstile-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        temp = scratch / "tmp"
        temp.mkdir()
        programs = [scratch, *_programs(command)]  # The runtime puts the socket of its proxy there.
        profile = Profile.of(grant, secret=secret, programs=programs, own=[cache, temp])
        settings = scratch / "settings.json"
        settings.write_text(dumps(profile.settings()), "utf-8")
        carriers, script = _carried(_inner_variables(command, grant, cache, temp))
        inner = ["/bin/sh", "-c", script, "sh", str(command.cwd), command.program, *command.words[1:]]
        if sys.platform == "linux":
            inner = [*LAST_LAYER, *profile.sealing(), "--", *inner]
        outer = environment.ours(*environment.SYSTEM, *environment.TOOLCHAINS, *environment.PROXIES)
        # In the server's own folder, the runtime would put empty dotfiles as things to mount on.
        yield Command(
            words=["srt", "--settings", str(settings), "--", *inner],
            program=shutil.which("srt") or "srt",
            env=outer | carriers | {"TMPDIR": str(scratch)},
            cwd=scratch,
        )


def _programs(command: Command) -> Iterator[Path]:
    for program in RUNTIME_PROGRAMS:
        yield from program_files(program, os.environ.get("PATH", os.defpath))
    yield from program_files(command.program, command.env.get("PATH", os.defpath))
    yield from script_files(command.words[1:], command.cwd)
    yield from map(Path, environment.ours(*environment.CERTIFICATES).values())


def _inner_variables(command: Command, grant: Sandbox, cache: Path, temp: Path) -> dict[str, str]:
    """A cache that it shared with the outside would let a server plant code there."""
    folders = {
        "TMPDIR": temp,
        "XDG_CACHE_HOME": cache,
        "npm_config_cache": cache / "npm",
        "UV_CACHE_DIR": cache / "uv",
        "UV_TOOL_DIR": cache / "uv-tools",
        "UV_PYTHON_INSTALL_DIR": cache / "uv-python",
    }
    variables = {name: value for name, value in command.env.items() if name not in environment.PROXIES}
    variables |= {name: str(folder) for name, folder in folders.items()} | {"NODE_USE_ENV_PROXY": "1"}
    if any(map(LOCAL_HOST.match, grant.network)):  # The runtime's proxy is the only way to these too.
        variables |= {"NO_PROXY": "", "no_proxy": ""}
    return variables


def _carried(variables: dict[str, str]) -> tuple[dict[str, str], str]:
    """The variables under harmless names, and a script that unpacks them inside and starts the server.

    The runtime itself runs outside, where a NODE_OPTIONS or LD_PRELOAD of the server's must not reach it.
    """
    carriers = {}
    lines = ['cd "$1" 2>/dev/null || cd /', "shift"]
    odd = []
    for number, (name, value) in enumerate(variables.items()):
        carrier = f"TURNSTILE_CARRIES_{number}"
        carriers[carrier] = f"{name}={value}"
        if name.isascii() and name.isidentifier():
            lines.append(f'export "${carrier}"; unset {carrier}')
        else:  # A shell has no such variables.
            odd.append(f'"${carrier}"')
    lines.append(f'exec /usr/bin/env -- {" ".join(odd)} "$@"' if odd else 'exec "$@"')
    return carriers, "\n".join(lines)
