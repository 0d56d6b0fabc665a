"""Finds and reads the server files of Claude Desktop, Claude Code, Codex, Cursor, opencode and VS Code."""

import os
import sys
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import platformdirs

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config import files
from turnstile.config.other_entries import translate
from turnstile.config.validation import Invalid

PROJECT_FILE = ".mcp.json"
OPENCODE_FILES = ("opencode.json", "opencode.jsonc")
PROJECT_FOLDERS = (".vscode", ".cursor", ".codex", ".opencode")
LISTS = [("mcpServers",), ("mcp_servers",), ("context_servers",), ("servers",), ("mcp", "servers"), ("mcp.servers",)]


@dataclass
class HostServers:
    """The entries of another host's file in our spelling, and why any could not be read."""

    entries: dict[str, Json] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)


def usual_files() -> list[Path]:
    """The person's own. Files in the working directory may be a stranger's, so they must be named."""
    home = Path.home()
    # These programs take no notice of XDG_CONFIG_HOME on macOS, though platformdirs does.
    on_macos = sys.platform == "darwin"
    applications = home / "Library" / "Application Support" if on_macos else platformdirs.user_config_path(roaming=True)
    local = Path(os.environ.get("LOCALAPPDATA") or home / "AppData" / "Local")
    paths = (
        # Installed from an MSIX package, Claude Desktop has its own copy of the roaming folder.
        *local.glob("Packages/*Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"),
        applications / "Claude" / "claude_desktop_config.json",
        home / ".claude.json",
        home / ".cursor" / "mcp.json",
        applications / "Code" / "User" / "mcp.json",
        applications / "Code" / "User" / "settings.json",
        Path(os.environ.get("CODEX_HOME") or home / ".codex") / "config.toml",
        *(_opencode_folder() / name for name in OPENCODE_FILES),
    )
    return [path for path in paths if path.is_file()]


def read(path: Path, here: Path | None = None) -> HostServers:
    """`here` stands in for the working directory."""
    return parse(files.read_bytes(path), path, here)


def parse(data: bytes, path: Path, here: Path | None = None) -> HostServers:
    here = here or Path.cwd()
    servers, folder = HostServers(), _workspace(path) or here
    document = _document(data, path)
    for name, entry in _listed(document, path, here).items():
        try:
            ours = translate(_with_shared_sandbox(entry, document), ("servers", name), folder)
            servers.entries[name] = _reading_project(ours, path) | _switched_off(document, name)
        except Invalid as error:
            servers.broken[name] = f"{path}: {error}"
    return servers


def anchored(entry: Json, path: Path) -> Json:
    """A project's command runs in that project, wherever Turnstile is started."""
    folder = _workspace(path)
    if not (folder and "command" in entry) or str(cwd := entry.get("cwd", "")).startswith(("~", "$")):
        return entry
    return entry | {"cwd": str(folder / cwd) if isinstance(cwd, str) else cwd}


def _workspace(path: Path) -> Path | None:
    folder = path.absolute().parent
    if folder.name in PROJECT_FOLDERS and folder.parent != Path.home():
        return folder.parent
    in_project = path.name == PROJECT_FILE or (path.name.lower() in OPENCODE_FILES and folder != _opencode_folder())
    return folder if in_project else None


def _opencode_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _document(data: bytes, path: Path) -> Json:
    if path.suffix.lower() == ".toml":
        return files.parse_toml(files.decode(data, path), path)
    document = files.parse_json(data, path) if data.strip() else {}
    if not isinstance(document, dict):
        raise UsageError(f'{path} must hold an object, such as {{"mcpServers": {{...}}}}.')
    return document


def _listed(document: Json, path: Path, here: Path) -> Json:
    places = [*LISTS, ("projects", here.as_posix(), "mcpServers")]  # The last: Claude Code's servers for this folder.
    found = {place: servers for place in places if (servers := _at(document, place)) is not None}
    if not found and "mcp" in document and not _is_entry(document["mcp"]):  # As in opencode's file.
        found = {("mcp",): document["mcp"]}
    if not found:  # The servers alone, as in a plugin's file.
        return {name: entry for name, entry in document.items() if _is_entry(entry)}
    for place, servers in found.items():
        if not isinstance(servers, dict):
            raise UsageError(f"{path}: {'.'.join(place)} must be an object with a member for each server.")
    return {name: entry for servers in found.values() for name, entry in servers.items()}


def _is_entry(value: object) -> bool:
    return bool(_at(value, ("command",)) or _at(value, ("url",)) or _at(value, ("transport",)))


def _with_shared_sandbox(entry: object, document: Json) -> object:
    """VS Code can keep one set of sandbox rules beside its servers."""
    shared = document.get("sandbox") or _at(document, ("mcp", "sandbox"))
    return {"sandbox": shared} | entry if shared and isinstance(entry, dict) else entry


def _reading_project(entry: Json, path: Path) -> Json:
    """In VS Code's sandbox a server reads whatever is not denied. Of that, it keeps its project."""
    project = _workspace(path)
    if "sandbox" not in entry or not project or Path.home().is_relative_to(project):
        return entry
    return entry | {"sandbox": {"read": [str(project)]} | entry["sandbox"]}


def _switched_off(document: Json, server: str) -> Json:
    """opencode switches tools off apart from their server's entry, by patterns for SERVER_TOOL."""
    switches = [document[part] for part in ("tools", "permission") if isinstance(document.get(part), dict)]
    patterns = [pattern for part in switches for pattern, switch in part.items() if switch in (False, "deny")]
    if any(fnmatchcase(f"{server}_", pattern) for pattern in patterns):
        return {"enabled": False}
    tools = [pattern.removeprefix(f"{server}_") for pattern in patterns if pattern.startswith(f"{server}_")]
    if any("*" in tool or "?" in tool for tool in tools):
        raise Invalid(("tools",), f"switches off tools of '{server}' by a pattern. Name each, or add a deny rule here.")
    return {"disabled_tools": tools} if tools else {}


def _at(value: Any, place: tuple[str, ...]) -> Any:
    for name in place:
        value = value.get(name) if isinstance(value, dict) else None
    return value
