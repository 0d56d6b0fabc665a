"""Builds a reply from its stream. Fragments are joined and parsed once: the SDK's helper reparses on each delta."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator

from turnstile.base.wire import INVALID_JSON, Json, parse_object, shorten, well_formed
from turnstile.core.events import CallAnnounced, Emit, TextStreamed

FRAGMENTS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
# Gateways add fields of their own, which the API would refuse to take back.
FIELDS = {
    "text": ("type", "text", "citations"),
    "thinking": ("type", "thinking", "signature"),
    "tool_use": ("type", "id", "name", "input", "caller", "toolset_name"),
}
CAUGHT_UP_SECONDS, FRAME_SECONDS = 0.001, 1 / 30


class Assembly:
    def __init__(self, emit: Emit) -> None:
        self.started = self.complete = False
        self.usage: Json = {}
        self.ending: Json = {}
        self._emit = emit
        self._blocks: dict[int, Json] = {}
        self._fragments: dict[tuple[int, str], list[str]] = defaultdict(list)

    async def read(self, events: AsyncIterator[Json]) -> None:
        idle = _idle_seconds()
        async for event in events:
            caught_up = _idle_seconds() - idle > CAUGHT_UP_SECONDS
            self._feed(event)
            # A read costs far more than a delta, so text may gather for a frame. The input of a call never waits.
            if caught_up and event.get("delta", {}).get("type") in ("text_delta", "thinking_delta"):
                await asyncio.sleep(FRAME_SECONDS)
            idle = _idle_seconds()

    def _feed(self, event: Json) -> None:
        match event:
            case {"type": "content_block_delta", "index": index, "delta": delta} if index in self._blocks:
                self._extend(index, delta)
            case {"type": "content_block_start", "index": index, "content_block": {"type": _} as block}:
                self._blocks[index] = block
                if block["type"] in ("tool_use", "server_tool_use"):
                    self._emit(CallAnnounced())
            case {"type": "message_start", "message": message}:
                self.started, self.usage = True, message.get("usage") or {}
            case {"type": "message_delta", "delta": delta}:
                self.ending |= delta
                self.usage |= {key: value for key, value in (event.get("usage") or {}).items() if value is not None}
            case {"type": "message_stop"}:
                self.complete = bool(self.ending.get("stop_reason"))

    def content(self) -> list[Json]:
        for (index, key), fragments in self._fragments.items():
            block, joined = self._blocks[index], well_formed("".join(fragments))
            if key != "partial_json":
                block[key] = (block.get(key) or "") + joined
            elif joined.strip():
                block["input"] = _parsed(joined)
        self._fragments.clear()
        return [
            {key: block[key] for key in FIELDS.get(block["type"], block) if block.get(key) is not None}
            for block in self._blocks.values()
        ]

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if key := FRAGMENTS.get(delta["type"]):
            self._fragments[index, key].append(delta[key])
            if key != "partial_json":
                self._emit(TextStreamed(well_formed(delta[key]), index, thinking=key == "thinking"))
        elif delta["type"] == "signature_delta":
            block["signature"] = delta["signature"]
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or ()), delta["citation"]]


def _idle_seconds() -> float:
    return time.monotonic() - time.thread_time()


def _parsed(text: str) -> Json:
    try:
        return parse_object(text)
    except ValueError:
        return {INVALID_JSON: shorten(text, 2000)}
