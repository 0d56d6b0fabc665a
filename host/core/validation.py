"""Arguments against a server's own schema."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from host.core.wire import Json, shorten

if TYPE_CHECKING:
    from jsonschema import ValidationError

MOST_PROBLEMS = 8


def problems(schema: Json, arguments: Json) -> list[tuple[str, str]]:
    """Each problem as a dotted path, empty for the whole, and a sentence."""
    from jsonschema import Draft4Validator, Draft7Validator, Draft202012Validator, validators
    from referencing import Registry

    declared = isinstance(schema.get("$schema"), str) and validators.validator_for(schema, Draft202012Validator)
    failure = None
    # Many schemas use an older draft's forms without saying so.
    for validator in (declared or Draft202012Validator, Draft7Validator, Draft4Validator):
        try:
            # An empty registry, because the default one fetches remote references.
            errors = validator(schema, registry=Registry()).iter_errors(arguments)
            return [problem for error in islice(errors, MOST_PROBLEMS) for problem in _explain(error)]
        except Exception as error:
            failure = error
    return [("", f"the tool's own schema cannot be applied: {shorten(str(failure), 200)}")]


def _explain(error: "ValidationError") -> Iterator[tuple[str, str]]:
    path = ".".join(map(str, error.absolute_path))
    # A message starts with the offending value, which can be huge, and ends with the point.
    yield path, error.message if len(error.message) <= 400 else f"{error.message[:100]} … {error.message[-300:]}"
    for branch in error.context[:3]:
        yield ".".join(map(str, branch.absolute_path)), "as one option, " + shorten(branch.message, 200)
