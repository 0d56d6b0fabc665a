"""Arguments against a server's own schema."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from turnstile.base.wire import Json, shorten
from turnstile.schema.dialects import modern

if TYPE_CHECKING:
    from jsonschema import ValidationError

MOST_SECONDS = 2.0


def problems(schema: Json, arguments: Json) -> list[tuple[str, str]]:
    """Each problem as a dotted path, empty for the whole, and a sentence."""
    from turnstile.schema.keywords import first_errors

    try:
        errors = first_errors(modern(schema), arguments, MOST_SECONDS)
        return [problem for error in errors for problem in _explain(error)]
    except TimeoutError:
        return [("", f"checking the input took over {MOST_SECONDS:g} seconds; send shorter or simpler values")]
    except RecursionError:
        return [("", "the input is nested too deeply to be checked")]
    except Exception as error:
        return [("", f"the tool's own schema cannot be applied: {shorten(str(error), 200)}")]


def _explain(error: "ValidationError") -> Iterator[tuple[str, str]]:
    yield _problem(error, 400)
    for branch in error.context[:3]:
        path, message = _problem(branch, 200)
        yield path, f"as one option, {message}"


def _problem(error: "ValidationError", length: int) -> tuple[str, str]:
    # A message starts with the offending value, which can be huge, and ends with the point.
    message = error.message
    if len(message) > length:
        message = f"{message[: length // 4]} … {message[-length * 3 // 4 :]}"
    return shorten(".".join(map(str, error.absolute_path)), length), message
