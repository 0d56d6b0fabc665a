"""The Model port. It can be built before the SDK has loaded."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.claude.body import Encoder
from turnstile.claude.failures import Rejected, Transient
from turnstile.claude.features import Features
from turnstile.claude.stream import Assembly
from turnstile.config.settings import Settings
from turnstile.core.events import Emit, Noticed, ReplyReceived, RequestRetried, RequestStarted
from turnstile.core.ports import ModelInfo, Request, RequestRefused

if TYPE_CHECKING:
    from turnstile.claude.api import Api

ATTEMPTS = 6
FIRST_DELAY, LONGEST_DELAY = 0.5, 60.0


class Claude:
    def __init__(self, api: Callable[[], Awaitable["Api"]], settings: Callable[[], Settings]) -> None:
        self._api, self._settings = api, settings
        self._encoder = Encoder(settings().model.cache_ttl)
        self._known: dict[tuple[Api, str], Features] = {}

    async def describe(self, name: str) -> ModelInfo:
        return (await self._features(name)).info()

    def cost(self, name: str, usage: Json) -> float | None:
        from turnstile.claude import prices

        return prices.cost(name, usage, self._settings().prices)

    async def reply(self, request: Request, emit: Emit) -> ReplyReceived:
        features, attempt = await self._features(request.model), 1
        while True:
            try:
                return await self._attempt(request, features, emit)
            except Rejected as rejected:
                raise _refusal(rejected, request, features, emit) from rejected
            except Transient as error:
                delay = error.retry_after or FIRST_DELAY * 2 ** (attempt - 1) * random.uniform(0.75, 1)
                if delay > LONGEST_DELAY:
                    raise TurnstileError(
                        f"{error} and asks for a wait of {delay:,.0f} seconds. Try again then."
                    ) from error
                if attempt == ATTEMPTS:
                    raise TurnstileError(f"{error}, {ATTEMPTS} times in a row. Try again later.") from error
                attempt += 1
                emit(RequestRetried(str(error), attempt, ATTEMPTS, delay))
                await asyncio.sleep(delay)

    async def _features(self, name: str) -> Features:
        api = await self._api()
        if (api, name) not in self._known:
            from turnstile.claude import prices

            settings, reported = self._settings(), await api.model(name)
            if settings.model.context_window:
                reported["max_input_tokens"] = settings.model.context_window
            features = Features.of(name, reported)
            if prices.cost(name, {}, settings.prices) is not None:
                features.on.add("price")
            self._known.setdefault((api, name), features)
        return self._known[api, name]

    async def _attempt(self, request: Request, features: Features, emit: Emit) -> ReplyReceived:
        api, assembly, started, request_id = await self._api(), Assembly(emit), time.monotonic(), None
        emit(RequestStarted(request.model))
        try:
            async with api.stream(self._encoder.body(request, features), request.model) as (request_id, events):
                try:
                    await assembly.read(events)
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    raise Transient("The reply was garbled") from error
            if not assembly.complete:
                raise Transient("The reply broke off")
        except BaseException:
            if assembly.started:  # It is billed, so it is accounted for.
                assembly.ending = {}
                emit(self._received(assembly, request.model, request_id, started))
            raise
        return self._received(assembly, request.model, request_id, started)

    def _received(self, assembly: Assembly, model: str, request_id: str | None, started: float) -> ReplyReceived:
        from turnstile.claude import prices

        usage, settings = assembly.usage, self._settings()
        if settings.model.cache_ttl == "1h" and not usage.get("cache_creation"):
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage.get("cache_creation_input_tokens")}
        cost = prices.cost(model, usage, settings.prices)
        return ReplyReceived(
            model=model,
            content=assembly.content(),
            stop_reason=assembly.ending.get("stop_reason"),
            usage=usage,
            cost=cost,
            seconds=time.monotonic() - started,
            request_id=request_id,
            stop_details=assembly.ending.get("stop_details"),
            container=(assembly.ending.get("container") or {}).get("id"),
            cache_saving=(prices.cost(model, prices.uncached(usage), settings.prices) or 0.0) - (cost or 0.0),
        )


def _refusal(rejected: Rejected, request: Request, features: Features, emit: Emit) -> RequestRefused:
    message = f"The API refused the request: {rejected}"
    place = rejected.mentions(r"\btools[.\[](\d+)")
    tool = request.tools[int(place[1])] if place and int(place[1]) < len(request.tools) else {}
    if tool.get("type", "").startswith("tool_search"):
        rejected.code = "tool_search"
    if (tool or rejected.fault == "other") and (feature := features.give_up(rejected, request.max_tokens)):
        emit(Noticed(f"The endpoint does not take {feature} for {request.model}, so that is left out.", "info"))
        return RequestRefused("feature", message)
    if tool:
        return RequestRefused("tool", message, tool["name"])
    features.learn_window(rejected)
    return RequestRefused(rejected.fault, message)
