"""A program's faults, each with its line, its cause and what to use instead."""

import ast
import json
import re
from datetime import datetime

from pydantic_monty import MontyRuntimeError, MontySyntaxError, MontyTypingError

from turnstile.base.wire import shorten
from turnstile.programs.environment import MODULES
from turnstile.programs.mending import MendedProgram

PRELUDE_FILE = "<python-input-0>"
MOST_FAULTS, LONGEST_MESSAGE = 8, 2000
METHODS = {name for kind in (dict, list, set, str, datetime) for name in dir(kind) if callable(getattr(kind, name))}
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


def of_run(error: MontyRuntimeError | MontySyntaxError, code: str, mended: MendedProgram) -> str:
    frames = [frame for frame in error.traceback() if frame.filename != PRELUDE_FILE and frame.filename[0] == "<"]
    line = mended.written_line(frames[-1].line, frames[-1].column) if frames else 0
    return _fault(code, line, error.display("type-msg"))


def of_types(error: MontyTypingError, code: str, mended: MendedProgram) -> list[str]:
    """Those that are sure to fail. A program is not held to its types."""
    return [
        _fault(code, mended.written_line(found["location"]["row"], found["location"]["column"]), found["message"])
        for found in json.loads(error.display())
        if _is_certain(found["code"], found["message"])
    ][:MOST_FAULTS]


def of_parsing(error: Exception, code: str) -> str:
    if isinstance(error, SyntaxError):
        return _fault(code, error.lineno or 0, f"SyntaxError: {error.msg}")
    return f"It cannot be read: {error}"


def of_syntax(code: str) -> list[str]:
    """What the type checker lets through, and the interpreter would get wrong or refuse only when it came to it."""
    nodes = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.stmt | ast.expr))
    return [_fault(code, node.lineno, cause) for node in nodes if (cause := _unsupported(node))][:MOST_FAULTS]


def _unsupported(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id="gather") | ast.Attribute(attr="gather"), keywords=[_, *_]):
            return "gather() takes no keywords"
        case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[_, ast.Constant(name), *_]) if name in METHODS:
            return "hasattr and getattr do not see the methods of built-in types. Use isinstance."
        case ast.FunctionDef(name="__bool__" | "__len__"):
            return "An object is always true here, whatever its __bool__ or __len__. Use a plain method."
        case ast.Attribute(value=ast.Name(id="re"), attr="A" | "ASCII"):
            return "re.ASCII has no effect here. Spell the characters out, as in [A-Za-z0-9_]."
    return ""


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
