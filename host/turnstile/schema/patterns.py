"""A server's regular expressions, matched in bounded time."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from turnstile.base.wire import well_formed

OTHER_MEANING_IN_RUST = re.compile(r"\\[<>]|&&|--|~~|\[\[")
MOST_COPIES = 100_000


def matches(pattern: str, text: str, seconds: float) -> bool:
    """Raises TimeoutError. A pattern that cannot be read matches everything, which leaves it to the server."""
    return bool(_matcher(pattern)(well_formed(text), seconds))


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str, float], object]:
    """Rust's engine takes linear time. `regex` has the lookaround that it lacks, and can be stopped."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    if not OTHER_MEANING_IN_RUST.search(pattern):
        with suppress(SchemaError, ValueError):
            linear = SchemaValidator(core_schema.str_schema(pattern=pattern))
            return lambda text, _: linear.isinstance_python(text)
    import regex

    with suppress(regex.error, ValueError, RecursionError):
        # Compiling writes out each {n}, and cannot be stopped.
        if math.prod(int(count) or 1 for count in re.findall(r"\{(\d+)", pattern)) <= MOST_COPIES:
            backtracking = regex.compile(pattern)
            return lambda text, seconds: backtracking.search(text, timeout=seconds)
    return lambda *_: True
