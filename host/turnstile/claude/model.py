"""The Model port. It can be built before the SDK has loaded."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.claude.body import Body, Encoder
from turnstile.claude.failures import ATTEMPTS, BUSY, ApiFailure
from turnstile.claude.features import Features
from turnstile.claude.pacing import Throttle, WarmUp
from turnstile.claude.refusals import Refusal
from turnstile.claude.stream import Assembly
from turnstile.config.settings import Settings
from turnstile.core.events import Emit, Noticed, ReplyReceived, RequestRetried, RequestStarted
from turnstile.core.ports import ModelInfo, ModelUnavailable, Request

if TYPE_CHECKING:
    from turnstile.claude.api import Api

FIRST_DELAY, LONGEST_DELAY = 0.5, 60.0

log = logging.getLogger(__name__)


class Claude:
    """Gets replies for all of a host's jobs, and tries again where that can help."""

    def __init__(self, api: Callable[[], Awaitable[Api]], settings: Callable[[], Settings]) -> None:
        self._api, self._settings = api, settings
        self._encoder = Encoder(settings().model.cache_ttl)
        self._throttle = Throttle()
        self._warm_up = WarmUp()
        self._known: dict[tuple[Api, str], Features] = {}
        self._looking_up = asyncio.Lock()
        self._told: set[str] = set()

    async def describe(self, name: str) -> ModelInfo:
        features = await self._features(name)
        from turnstile.claude import prices  # Only now has it been loaded in the background.

        return features.info(priced=prices.is_listed(features.model_id) or self.cost(name, {}) is not None)

    def cost(self, name: str, usage: Json) -> float | None:
        from turnstile.claude import prices

        model_id = next((known.model_id for (_, as_named), known in self._known.items() if as_named == name), name)
        own_prices = self._settings().prices
        return prices.cost(model_id, usage, own_prices.get(name) or own_prices.get(model_id))

    async def reply(self, request: Request, emit: Emit) -> ReplyReceived:
        api, features = await self._api(), await self._features(request.model)
        self._tell_what_is_lacking(api, emit)
        failures: list[str] = []
        while True:
            body, sent_with = self._encoder.body(request, features), frozenset(features.on)
            replies_before = self._throttle.replies
            try:
                return await self._attempt(api, request.model, body, emit, features)
            except ApiFailure as failure:
                log.warning("A request to %s failed. %s", request.model, failure)
                if request.container and failure.attempts == 1 and failure.mentions("container"):
                    emit(Noticed("The code execution container has expired, and its files with it."))
                    request = replace(request, container=None)
                    continue
                refusal = Refusal(
                    failure=failure,
                    request=request,
                    max_tokens=body.max_tokens,
                    features=features,
                    sent_with=sent_with,
                    emit=emit,
                )
                if mendable := refusal.mendable():
                    raise mendable from failure
                if failure.status in BUSY and self._throttle.replies > replies_before:
                    failures.clear()  # Others get through, so this one only has to wait for its turn.
                failures.append(str(failure))
                await self._wait_after(failure, failures, emit)

    async def _wait_after(self, failure: ApiFailure, failures: list[str], emit: Emit) -> None:
        """Raises if another try is not worth it."""
        status = failure.status or 0
        final = ModelUnavailable if status == 404 or status >= 500 else TurnstileError
        if failure.attempts == 1:
            raise final(str(failure)) from failure
        if len(failures) >= ATTEMPTS or failures.count(str(failure)) >= failure.attempts:
            raise final(f"{failure} It failed {len(failures)} times in a row.") from failure
        delay = failure.retry_after or FIRST_DELAY * 2 ** (len(failures) - 1) * random.uniform(0.75, 1)
        if delay > LONGEST_DELAY:
            raise final(f"{failure} It asks for a wait of {delay:,.0f} seconds. Try again then.") from failure
        if status in BUSY:
            self._throttle.slow_down(delay)
        emit(RequestRetried(str(failure).rstrip("."), len(failures) + 1, ATTEMPTS, delay))
        await asyncio.sleep(delay)

    def _tell_what_is_lacking(self, api: Api, emit: Emit) -> None:
        provider = api.provider
        for name, stand_in in provider.server_tools.items():
            if not stand_in and name not in self._told and name in self._settings().model.server_tools:
                self._told.add(name)
                emit(Noticed(f"{provider.name.title()} has no {name}, so that is left out."))

    async def _features(self, name: str) -> Features:
        api = await self._api()
        if (api, name) not in self._known:
            async with self._looking_up:  # Jobs that start together share one look-up.
                self._known[api, name] = self._known.get((api, name)) or await self._look_up(api, name)
        return self._known[api, name]

    async def _look_up(self, api: Api, name: str) -> Features:
        reported = await api.model(name)
        if window := self._settings().model.context_window:
            reported["max_input_tokens"] = window
        features = Features.of(api.provider.model_id(name), reported)
        return replace(features, server_tools=api.provider.server_tools)

    async def _attempt(self, api: Api, model: str, body: Body, emit: Emit, features: Features) -> ReplyReceived:
        assembly = Assembly(emit)
        request_id = None
        started = time.monotonic()

        def received(stop_reason: str | None) -> ReplyReceived:
            reply = self._received(assembly, model, stop_reason, seconds=time.monotonic() - started)
            return replace(reply, request_id=request_id)

        emit(RequestStarted(model))
        try:
            if body.prefix:
                await self._warm_up.wait(body.prefix, assembly.started)
            async with self._throttle.turn(), api.stream(body.content) as (request_id, events):
                await assembly.read(events)
        except BaseException:
            if assembly.started.is_set():  # It is billed, so it is accounted for.
                emit(received(None))
            assembly.started.set()
            raise
        features.has_answered = True
        return received(assembly.stop_reason)

    def _received(self, assembly: Assembly, model: str, stop_reason: str | None, *, seconds: float) -> ReplyReceived:
        from turnstile.claude import prices

        usage = assembly.usage
        if self._settings().model.cache_ttl == "1h" and not usage.get("cache_creation"):
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage.get("cache_creation_input_tokens")}
        cost = self.cost(model, usage)
        return ReplyReceived(
            model=model,
            content=assembly.content(),
            stop_reason=stop_reason,
            usage=usage,
            cost=cost,
            seconds=seconds,
            stop_details=assembly.ending.get("stop_details"),
            container=(assembly.ending.get("container") or {}).get("id"),
            cache_saving=(self.cost(model, prices.uncached(usage)) or 0.0) - (cost or 0.0),
        )
