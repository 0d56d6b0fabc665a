"""Turnstile's own config and state, which no rule, grant or mode lets a call change unasked."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from urllib.parse import unquote

from turnstile.base.wire import Json
from turnstile.core.gate.folders import folded
from turnstile.core.gate.provenance.values import name_words
from turnstile.core.tools.tool import Tool

LONGEST_PATH = 4096
MOST_BASES = 20
PATH_WORDS = {"path", "paths", "file", "files", "filename", "filepath", "folder", "dir", "directory", "cwd"}
PATH_WORDS |= {"source", "src", "destination", "dest", "target", "output"}
MOVING_WORDS = {"move", "rename", "copy", "delete", "remove", "link", "symlink", "extract", "unzip", "mv", "cp", "rm"}
WORD = re.compile(r"""(?:\\ |[^\s"'`<>|;&(),=])+""")
QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")
FILE_ADDRESS = re.compile(r"^file:(//(localhost)?)?", re.IGNORECASE)
BEFORE_DRIVE = re.compile(r"^[/\\]+(?:[?.][/\\])?(?=[A-Za-z]:)")
"""As in file:///C:/ and in the long form of a Windows path."""
UPWARDS = re.compile(r"^(\.\.[/\\])+")


class OwnFiles:
    """Finds them in a call's arguments, however a path is spelt, and also inside a command."""

    def __init__(self, paths: Iterable[Path] = (), folder: Path | None = None) -> None:
        self._own = {_key(form) for path in paths for form in (str(path), os.path.realpath(path))}
        parents = {str(parent) for own in self._own for parent in Path(own).parents}
        # One of ours may lie in another. From a folder between the two, any relative path would seem to lead here.
        self._above = {parent for parent in parents if not self._holds(parent)}
        self._folders = [str(folder)] if folder else []

    def named_by(self, tool: Tool, arguments: Json) -> str | None:
        if tool.read_only or not self._own:
            return None
        # Moving or deleting a folder does the same to all that is in it.
        moves = not MOVING_WORDS.isdisjoint(name_words(tool.name))
        strings = list(_strings(arguments))
        bases = cache(partial(self._bases, tool, [text for _, text in strings[:MOST_BASES]]))
        for key, text in strings:
            is_path = _may_be_path(text) and (not PATH_WORDS.isdisjoint(name_words(key)) or _is_one_path(text))
            if is_path and self._leads_here(_expanded(text), bases(), or_above=moves):
                return text
            for word in self._telling_paths_in(text):
                if self._leads_here(_expanded(word), []):
                    return word
        return None

    def _bases(self, tool: Tool, texts: list[str]) -> list[str]:
        """A server starts from its own folder, from one that it was given, or from one that the call names."""
        given = [*WORD.findall(" ".join([tool.origin, *tool.setup.values()])), *texts]
        paths = (_expanded(text) for text in given if _may_be_path(text))
        return [*self._folders, *filter(os.path.isdir, filter(_is_absolute, paths))]

    def _telling_paths_in(self, text: str) -> Iterable[str]:
        """A long text may hold a million slashes. There a path counts only with one of our names or a variable."""
        if len(text) <= LONGEST_PATH:
            return _paths_in(text)
        telling = re.compile("|".join([r"\$\{?[a-z]", *(re.escape(Path(own).name) for own in self._own)]))
        words = _paths_in(text) if telling.search(folded(text)) else ()
        return (word for word in words if telling.search(folded(word)))

    def _leads_here(self, path: str, bases: list[str], *, or_above: bool = False) -> bool:
        places = [path] if _is_absolute(path) else [str(Path(base, path)) for base in bases]
        # A server may collapse ".." before it follows links, or after.
        places += [os.path.realpath(form) for place in places for form in (place, os.path.normpath(place))]
        if or_above and not self._above.isdisjoint(map(_key, places)):
            return True
        if not _is_absolute(path):  # For all we know, the server starts from any folder above ours.
            places += [
                f"{above.rstrip(os.sep)}{os.sep}{UPWARDS.sub('', os.path.normpath(path))}" for above in self._above
            ]
        return any(self._holds(_key(place)) for place in places)

    def _holds(self, place: str) -> bool:
        return any(f"{place}{os.sep}".startswith(own + os.sep) for own in self._own)


def _strings(arguments: Json) -> Iterator[tuple[str, str]]:
    """Each with the nearest name above it. A name may itself be a path."""
    stack: list[tuple[str, object]] = [("", arguments)]
    while stack:
        key, item = stack.pop()
        if isinstance(item, dict):
            stack += [*item.items(), *(("", name) for name in item if not name.isidentifier())]
        elif isinstance(item, list):
            stack += ((key, part) for part in item)
        elif isinstance(item, str):
            yield key, item.partition("\0")[0].strip()


def _paths_in(text: str) -> Iterable[str]:
    if not re.search(r"[/\\$]", text):
        return ()
    words = [word.replace("\\ ", " ") for word in WORD.findall(re.sub("[\"']", "", text))]
    quoted = [double or single for double, single in QUOTED.findall(text)]
    return dict.fromkeys(word for word in (*words, *quoted) if _may_be_path(word) and re.search(r"[/\\$]", word))


def _may_be_path(text: str) -> bool:
    return 0 < len(text) <= LONGEST_PATH and "\n" not in text and not text.startswith(("http://", "https://"))


def _is_one_path(text: str) -> bool:
    return _is_absolute(_expanded(text)) or ("/" in text and " " not in text)


def _expanded(path: str) -> str:
    if FILE_ADDRESS.match(path):
        path = unquote(FILE_ADDRESS.sub("", path)).partition("\0")[0]
    if os.name == "nt":
        path = BEFORE_DRIVE.sub("", path)
    return os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111 (pathlib raises for an unknown user)


def _is_absolute(path: str) -> bool:
    return os.path.isabs(path)  # noqa: PTH117 (a text may hold thousands)


def _key(path: str) -> str:
    return folded(os.path.normpath(re.sub("^//+", "/", path)))
