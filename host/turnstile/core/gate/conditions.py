"""The `when` of rules and grants, in the Common Expression Language."""

import os
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.base.wire import Json

if TYPE_CHECKING:
    import cel

FUNCTIONS = {"under", "size", "contains", "startsWith", "endsWith", "matches", "int", "uint", "double", "string"}
FUNCTIONS |= {"bytes", "timestamp", "duration", "type", "dyn"}


@cache
def _compile(condition: str) -> "cel.Program":
    import cel

    return cel.compile(condition)


def fault(condition: str) -> str | None:
    """Why a condition could never be evaluated."""
    try:
        program = _compile(condition)
    except ValueError as error:
        return "is not valid CEL: " + str(error).partition("ERROR: <input>:")[2].partition(" expecting")[0]
    for name in program.variables():
        # The variable of a macro, as in args.ids.all(id, id > 0), is listed too.
        if name != "args" and not re.search(rf"\(\s*{re.escape(name)}\s*,", condition):
            return f"names '{name}', but only 'args' is defined: write args.{name}"
    for name in program.functions():
        if name[0].isalpha() and name not in FUNCTIONS and not name.startswith("get"):
            return f"calls the unknown function '{name}'; there are {', '.join(sorted(FUNCTIONS))}"
    return None


def holds(condition: str, arguments: Json) -> bool | None:
    """None if it cannot be evaluated, so that the caller can choose the safe side."""
    try:
        value = _compile(condition).execute({"args": arguments, "under": under})
    except Exception:
        return None
    return value if isinstance(value, bool) else None


def under(path: str, folder: str) -> bool:
    """Whether `path` lies in `folder`, after `..` and symbolic links. Raises where servers could disagree."""
    root = Path(folder).expanduser()
    if not (Path(path).is_absolute() and root.is_absolute()):
        raise ValueError("only the server knows what a relative path is relative to")
    # A server may collapse ".." before it follows links, or after.
    answers = {Path(form).resolve().is_relative_to(root.resolve()) for form in (path, os.path.normpath(path))}
    if len(answers) > 1:
        raise ValueError("the path is ambiguous")
    return answers.pop()
