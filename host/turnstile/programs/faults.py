"""A program's faults, each with its line, its cause and what to use instead."""

import ast
import json
import re

from pydantic_monty import MontyRuntimeError, MontySyntaxError, MontyTypingError

from turnstile.base.wire import shorten
from turnstile.programs.environment import MODULES

PRELUDE_FILE = "<python-input-0>"
MOST_FAULTS, LONGEST_MESSAGE = 8, 2000
AVAILABLE = (
    "Only these modules exist: asyncio, base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, "
    "fnmatch, functools, hashlib, itertools, json, math, random, re, statistics, unicodedata, io (StringIO), "
    "operator (itemgetter) and heapq (nlargest, nsmallest)."
)
ADVICE = {
    r"Cannot resolve imported module|ModuleNotFoundError": AVAILABLE,
    r"Coroutine|coroutine": "Put `await` before call, stored and save, or gather them.",
    r"asyncio.*(has no|cannot import)|async with": "Use plain asyncio.gather: Turnstile bounds how many run at once.",
    r"gather\(\)": "Catch errors with try and except in an async function, and gather that.",
    r"has no member|ImportError|module '\w+' has no attribute": "Write it with plain dicts, lists and loops.",
    r"'del' statement": "Use .pop().",
    r"is not an iterator": "Generators, zip, map and enumerate give lists here: index them, or wrap them in iter().",
    r"yield": "Build a list and return it.",
    r"subclassing|super|decorator|property": "Use plain functions and dicts, and raise ValueError.",
    r"Permission denied|not supported in this environment": (
        "A program has no files. Write one with `await save(path, text)`, and read one through a tool."
    ),
    r"KeyError|indices must be|is not subscriptable|object has no attribute '(get|items|keys)'": (
        "Print one result to learn its shape."
    ),
    r"time limit": "Do less, or split the work (programs.seconds).",
    r"MemoryError": "Keep only the fields that you need, or split the work (programs.memory_mb).",
}


def of_run(error: MontyRuntimeError | MontySyntaxError, code: str) -> str:
    frames = [frame for frame in error.traceback() if frame.filename != PRELUDE_FILE and frame.filename[0] == "<"]
    return _fault(code, frames[-1].line if frames else 0, error.display("type-msg"))


def of_types(error: MontyTypingError, code: str) -> list[str]:
    """Those that are sure to fail. A program is not held to its types."""
    return [
        _fault(code, found["location"]["row"], found["message"])
        for found in json.loads(error.display())
        if _is_certain(found["code"], found["message"])
    ][:MOST_FAULTS]


def of_syntax(tree: ast.AST, code: str) -> list[str]:
    """What the type checker lets through, and the interpreter would refuse only when it came to it."""
    return [
        _fault(code, node.lineno, "gather() takes no keywords")
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and node.keywords and ast.unparse(node.func) in ("gather", "asyncio.gather")
    ]


def _is_certain(rule: str, message: str) -> bool:
    if rule == "import-not-found":
        return not any(f"module `{name}`" in message for name in MODULES)
    if rule == "unresolved-attribute" and message.startswith("Module "):
        return True
    lacks_await = rule in ("not-subscriptable", "not-iterable", "unresolved-attribute") and "`CoroutineType" in message
    return lacks_await or rule in ("unresolved-reference", "unused-awaitable")


def _fault(code: str, line: int, cause: str) -> str:
    source = "".join(code.split("\n")[line - 1 : line]).strip()
    place = f"Line {line}: {shorten(source, 200)}\n" if line else ""
    advice = next((advice for pattern, advice in ADVICE.items() if re.search(pattern, cause[:LONGEST_MESSAGE])), "")
    return f"{place}{shorten(cause, LONGEST_MESSAGE)}\n{advice}".strip()
