"""Results go to stdout, and everything else to stderr."""

import json
import sys

from turnstile.render.safe import visible


def tell(text: str) -> None:
    print(visible(text), file=sys.stderr, flush=True)


def print_json(value: object, indent: int | None = None) -> None:
    """In ASCII, so that no control character reaches a terminal."""
    print(json.dumps(value, indent=indent), flush=True)


def print_text(text: str) -> None:
    """A terminal must not be steered by it. A pipe or a file gets it as it is."""
    print(visible(text) if sys.stdout.isatty() else text, flush=True)
