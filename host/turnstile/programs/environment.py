"""What a program finds around it, as source for the interpreter: its three functions, and what Monty lacks."""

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
mended_builtins: Any
mended_re: Any
"""
"""For the type checker, which does not know some of the built-ins that the interpreter has."""

MODULES = {
    "io": """
class StringIO:
    def __init__(self, text="", newline=None):
        self._unread = _lines(text)[::-1]
        self._passed = []
    def write(self, text):
        if self._unread:
            self._unread = _lines("".join(self._unread[::-1])[len(text):])[::-1]
        self._passed.append(text)
        return len(text)
    def getvalue(self):
        return "".join(self._passed + self._unread[::-1])
    def seek(self, position):
        text = self.getvalue()
        self._passed, self._unread = [text[:position]], _lines(text[position:])[::-1]
    def read(self):
        return "".join(self)
    def readline(self):
        return next(self, "")
    def __iter__(self):
        return self
    def __next__(self):
        if not self._unread:
            raise StopIteration
        self._passed.append(self._unread.pop())
        return self._passed[-1]

def _lines(text):
    lines = text.split("\\n")
    return [line + "\\n" for line in lines[:-1]] + [line for line in lines[-1:] if line]
""",
    "operator": """
def itemgetter(*keys):
    if len(keys) == 1:
        return lambda item: item[keys[0]]
    return lambda item: tuple(item[key] for key in keys)
""",
    "heapq": """
def nsmallest(count, items, key=None):
    return sorted(items, key=key)[:max(count, 0)]
def nlargest(count, items, key=None):
    return sorted(items, key=key, reverse=True)[:max(count, 0)]
""",
}
"""The parts of missing modules that programs reach for most."""
