"""An endpoint's error, in whatever shape its gateway gives it, as a failure that names the cause and the way out."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2

from turnstile.base.network import origin, proxy_for
from turnstile.base.wire import dumps, shorten
from turnstile.claude.failures import ATTEMPTS, INVALID_REQUEST, ApiFailure
from turnstile.privacy.secrets import redact

LONGEST_QUOTE = 600
# An error in the middle of a stream has only a type. Those that end in Exception are Bedrock's.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "validationException": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "throttlingException": 429,
    "overloaded_error": 529,
}
OUT_OF_MONEY = r"credit balance|usage limits|spend(ing)?.(limit|cap)|insufficient.(quota|credits)|budget.{0,10}exceeded"


def failure_from(response: httpx2.Response, body: object, *, sign_in: str) -> ApiFailure:
    """`body` is the parsed error or its text. `sign_in` is the advice for refused credentials."""
    error = _innermost(body)
    status = response.status_code if not response.is_success else _status_within(error)
    words = quoted(error) or response.reason_phrase
    code = _field(_field(error, "details"), "error_code") or _field(error, "code") or ""
    said = f"{code} {words}"
    passing = status in (408, 409, 429) or (status >= 500 and status != 501)
    advice = ""
    if status == 402 or re.search(OUT_OF_MONEY, said, re.IGNORECASE):
        # Nothing in the request is at fault, whatever the status says.
        status = 402
        passing = False
        finding = "The account has reached its spend limit or has no credit left"
    elif status < 500 and re.search(r"workspace.id", said, re.IGNORECASE):
        status = 403
        passing = False
        finding = "The key needs the right workspace"
        advice = "Set model.workspace_id or ANTHROPIC_WORKSPACE_ID."
    elif status == 401:
        finding, advice = f"The key was not accepted by {_place(response)}", sign_in
    elif status == 404:
        finding = f"{_place(response)} answered {response.request.url.path} with 404"
        advice = "Check the model's name (--model) and the address (model.base_url)."
    elif status in INVALID_REQUEST:
        finding = "The API refused the request"
    else:
        state = {403: "forbids the request", 429: "is rate limiting", 529: "is overloaded"}.get(status, "failed")
        finding = f"{_place(response)} {state} (status {status})"
        advice = sign_in if status == 403 and re.search(r"token|credential", said, re.IGNORECASE) else ""
    passing = {"true": True, "false": False}.get(response.headers.get("x-should-retry", "").lower(), passing)
    return ApiFailure(
        f"{finding}: {words.rstrip('.')}. {advice}".rstrip(),
        attempts=ATTEMPTS if passing else 1,
        status=status,
        said=said,
        retry_after=_retry_after(response.headers),
    )


def quoted(answer: object) -> str:
    """What an endpoint said, on one line and without secrets."""
    message = _field(answer, "message") or _field(answer, "detail") or answer or ""
    text = message if isinstance(message, str) else dumps(message)
    if upstream := _field(_field(answer, "metadata"), "raw"):  # A router's own message says only that it failed.
        text += f": {upstream}"
    text = text[: 100 * LONGEST_QUOTE]
    if text.lstrip().startswith("<"):
        text = re.sub(r"(?is)<(script|style)\b.*?(</\1>|$)|<[^<>]*>", " ", text)
    return shorten(redact(" ".join(text.split())), LONGEST_QUOTE)


def _field(value: object, name: str) -> object:
    return value.get(name) if isinstance(value, dict) else None


def _innermost(body: object) -> object:
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list) and len(body) == 1:  # As Vertex wraps it.
        body = body[0]
    error = _field(body, "error")
    # Beside a message, a plain `error` is only the status in words.
    return error if isinstance(error, dict) or (error and not _field(body, "message")) else body


def _status_within(error: object) -> int:
    code = _field(error, "code")
    return STATUS_OF_TYPE.get(str(_field(error, "type")), code if isinstance(code, int) and 400 <= code < 600 else 500)


def _place(response: httpx2.Response) -> str:
    url = response.request.url
    # Inside a tunnel it is always the endpoint that answers. Otherwise it may be the proxy.
    proxy = proxy_for(url) if url.scheme == "http" else None
    return f"{origin(url)} or {proxy}" if proxy else origin(url)


def _retry_after(headers: httpx2.Headers) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
