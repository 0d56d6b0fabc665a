"""A few words on what a run is doing right now."""

import time

from turnstile.base.wire import shorten
from turnstile.core.events import (
    CallAnnounced,
    CallFinished,
    CallProposed,
    CallStarted,
    Event,
    RequestRetried,
    RequestStarted,
    TaskStarted,
    TextStreamed,
)
from turnstile.core.ports import Servers


class Progress:
    """Follows a run's events, and when called says what it is doing."""

    def __init__(self, servers: Servers, task: str = "") -> None:
        self._servers = servers
        self._task = task
        self._request = ""
        self._retry: RequestRetried | None = None
        self._names: dict[str, str] = {}
        self._running: dict[str, str] = {}

    def hear(self, event: Event) -> None:
        match event:
            case RequestStarted():
                self._request = "Waiting for the model"
            case TextStreamed():
                self._request = "Thinking" if event.thinking else "Writing"
                self._retry = None
            case CallAnnounced():
                self._request = "Preparing a call"
                self._retry = None
            case RequestRetried():
                self._retry = event
            case CallProposed():
                self._names[event.call_id] = f"{event.server}.{event.tool}"
            case CallStarted() | TaskStarted():
                self._running[event.call_id] = self._names.get(event.call_id, "a call")
            case CallFinished():
                self._names.pop(event.call_id, None)
                self._running.pop(event.call_id, None)

    def __call__(self) -> str:
        if (retry := self._retry) and (left := retry.at + retry.delay - time.time()) > 0:
            return f"Retrying in {left:.0f} s (try {retry.attempt} of {retry.attempts})"
        if names := list(self._running.values()):
            return f"Running {names[0]}" if len(names) == 1 else f"Running {len(names)} calls"
        if not self._request and (slow := [info.name for info in self._servers.infos() if info.state == "starting"]):
            return f"Waiting for {shorten(', '.join(slow), 36)} to start"
        return self._task or self._request or "Starting"
