"""A `.mcp.json` in the working directory, whose servers start only after consent."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config import files, other_hosts
from turnstile.config.entries import describe
from turnstile.config.paths import state_dir


@dataclass(frozen=True)
class ProjectServers:
    """A folder's `.mcp.json`, as the person is asked about it."""

    path: Path
    commands: dict[str, str]
    """For each server, all that it would run or reach, with no variable expanded."""
    has_commands: bool
    """Whether any of them would run on this machine."""
    digest: str
    """Of the content that `commands` shows."""

    @property
    def consented(self) -> bool:
        """Looked up each time, since the file can change while we run. With nothing to run there is nothing to ask."""
        if _digest(_content(self.path)) != self.digest:
            return False
        return not self.commands or _content(record(self.path.parent)) == self.digest.encode()


def find(folder: Path) -> ProjectServers | None:
    path = folder.absolute() / other_hosts.PROJECT_FILE
    if (content := _content(path)) is None:
        return None
    try:
        entries = other_hosts.parse(content, path).entries
    except UsageError:
        entries = {}  # Loading the file puts the reason among the broken servers.
    commands = {name: describe(entry) for name, entry in entries.items()}
    return ProjectServers(path, commands, any("command" in entry for entry in entries.values()), _digest(content))


def consent(project: ProjectServers) -> None:
    files.replace(record(project.path.parent), project.digest.encode())


def choose_sandbox(path: Path, *, sandboxed: bool) -> None:
    """For the commands of the project file at `path`."""
    files.replace(record(path.parent).with_suffix(".sandbox"), b"on" if sandboxed else b"off")


def as_consented(entry: Json, path: Path) -> Json:
    """In a sandbox that holds the project and no other folder, if the person chose one."""
    if "command" not in entry or _content(record(path.parent).with_suffix(".sandbox")) != b"on":
        return entry
    folders = [] if Path.home().is_relative_to(path.parent) else [str(path.parent)]
    return entry | {"sandbox": entry.get("sandbox", {}) | {"read": [], "write": folders}}


def record(folder: Path) -> Path:
    """Where the consent to a folder is kept."""
    return state_dir() / "consents" / _digest(os.fsencode(folder.resolve()))


def _content(path: Path) -> bytes | None:
    try:
        return files.read_bytes(path) if path.is_file() else None  # Reading a pipe or a device could hang.
    except UsageError, OSError:
        return None


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
