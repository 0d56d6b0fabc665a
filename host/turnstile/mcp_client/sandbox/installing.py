"""The first start of an `npx` or `uvx` server, which needs a registry that the server itself must not reach.

So it is started once in a sandbox that reaches the registry and holds nothing: no folder and no secret.
"""

import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.config.settings import Sandbox
from turnstile.mcp_client import environment
from turnstile.mcp_client.launch_spec import Command
from turnstile.privacy.entry_secrets import without_secrets
from turnstile.privacy.secrets import redact

ASKING_SECONDS = 30
DOWNLOAD_HOSTS = ("github.com", "codeload.github.com", "*.githubusercontent.com", "releases.astral.sh")
"""Where uv gets a Python, and install scripts their binaries."""
ADDRESS = re.compile(r"(https?://)(?:[^/\s@]*@)?([\w.-]+(?::\d+)?)([^\s\"']*)")


@dataclass(frozen=True, kw_only=True)
class Launcher:
    """A program that fetches a package and runs it."""

    registry_variable: str
    offline: dict[str, str]
    questions: list[list[str]]
    """Commands beside it. The first prints the registry's address; any other, those of the registry's files."""


_UV_COMPILE = ["uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-build"]
LAUNCHERS = {
    "npx": Launcher(
        registry_variable="npm_config_registry",
        offline={"npm_config_offline": "true"},
        questions=[["npm", "config", "get", "registry"]],
    ),
    "uvx": Launcher(
        registry_variable="UV_DEFAULT_INDEX",
        offline={"UV_OFFLINE": "1"},
        questions=[[*_UV_COMPILE, "--emit-index-url"], [*_UV_COMPILE, "--format", "pylock.toml"]],
    ),
}


def registries(launcher: Launcher, folder: Path) -> list[str]:
    """The addresses that the person's own npm or uv would fetch from, the registry's first. It blocks."""
    addresses = []
    for program, *arguments in launcher.questions:
        answer = _ask([program, *arguments], folder)
        addresses += ["".join(parts) for parts in ADDRESS.findall(answer)]
        if not addresses:
            fault = f"`{program}` did not say which registry it uses: {redact(answer).strip() or 'it gave no answer'}"
            raise UsageError(f"It cannot be installed in its sandbox. {fault}. Check that it runs in a shell.")
    return addresses


def trial_run(command: Command, grant: Sandbox, addresses: list[str]) -> tuple[Command, Sandbox]:
    """The command without its secrets, and the sandbox for it."""
    given = {name: value for name, value in command.env.items() if name.upper().startswith(("UV_", "NPM_CONFIG_"))}
    bare = without_secrets({"words": command.words, "env": given})
    words = [redact(word) for word in bare["words"]]
    env = environment.inherited() | {"PATH": command.env.get("PATH", "")} | bare["env"]
    hosts = [host for _, host, _ in ADDRESS.findall(" ".join(addresses))]
    network = tuple(dict.fromkeys([*hosts, *DOWNLOAD_HOSTS, *grant.network]))
    return replace(command, words=words, env=env), Sandbox(network=network, deny_network=grant.deny_network)


def _ask(words: list[str], folder: Path) -> str:
    """Away from any project and from the server's variables, since this runs outside the sandbox."""
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(words, input=b"pip", capture_output=True, cwd=folder, timeout=ASKING_SECONDS)
        if done.returncode == 0:
            return done.stdout.decode(errors="replace")
        return ADDRESS.sub(r"\2", done.stderr.decode(errors="replace"))
    return ""
