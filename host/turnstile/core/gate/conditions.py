"""The `when` of rules and grants, in the Common Expression Language."""

import re
from functools import cache
from itertools import combinations, islice
from typing import TYPE_CHECKING

from turnstile.base.wire import Json
from turnstile.core.gate import folders
from turnstile.core.gate.readings import readings

if TYPE_CHECKING:
    import cel

FUNCTIONS = {"under", "size", "contains", "startsWith", "endsWith", "matches", "int", "uint", "double", "string"}
FUNCTIONS |= {"bytes", "timestamp", "duration", "type", "dyn"}
MOST_READINGS = 6


class Undecidable(Exception):
    """Says why a condition is neither true nor false of a call, so that the caller can choose the safe side."""


@cache
def _compile(condition: str) -> cel.Program:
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


def evaluate(condition: str, arguments: Json, schema: Json) -> bool:
    """Raises Undecidable unless the answer is the same however the server may read the arguments."""
    answer = _execute(condition, arguments)
    others = list(islice(readings(condition, arguments, schema), MOST_READINGS + 1))
    if len(others) > MOST_READINGS:
        raise Undecidable(others[0].why)
    for count in range(1, len(others) + 1):
        for chosen in combinations(others, count):
            as_read = arguments
            for reading in chosen:
                as_read = reading.applied(as_read)
            if _execute(condition, as_read) != answer:
                raise Undecidable(" and ".join(reading.why for reading in chosen))
    return answer


def holds(condition: str, arguments: Json, schema: Json | None = None) -> bool | None:
    """None if it is undecidable."""
    try:
        return evaluate(condition, arguments, schema or {})
    except Undecidable:
        return None


def _execute(condition: str, arguments: Json) -> bool:
    # The library words a function's failure anew, and loses its type.
    ambiguities: list[str] = []

    def under(path: str, folder: str) -> bool:
        try:
            return folders.under(path, folder)
        except folders.Ambiguous as error:
            ambiguities.append(str(error))
            raise

    try:
        value = _compile(condition).execute({"args": arguments, "under": under})
    except KeyError as error:
        raise Undecidable(f"the call has no {error.args[0]}") from None
    except Exception:
        why = ambiguities[0] if ambiguities else "an argument is of another type than the condition needs"
        raise Undecidable(why) from None
    if not isinstance(value, bool):
        raise Undecidable("its value is not true or false")
    return value
