"""The other ways in which a server may read a call's arguments, as far as they matter to one condition."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from turnstile.base.wire import Json, dumps, shorten
from turnstile.schema.parts import Parts

Scalar = str | int | float | bool
Path = tuple[str | int, ...]

TOKEN = re.compile(
    r"""(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote)).)*)(?P=quote)"""
    r"|(?P<number>-?0x[0-9a-fA-F]+|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|(?P<name>\w+)|(?P<joint>&&|\|\|)"
)
PRESENCE_TEST = re.compile(r"""\bhas\([^()]*\)|["'][^"']*["']\s+in\s+args\b""")
TRUTHS = dict.fromkeys(("true", "yes", "on", "t", "y"), 1) | dict.fromkeys(("false", "no", "off", "f", "n"), 0)


@dataclass(frozen=True)
class Clause:
    """A stretch of a condition between `&&` and `||`."""

    names: frozenset[str]
    literals: tuple[Scalar, ...]

    def may_test(self, name: str) -> bool:
        # With no `args` in it, it is the rest of a macro, whose variable may stand for anything.
        return name in self.names or name in self.literals or "args" not in self.names


@dataclass(frozen=True)
class Reading:
    """A value that a server may put at one place in the arguments."""

    path: Path
    value: object
    why: str

    def applied(self, arguments: Json) -> Json:
        return dict(_with(arguments, self.path, self.value))


@cache
def clauses(condition: str) -> list[Clause]:
    """What each clause does with values. Tests of whether an argument is there are left out."""
    groups: list[list[re.Match[str]]] = [[]]
    for token in TOKEN.finditer(PRESENCE_TEST.sub("args", condition)):
        if token["joint"]:
            groups.append([])
        else:
            groups[-1].append(token)
    return [
        Clause(
            names=frozenset(token["name"] for token in tokens if token["name"]),
            literals=tuple(literal for literal in map(_literal, tokens) if literal is not None),
        )
        for tokens in groups
    ]


def readings(condition: str, arguments: Json, schema: Json) -> Iterator[Reading]:
    """Servers fill in defaults, and many take "42" for 42."""
    parts = Parts(schema)
    stack: list[tuple[Path, object, list[Json]]] = [((), arguments, parts.root)]
    while stack:
        path, value, schemas = stack.pop()
        if isinstance(value, dict):
            for name, default in parts.defaults(schemas).items():
                if value.get(name) is None and _tests(condition, name):
                    yield Reading((*path, name), default, f"{name} is left out, and defaults to {_shown(default)}")
            stack += (((*path, name), item, parts.of_property(schemas, name)) for name, item in value.items())
        elif isinstance(value, list):
            of_items = parts.of_items(schemas)
            stack += (((*path, index), item, of_items) for index, item in enumerate(value))
        elif isinstance(value, Scalar):
            yield from _conversions(condition, path, value)


def _tests(condition: str, name: str) -> bool:
    return any(name in clause.names or name in clause.literals for clause in clauses(condition))


def _conversions(condition: str, path: Path, value: Scalar) -> Iterator[Reading]:
    name = next(part for part in reversed(path) if isinstance(part, str))
    literals = [literal for clause in clauses(condition) if clause.may_test(name) for literal in clause.literals]
    if not literals or (number := _as_number(value)) is None:
        return
    if any(_kind(literal) is _kind(value) and literal == value for literal in literals):
        return
    for literal in literals:
        if _kind(literal) is not _kind(value) and _as_number(literal) == number:
            yield Reading(path, literal, f"the server may take {name} {_shown(value)} for {_shown(literal)}")


def _literal(token: re.Match[str]) -> Scalar | None:
    if token["quote"]:
        return token["text"]
    if number := token["number"]:
        return int(number, 16) if "x" in number else _as_number(number)
    return {"true": True, "false": False}.get(token["name"])


def _kind(value: Scalar) -> type:
    return float if type(value) is int else type(value)


def _as_number(value: Scalar) -> int | float | None:
    if not isinstance(value, str):
        return value
    for convert in (int, float):
        with suppress(ValueError):
            return convert(value)
    return TRUTHS.get(value.strip().lower())


def _with(whole: Any, path: Path, value: object) -> Any:
    copy = whole.copy()
    copy[path[0]] = _with(whole[path[0]], path[1:], value) if path[1:] else value
    return copy


def _shown(value: object) -> str:
    return shorten(dumps(value), 40)
