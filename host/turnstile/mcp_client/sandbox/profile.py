"""What one sandbox shows and lets through, in the runtime's terms."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.config.settings import Sandbox

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/var/lib/ca-certificates"),
    *("/snap", "/nix/store", "/run/current-system", "/gnu/store", "/home/linuxbrew"),
)
MACOS_DATA = ("/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/Library/Keychains")
KEYRINGS = (".local/share/keyrings", ".local/share/kwalletd", ".local/share/python_keyring", "Library/Keychains")
RUNS_OUTSIDE = (
    *(".git/hooks", ".git/config", ".gitconfig", ".mcp.json", ".vscode", ".idea", ".claude", ".envrc"),
    *(".bashrc", ".bash_profile", ".profile", ".zshrc", ".zprofile"),
)
"""Other programs run what these say, outside any sandbox."""
SHARED_TEMP = Path("/tmp/claude")
"""The runtime opens this to every sandbox, another program's too."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The paths and domains of one sandbox. Of two nested paths, the deeper one decides."""

    hidden: list[Path]
    readable: list[Path]
    writable: list[Path]
    links: dict[Path, Path]
    """The links on the way to those, each with where it leads."""
    grant: Sandbox

    @classmethod
    def of(cls, grant: Sandbox, *, secret: list[Path], programs: Iterable[Path], own: list[Path]) -> Profile:
        """`secret` stays hidden whatever is granted, but for the folders in `own`, which are the server's."""
        secret = [path.resolve() for path in (*secret, *(Path.home() / keyring for keyring in KEYRINGS))]
        writable = _granted(grant.write, grant, secret)
        for path in writable:
            _create(path)
        for path in secret:
            if _within(path, map(Path.resolve, writable)):  # Only what exists can be hidden.
                _create(path)
        readable = [*map(Path, SYSTEM), *programs, *_granted(grant.read, grant, secret)]
        links = {link.parent.resolve() / link.name: link.resolve() for link in _links_on([*readable, *writable])}
        data = [Path(path) for path in (MACOS_DATA if sys.platform == "darwin" else ["/"])]
        return cls(
            hidden=[*data, Path.home().resolve(), *secret, *(Path(path).resolve() for path in grant.deny_read)],
            readable=[path for path in dict.fromkeys(map(Path.resolve, readable)) if not _within(path, secret)],
            writable=[*map(Path.resolve, writable), *own],
            links=links,
            grant=grant,
        )

    def settings(self) -> Json:
        # On Linux the runtime mounts a readable folder over a writable one inside it, unless that is hidden first.
        remounted = [path for path in self.writable if path.is_dir() and sys.platform == "linux"]
        # A protected path that does not exist would be put on the disk, as something to mount on.
        protected = [SHARED_TEMP, *(folder / name for folder in self.writable for name in RUNS_OUTSIDE)]
        paths = {
            "denyRead": [*self.hidden, *remounted],
            "allowRead": [*self.readable, *self.writable, *(self.links if sys.platform == "darwin" else ())],
            "allowWrite": self.writable,
            "denyWrite": [*filter(Path.exists, protected), *self.grant.deny_write],
        }
        return {
            "filesystem": {key: list(map(str, listed)) for key, listed in paths.items()},
            "network": {"allowedDomains": self.grant.network, "deniedDomains": self.grant.deny_network},
            # Only for the layer that does the sealing, which then forbids them to the server.
            "allowNestedUserNamespaces": sys.platform == "linux",
        }

    def sealing(self) -> list[str]:
        """Options for bubblewrap. The runtime hides a folder behind an empty one, which lacks its links and would
        swallow a write."""
        shown = [*self.readable, *self.writable]
        top = [path for path in Path("/").iterdir() if path.name not in ("proc", "dev", "sys")]
        covers = [path for path in top if not _within(path, shown)]
        covers += [path for path in self.hidden if _within(path.parent, shown) and path not in shown]
        options = ["--tmpfs", str(SHARED_TEMP), "--remount-ro", str(SHARED_TEMP)] if SHARED_TEMP.is_dir() else []
        for link, target in self.links.items():
            if link.parent != Path("/") and not _within(link.parent, shown):
                options += ["--symlink", str(target), str(link)]
        for path in covers:
            if path.is_dir() and not path.is_symlink():
                options += ["--remount-ro", str(path)]
        return options


def _granted(written: tuple[str, ...], grant: Sandbox, secret: list[Path]) -> list[Path]:
    granted = []
    for path in map(Path, written):
        if _within(path.resolve(), secret):
            raise UsageError(f"Its sandbox names {path}, where Turnstile or the keyring keeps its files. Remove that.")
        # A path in a writable folder is open already, and the server could have made it a link to anywhere.
        if not _within(path.parent, map(Path, grant.write)) or path == path.parent:
            granted.append(path)
    return granted


def _links_on(paths: list[Path]) -> list[Path]:
    return [step for path in paths for step in (path, *path.parents) if step.is_symlink()]


def _create(path: Path) -> None:
    try:
        if not path.exists():
            path.mkdir(parents=True)
    except OSError as error:
        raise UsageError(f"Its sandbox may write to {path}, which cannot be created: {error.strerror}.") from None


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
