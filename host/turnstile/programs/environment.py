"""What a program finds around it, as source for the interpreter: its three functions, and what Monty lacks."""

import ast
import builtins

PRELUDE = """
_unanswered = [0]

async def _answer(function, arguments):
    try:
        return await _host(function, arguments)
    finally:
        _unanswered[0] -= 1

def _ask(function, *arguments):
    _unanswered[0] += 1
    return _answer(function, arguments)

def call(name, arguments=None):
    return _ask("call", name, {} if arguments is None else arguments)

def stored(id):
    return _ask("stored", id)

def save(path, text):
    return _ask("save", path, text)
"""
"""Nothing goes out before it is awaited, so a call that is only made has no effect."""

UNANSWERED = "_unanswered[0]"

STUBS = """
from typing import Any
async def call(name: str, arguments: Any = ...) -> Any: ...
async def stored(id: str) -> Any: ...
async def save(path: str, text: str) -> Any: ...
map: Any
filter: Any
format: Any
getattr: Any
setattr: Any
hasattr: Any
issubclass: Any
"""
"""For the type checker, which does not know some of the built-ins that the interpreter has."""

MODULES = {
    "io": """
class StringIO:
    def __init__(self, text="", newline=None):
        self._parts = [text]
    def write(self, text):
        self._parts.append(text)
        return len(text)
    def getvalue(self):
        return "".join(self._parts)
    def read(self):
        return self.getvalue()
    def __iter__(self):
        lines = self.getvalue().split("\\n")
        return iter([line + "\\n" for line in lines[:-1]] + [line for line in lines[-1:] if line])
""",
    "operator": """
def itemgetter(*keys):
    if len(keys) == 1:
        return lambda item: item[keys[0]]
    return lambda item: tuple(item[key] for key in keys)
""",
    "heapq": """
def nsmallest(count, items, key=None):
    return sorted(items, key=key)[:count]
def nlargest(count, items, key=None):
    return sorted(items, key=key, reverse=True)[:count]
""",
}
"""The parts of missing modules that programs reach for most."""

NEXT_OF_A_LIST = """
_next = next
def next(items, *default):
    return _next(iter(items), *default)
"""


def mends(tree: ast.AST) -> str:
    """Source to run before this program, where Monty would otherwise not do what Python does."""
    nodes = list(ast.walk(tree))
    targets = (name for node in nodes if isinstance(node, ast.comprehension) for name in ast.walk(node.target))
    names = sorted({name.id for name in targets if isinstance(name, ast.Name) and hasattr(builtins, name.id)})
    # At top level, `[id for id in ids]` gives the built-in function, unless there is a global of that name.
    source = "".join(f"try:\n    {name} = {name}\nexcept NameError:\n    pass\n" for name in names)
    # A generator expression is a list, which `next` refuses. For one that is kept in a variable that is as well,
    # since the list would not move on.
    nexts = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "next"]
    if nexts and all(node.args and isinstance(node.args[0], ast.GeneratorExp) for node in nexts):
        source += NEXT_OF_A_LIST
    return source
