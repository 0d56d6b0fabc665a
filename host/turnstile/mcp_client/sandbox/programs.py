"""The files that a program needs in order to start, where it is installed outside the system's folders."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
SCRIPT_SUFFIXES = (".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".php", ".jar")
MOST_STEPS = 20


def program_files(program: str, search_path: str) -> Iterator[Path]:
    """Follows its links and its `#!` line, and takes in the installation that each step lies in."""
    found = shutil.which(program, path=search_path)
    for _ in range(MOST_STEPS):
        if not found:
            return
        file = Path(found).absolute()
        yield file
        yield from _installation(file.parent.resolve())
        following = os.path.normpath(file.parent / file.readlink()) if file.is_symlink() else _interpreter(file)
        found = following and shutil.which(following, path=search_path)


def script_files(arguments: list[str], cwd: Path) -> Iterator[Path]:
    """The script in `python server.py`. Any other path among the arguments is data, which has to be granted."""
    script = cwd / next((word for word in arguments if not word.startswith("-")), "")
    if os.path.isfile(script) and script.resolve().suffix in SCRIPT_SUFFIXES:  # noqa: PTH113 (is_file can raise)
        yield script
        yield from _installation(script.resolve().parent)


def _installation(folder: Path) -> list[Path]:
    """For a program in that folder. No link leads out of it, since a stranger's project could hold one."""
    if packages := [outer for outer in (folder, *folder.parents) if outer.name == "node_modules"]:
        return [packages[-1]]
    prefix = folder.parent
    if folder.name == "shims":  # pyenv, asdf and mise keep their versions beside these.
        return [prefix]
    parts = [prefix / part for part in PREFIX_PARTS] if folder.name == "bin" else []
    return [part for part in parts if part.resolve() in parts]


def _interpreter(file: Path) -> str | None:
    with suppress(OSError), file.open("rb") as opened:
        line = os.fsdecode(opened.readline(500))
        if line.startswith("#!") and "\0" not in line:
            words = (word for word in line[2:].split() if Path(word).name != "env" and not word.startswith("-"))
            return next(words, None)
    return None
