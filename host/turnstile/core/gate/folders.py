"""Whether a path lies in a folder, however it is spelt."""

import os
import unicodedata
from pathlib import Path


class Ambiguous(ValueError):
    """Servers could disagree on where the path leads."""


def under(path: str, folder: str) -> bool:
    """After `..` and symbolic links."""
    root = Path(folder).expanduser()
    if not (Path(path).is_absolute() and root.is_absolute()):
        raise Ambiguous("only the server knows what a relative path is relative to")
    # A server may collapse ".." before it follows links, or after.
    answers = {_inside(Path(form).resolve(), root.resolve()) for form in (path, os.path.normpath(path))}
    if len(answers) > 1:
        raise Ambiguous("the path depends on whether '..' or a link is resolved first")
    return answers.pop()


def _inside(path: Path, root: Path) -> bool:
    start = Path(*path.parts[: len(root.parts)])
    if start == root:
        return True
    if folded(str(start)) != folded(str(root)):
        return False
    try:
        return start.samefile(root)
    except OSError:
        raise Ambiguous("the path has the folder in another letter case, which a file system may ignore") from None


def folded(path: str) -> str:
    """As a file system that ignores case compares it."""
    return unicodedata.normalize("NFC", path).casefold()
