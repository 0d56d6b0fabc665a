"""The ways in which a request can go wrong. What matters most is whether it may have run."""

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json, dumps, shorten, well_formed
from turnstile.core.tools.tool import Outcome, Result
from turnstile.privacy.secrets import redact

ERROR_CHARACTERS = 4000


class ServerError(TurnstileError):
    """A request failed. If it is of this very class, the server said so."""

    outcome: Outcome = "failed"
    advice = ""
    """What Claude should do about a call that ended this way."""

    def as_result(self) -> Result:
        return Result.of(redact(f"{self}\n{self.advice}".strip()), self.outcome)


class NoAnswer(ServerError):
    """The request went out, and what became of it is not known."""

    outcome = "unknown"
    advice = "The call may have run. Check whether it took effect before you repeat it, or tell the user."


class Overdue(NoAnswer):
    """One of our deadlines passed."""


class NotSent(ServerError):
    """The request never reached a tool."""

    outcome = "not_started"
    advice = "The call did not run. Try it once more later, or tell the user."


class SessionExpired(NotSent):
    """The server turned the request away unread, so a new session may carry it."""


class Forbidden(NotSent):
    """The server, or a gateway before it, turned down our credentials or this kind of request."""


class NeedsLogin(NotSent):
    """The server wants an OAuth sign-in."""

    advice = "The call did not run. Tell the user: only they can sign in."


def refusal(error: Json) -> ServerError:
    """From a JSON-RPC error."""
    text = shorten(f"{error.get('message')}{_details(error.get('data'))}", ERROR_CHARACTERS)
    return ServerError(f"The server answered with error {error.get('code')}: {text}")


def _details(data: object) -> str:
    """As JSON, but for a text of several lines, such as a traceback, which keeps them."""
    if isinstance(data, str) and "\n" in data:
        return f"\n{well_formed(data)}"
    if isinstance(data, dict) and any(isinstance(value, str) and "\n" in value for value in data.values()):
        return "".join(f"\n{dumps(key)}:{_details(value)}" for key, value in data.items())
    return "" if data in (None, "") else f" {dumps(data)}"
