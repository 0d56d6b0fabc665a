"""Source for the interpreter: the modules that a mended program uses in place of Monty's own functions."""

BUILTINS = """
import itertools
_zip, _reversed = zip, reversed

def lazily(step, items):
    return itertools.chain.from_iterable(map(step, items))

def zip(*columns, strict=False):
    if strict or not columns:
        return iter(_zip(*columns, strict=strict))
    return map(lambda *row: row, *columns)

def enumerate(iterable, start=0):
    return map(lambda *pair: pair, itertools.count(start), iterable)

def reversed(items):
    return iter(_reversed(items))

def with_full_year(moment):
    if moment.year < 1000:
        raise ValueError("time data does not match format: %Y takes four digits")
    return moment
"""
"""Monty gives lists for these and for generators, so they start again each time they are read. Its `%Y` takes `24`."""

RE = r"""
import re

PATTERN_PART = re.compile(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.")
TEMPLATE_PART = re.compile(r"(?s)\\g<(\w+)>|\\([1-9]\d?)|\\(.)|[^\\]+")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "b": "\b", "\\": "\\"}
compiled = {}

def filled(part, match):
    group, escape = part[1] or part[2], part[3]
    if group:
        return match.group(int(group) if group.isdigit() else group) or ""
    if escape and escape.isalnum() and escape not in ESCAPES:
        raise ValueError("bad escape " + part[0])
    return ESCAPES.get(escape, part[0])

class Pattern:
    def __init__(self, pattern, flags):
        self.pattern, self.flags = pattern, flags
        if not (flags & re.M or re.match(r"\(\?[a-z]*m", pattern)):
            pattern = "".join([r"(?=\n?\Z)" if part == "$" else part for part in PATTERN_PART.findall(pattern)])
        self._monty = re.compile(pattern, flags)
    def search(self, string):
        return self._monty.search(string)
    def match(self, string):
        return self._monty.match(string)
    def fullmatch(self, string):
        return self._monty.fullmatch(string)
    def findall(self, string):
        return self._monty.findall(string)
    def finditer(self, string):
        return iter(self._monty.finditer(string))
    def split(self, string, maxsplit=0):
        return self._monty.split(string, maxsplit=maxsplit)
    def sub(self, repl, string, count=0):
        is_text = isinstance(repl, str)
        if is_text and "\\" not in repl:
            return self._monty.sub(repl, string, count=count)
        parts = list(TEMPLATE_PART.finditer(repl)) if is_text else []
        pieces, end = [], 0
        for match in list(self._monty.finditer(string))[: count or None]:
            pieces.append(string[end : match.start()])
            pieces.extend([filled(part, match) for part in parts] if is_text else [repl(match)])
            end = match.end()
        return "".join(pieces) + string[end:]

def compile(pattern, flags=0):
    if isinstance(pattern, Pattern):
        return pattern
    if (pattern, flags) not in compiled:
        compiled[pattern, flags] = Pattern(pattern, flags)
    return compiled[pattern, flags]

def search(pattern, string, flags=0):
    return compile(pattern, flags).search(string)

def match(pattern, string, flags=0):
    return compile(pattern, flags).match(string)

def fullmatch(pattern, string, flags=0):
    return compile(pattern, flags).fullmatch(string)

def findall(pattern, string, flags=0):
    return compile(pattern, flags).findall(string)

def finditer(pattern, string, flags=0):
    return compile(pattern, flags).finditer(string)

def split(pattern, string, maxsplit=0, flags=0):
    return compile(pattern, flags).split(string, maxsplit)

def sub(pattern, repl, string, count=0, flags=0):
    return compile(pattern, flags).sub(repl, string, count)
"""
r"""Monty's `$` does not match before a last line break, and in a replacement `\1x` gives nothing and `\n` stays."""

MENDS = {"mended_builtins": BUILTINS, "mended_re": RE}
