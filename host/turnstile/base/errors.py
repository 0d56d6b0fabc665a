class TurnstileError(Exception):
    """A failure whose message tells the person the cause and the way out. It is shown without a traceback."""

    exit_status = 1


class UsageError(TurnstileError):
    """A wrong command line or configuration."""

    exit_status = 2


class Unconvertible(Exception):
    """The message says why a tool cannot be offered to Claude."""
