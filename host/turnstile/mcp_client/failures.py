"""The ways in which a request can go wrong. What matters most is whether it may have run."""

from turnstile.base.errors import TurnstileError
from turnstile.core.tools.tool import Outcome


class ServerError(TurnstileError):
    outcome: Outcome = "failed"
    advice = ""
    """What Claude should do about a call that ended this way."""


class NoAnswer(ServerError):
    outcome = "unknown"
    advice = "The call may have run. Check whether it took effect before you repeat it, or tell the user."


class Overdue(NoAnswer):
    pass


class NotSent(ServerError):
    outcome = "not_started"
    advice = "The call did not run. Try it once more later, or tell the user."


class SessionExpired(NotSent):
    """The server turned the request away unread, so a new session may carry it."""


class NeedsLogin(NotSent):
    advice = "The call did not run. Tell the user: only they can sign in."
