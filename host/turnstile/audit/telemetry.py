"""Sends the trace out as OpenTelemetry spans, if the standard variables ask for that. Otherwise it loads nothing."""

import asyncio
import logging
import os
import queue
from contextlib import suppress
from importlib.util import find_spec

from turnstile.base import background
from turnstile.config.settings import Privacy
from turnstile.core.events import Event

FLUSH_SECONDS = 3.0
SDK = ("opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.http")


class Telemetry:
    """Hands saved events to a thread that turns them into spans."""

    def __init__(self, privacy: Privacy) -> None:
        self._privacy = privacy
        self._events: queue.SimpleQueue[tuple[str, Event] | None] = queue.SimpleQueue()
        self._sender: asyncio.Task[None] | None = None
        self.obstacle = _obstacle() if _asked_for() else None
        """Why no spans are sent, though they were asked for."""
        self._on = _asked_for() and not self.obstacle

    def observe(self, conversation_id: str, event: Event) -> None:
        if self._on and event.saved:
            self._events.put((conversation_id, event))
            self._sender = self._sender or asyncio.create_task(self._send())

    async def close(self) -> None:
        """A collector that is slow or down holds up the exit for a few seconds at most."""
        self._on = False
        if self._sender:
            self._events.put(None)
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(self._sender), FLUSH_SECONDS)

    async def _send(self) -> None:
        try:
            await background.load("turnstile.audit.spans")
            from turnstile.audit.spans import send

            await background.in_thread(lambda: send(iter(self._events.get, None), self._privacy))
        except Exception:
            self._on = False
            logging.getLogger(__name__).exception("No more spans are sent")


def _setting(*names: str) -> str:
    return next(filter(None, (os.environ.get(f"OTEL_{name}", "").strip().lower() for name in names)), "")


def _asked_for() -> bool:
    if _setting("SDK_DISABLED") == "true":
        return False
    if exporters := _setting("TRACES_EXPORTER"):
        return "otlp" in map(str.strip, exporters.split(","))
    return bool(_setting("EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_ENDPOINT"))


def _obstacle() -> str | None:
    protocol = _setting("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL")
    if protocol not in ("", "http/protobuf"):
        return (
            f"No spans are sent: Turnstile speaks OTLP as http/protobuf, and the OTEL_* variables ask for {protocol!r}."
        )
    with suppress(ImportError):
        if all(find_spec(module) for module in SDK):
            return None
    return "No spans are sent, though the OTEL_* variables ask for them. Install Turnstile with its otel extra."
