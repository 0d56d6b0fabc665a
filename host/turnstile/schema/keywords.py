"""`jsonschema`'s validator, with the keywords replaced that are wrong for real input or could run for hours."""

import time
from collections.abc import Callable, Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from turnstile.base.wire import Json
from turnstile.schema.patterns import matches
from turnstile.schema.walking import nodes, target

MOST_ERRORS = 8
MOST_UNEVALUATED = 5000

Errors = Iterable[ValidationError]
Keyword = Callable[[Any, Any, Any, Json], Errors]
"""Takes the validator, the keyword's own value, the value to check and the schema."""
STOCK: dict[str, Keyword] = dict(Draft202012Validator.VALIDATORS)


@dataclass
class _Check:
    schema: Json
    deadline: float
    has_key_patterns: bool
    followed: dict[tuple[str, int], list[tuple[str, list[str | int]]]] = field(default_factory=dict)

    def seconds_left(self) -> float:
        if (seconds := self.deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return seconds


_check = ContextVar[_Check]("check")


def first_errors(schema: Json, value: Json, seconds: float) -> list[ValidationError]:
    """For a schema from `dialects.modern`. Raises TimeoutError after so many seconds of CPU time."""
    has_key_patterns = any("patternProperties" in node for node in nodes(schema))
    token = _check.set(_Check(schema, time.thread_time() + seconds, has_key_patterns))
    try:
        # An empty registry, because the default one fetches remote references.
        return list(islice(_Validator(schema, registry=Registry()).iter_errors(value), MOST_ERRORS))
    finally:
        _check.reset(token)


def _reference(validator: Any, _: str, value: object, schema: Json) -> Errors:
    """Followed once for each value: in a recursive union, each level would multiply the work."""
    check, name = _check.get(), target(schema)
    if (known := check.followed.get((name, id(value)))) is not None:
        return [ValidationError(message, path=path) for message, path in known]
    errors = list(islice(validator.descend(value, check.schema["$defs"][name]), MOST_ERRORS))
    check.followed[name, id(value)] = [(error.message, list(error.path)) for error in errors]
    return errors


def _matches(pattern: str, text: str) -> bool:
    return matches(pattern, text, _check.get().seconds_left())


def _pattern(_: Any, pattern: str, value: object, __: Json) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Json, value: object, _: Json) -> Errors:
    for key, item in value.items() if isinstance(value, dict) else ():
        for pattern, child in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(item, child, path=key)


def _additional_properties(validator: Any, rest: object, value: object, schema: Json) -> Errors:
    if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
        matched = {key: True for key in value if any(_matches(pattern, key) for pattern in patterns)}
        schema = {"properties": schema.get("properties", {}) | matched}
    return STOCK["additionalProperties"](validator, rest, value, schema)


def _unevaluated(snapshot: Keyword) -> Keyword:
    """The library takes quadratic time here, and uses Python's engine on keys. Such cases are left to the server."""

    def keyword(validator: Any, rest: object, value: object, schema: Json) -> Errors:
        long = isinstance(value, dict | list) and len(value) > MOST_UNEVALUATED
        return () if long or _check.get().has_key_patterns else snapshot(validator, rest, value, schema)

    return keyword


def _multiple_of(validator: Any, step: float, value: object, _: Json) -> Errors:
    # As decimals: in binary, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _unique_items(_: Any, unique: bool, value: object, __: Json) -> Errors:
    if unique and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _hashable(value: object) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return isinstance(value, bool), value  # Python takes True for 1.


def _timed(keyword: Keyword) -> Keyword:
    def timed(validator: Any, own: object, value: object, schema: Json) -> Errors:
        _check.get().seconds_left()
        return keyword(validator, own, value, schema)

    return timed


_KEYWORDS: dict[str, Keyword] = STOCK | {
    "$ref": _reference,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated(STOCK["unevaluatedProperties"]),
    "unevaluatedItems": _unevaluated(STOCK["unevaluatedItems"]),
    "multipleOf": _multiple_of,
    "uniqueItems": _unique_items,
}
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _timed(keyword) for name, keyword in _KEYWORDS.items()}
)
