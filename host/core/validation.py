"""Arguments against a server's own schema."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from host.core.dialects import compiled, modern
from host.core.wire import Json, shorten, well_formed

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

MOST_PROBLEMS = 8
OTHER_MEANING_IN_RUST = re.compile(r"\\[<>]|&&|--|~~|\[\[")


def problems(schema: Json, arguments: Json) -> list[tuple[str, str]]:
    """Each problem as a dotted path, empty for the whole, and a sentence."""
    from referencing import Registry

    try:
        # An empty registry, because the default one fetches remote references.
        errors = _validator()(modern(schema), registry=Registry()).iter_errors(arguments)
        return [problem for error in islice(errors, MOST_PROBLEMS) for problem in _explain(error)]
    except RecursionError:
        return [("", "the input is nested too deeply to be checked")]
    except Exception as error:
        return [("", f"the tool's own schema cannot be applied: {shorten(str(error), 200)}")]


def _explain(error: "ValidationError") -> Iterator[tuple[str, str]]:
    path = ".".join(map(str, error.absolute_path))
    # A message starts with the offending value, which can be huge, and ends with the point.
    yield path, error.message if len(error.message) <= 400 else f"{error.message[:100]} … {error.message[-300:]}"
    for branch in error.context[:3]:
        yield ".".join(map(str, branch.absolute_path)), "as one option, " + shorten(branch.message, 200)


@cache
def _validator() -> "type[Validator]":
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(validator: "Validator", pattern: str, value: str, _: Json) -> Iterator[ValidationError]:
        if validator.is_type(value, "string") and not _matcher(pattern)(well_formed(value)):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def multiple_of(validator: "Validator", step: float, value: float, _: Json) -> Iterator[ValidationError]:
        # As decimals: in binary, 19.99 is no multiple of 0.01.
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value!r} is not a multiple of {step}")

    extended: type[Validator] = validators.extend(  # type: ignore[no-untyped-call]
        Draft202012Validator, {"pattern": pattern, "multipleOf": multiple_of}
    )
    return extended


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str], object]:
    """Rust's engine knows `\\p{L}` and takes linear time; Python's knows lookaround. The rest is left to the server."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    if not OTHER_MEANING_IN_RUST.search(pattern):
        with suppress(SchemaError, ValueError):
            return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    expression = compiled(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    return expression.search if expression else lambda _: True
