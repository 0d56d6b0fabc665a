"""Arguments against a server's own schema."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from turnstile.base.wire import Json, shorten
from turnstile.schema.dialects import modern

if TYPE_CHECKING:
    from jsonschema import ValidationError

MOST_SECONDS = 2.0
MOST_OPTIONS = 3


@dataclass(frozen=True)
class Problem:
    """One way in which a value does not fit its schema."""

    message: str
    path: tuple[str | int, ...] = ()
    """Empty for the whole."""
    missing: tuple[str, ...] = ()
    """The required keys that the object lacks."""
    options: tuple[Problem, ...] = ()
    """If the value fits none of several options: why not, for the first few."""

    def __str__(self) -> str:
        place = shorten(".".join(map(str, self.path)), 200)
        sentence = f"{place}: {self.message}" if place else self.message
        return "; as one option, ".join([sentence, *map(str, self.options)])


def misfits(schema: Json, value: Json, seconds: float) -> list[Problem]:
    """Raises where the check itself fails, which `problems` counts as a problem."""
    from turnstile.schema.keywords import first_errors

    return [_with_options(error) for error in first_errors(modern(schema), value, seconds)]


def problems(schema: Json, arguments: Json) -> list[Problem]:
    try:
        return misfits(schema, arguments, MOST_SECONDS)
    except TimeoutError:
        return [Problem(f"checking the input took over {MOST_SECONDS:g} seconds; send shorter or simpler values")]
    except RecursionError:
        return [Problem("the input is nested too deeply to be checked")]
    except Exception as error:
        return [Problem(f"the tool's own schema cannot be applied: {shorten(str(error), 200)}")]


def _with_options(error: ValidationError) -> Problem:
    options = tuple(_problem(branch, length=200) for branch in error.context[:MOST_OPTIONS])
    return _problem(error, length=400, options=options)


def _problem(error: ValidationError, *, length: int, options: tuple[Problem, ...] = ()) -> Problem:
    # A message starts with the offending value, which can be huge, and ends with the point.
    message = error.message
    if len(message) > length:
        message = f"{message[: length // 4]} … {message[-length * 3 // 4 :]}"
    return Problem(message, tuple(error.absolute_path), _missing(error), options)


def _missing(error: ValidationError) -> tuple[str, ...]:
    match error.validator, error.validator_value, error.instance:
        case "required", list(required), dict(given):
            return tuple(key for key in required if key not in given)
    return ()
