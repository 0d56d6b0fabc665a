"""Builds a reply from its stream. Fragments are joined and parsed once: the SDK's helper reparses on each delta.

Gateways bend the protocol. What they clearly mean is taken, and anything else fails at once: nothing is dropped.
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from turnstile.base.wire import INVALID_JSON, Json, dumps, parse_object, shorten, well_formed
from turnstile.claude.failures import ApiFailure, ProtocolBroken
from turnstile.core.events import CallAnnounced, Emit, TextStreamed

CALLS = ("tool_use", "server_tool_use")
PROSE = {"text_delta": "text", "thinking_delta": "thinking"}
"""For each such delta: the type of its block, which is also the name of its field."""
# Gateways add fields of their own, which the API would refuse to take back.
FIELDS = {
    "text": ("type", "text", "citations"),
    "thinking": ("type", "thinking", "signature"),
    "tool_use": ("type", "id", "name", "input", "caller", "toolset_name"),
}
CAUGHT_UP_SECONDS, FRAME_SECONDS = 0.001, 1 / 15
# How long a stream may stay open after its stop reason, and after `message_stop`. If it ends by itself, its
# connection serves the next request too.
STOP_SECONDS, CLOSE_SECONDS = 2.0, 0.1
ATTEMPTS_AFTER_AN_EARLY_END = 2
"""Each is billed, and an endpoint that ends a reply early twice will go on doing so."""


@dataclass
class Block:
    """A content block that is being streamed."""

    fields: Json
    place: int
    fragments: list[str] = field(default_factory=list)
    stopped: bool = False

    @property
    def kind(self) -> str:
        return str(self.fields["type"])

    def whole(self) -> Json:
        fields, joined = dict(self.fields), well_formed("".join(self.fragments))
        if self.kind in PROSE.values():
            fields[self.kind] = well_formed(str(fields.get(self.kind) or "")) + joined
        elif self.kind in CALLS:
            given = fields.get("input") or {}
            fields["input"] = _parsed(joined.strip() or (given if isinstance(given, str) else dumps(given)))
            fields["id"] = str(fields.get("id") or f"toolu_{uuid.uuid4().hex[:24]}")
        return {key: fields[key] for key in FIELDS.get(self.kind, fields) if fields.get(key) is not None}


class Assembly:
    """One reply, as far as it has come."""

    def __init__(self, emit: Emit) -> None:
        self.started = asyncio.Event()
        self.usage: Json = {}
        self.ending: Json = {}
        self._emit = emit
        self._blocks: list[Block] = []
        self._at_index: dict[object, Block] = {}
        self._whole = False
        """A stop reason has come, and no content since."""
        self._stopped = False

    async def read(self, events: AsyncIterator[Json]) -> None:
        """Returns only if the reply is whole."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as patience:
                    await self._read(events, patience)
        except ApiFailure as failure:
            if not (self._stopped or (self._whole and failure.status is None)):
                raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ProtocolBroken(f"an event is malformed ({type(error).__name__}: {error})") from error
        if self._stopped and not self.ending.get("stop_reason"):
            raise ProtocolBroken("its reply has no stop reason, so it may be cut off")
        if not self.started.is_set():
            raise ProtocolBroken("its reply holds no events")
        if not (self._whole or self._stopped):
            raise ApiFailure("The reply broke off before its end.", attempts=ATTEMPTS_AFTER_AN_EARLY_END)

    def content(self) -> list[Json]:
        return [block.whole() for block in self._blocks]

    @property
    def stop_reason(self) -> str:
        reason = str(self.ending["stop_reason"])
        calls = any(block.kind == "tool_use" for block in self._blocks)
        return "tool_use" if calls and reason in ("end_turn", "stop_sequence") else reason

    async def _read(self, events: AsyncIterator[Json], patience: asyncio.Timeout) -> None:
        idle, now = _idle_seconds(), asyncio.get_running_loop().time
        async for event in events:
            if self._stopped:
                continue
            caught_up = _idle_seconds() - idle > CAUGHT_UP_SECONDS
            was_whole = self._whole
            self._feed(event)
            if self._stopped:
                patience.reschedule(now() + CLOSE_SECONDS)
            elif self._whole != was_whole:
                patience.reschedule(now() + STOP_SECONDS if self._whole else None)
            # A read costs far more than a delta, so text may gather for a frame. The input of a call never waits.
            if caught_up and (event.get("delta") or {}).get("type") in PROSE:
                await asyncio.sleep(FRAME_SECONDS)
            idle = _idle_seconds()

    def _feed(self, event: Json) -> None:
        match event["type"]:
            case "content_block_delta":
                self._extend(event.get("index"), event["delta"])
            case "content_block_start":
                self._start(event.get("index"), event["content_block"])
            case "content_block_stop" if block := self._at_index.get(event.get("index")):
                block.stopped = True
            case "message_start":
                self._start_message(event["message"])
            case "message_delta":
                self._count(event.get("usage"))
                self.ending |= {key: value for key, value in (event.get("delta") or {}).items() if value}
                self._whole = "stop_reason" in self.ending
            case "message_stop":
                self._stopped = True
            case _:
                return
        self.started.set()

    def _start_message(self, message: Json) -> None:
        if self._blocks:
            raise ProtocolBroken("a second message starts inside the first")
        self._count(message.get("usage"))
        self.ending = {"container": message.get("container")}
        for index, block in enumerate(message.get("content") or ()):
            self._start(index, block).stopped = True

    def _count(self, usage: Json | None) -> None:
        for key, value in (usage or {}).items():
            if value is not None:
                counted = int(value) if key.endswith("_tokens") else value
                # Some gateways repeat at the end, as zero, what they counted at the start.
                self.usage[key] = counted or self.usage.get(key, counted)

    def _start(self, index: object, fields: Json) -> Block:
        """A block that takes over an index is a further block."""
        earlier = self._at_index.get(index)
        if earlier and earlier.kind in CALLS and not earlier.stopped:
            if fields.get("id") and fields == earlier.fields and not earlier.fragments:
                return earlier
            if not (earlier.fragments or earlier.fields.get("input")):
                raise ProtocolBroken(f"two blocks are open under index {index}, so it is unclear whose input follows")
        block = Block(fields, place=len(self._blocks))
        if block.kind in CALLS:
            if not isinstance(fields.get("name"), str):
                raise ProtocolBroken("a call has no name")
            self._emit(CallAnnounced())
        self._blocks.append(block)
        self._at_index[index] = block
        self._whole = False
        return block

    def _extend(self, index: object, delta: Json) -> None:
        block = self._at_index.get(index)
        self._whole = False
        if kind := PROSE.get(delta["type"]):
            if not block or block.kind != kind:
                block = self._start(index, {"type": kind})
            text = well_formed(delta[kind] or "")
            block.fragments.append(delta[kind] or "")  # A surrogate pair may span two deltas.
            self._emit(TextStreamed(text, block.place, thinking=kind == "thinking"))
        elif delta["type"] == "input_json_delta" and delta["partial_json"]:
            if not block or block.kind in PROSE.values() or not isinstance(delta["partial_json"], str):
                raise ProtocolBroken("it sent input that belongs to no call")
            block.fragments.append(delta["partial_json"])
        elif block and delta["type"] == "signature_delta":
            block.fields["signature"] = delta["signature"]
        elif block and delta["type"] == "citations_delta":
            block.fields["citations"] = [*(block.fields.get("citations") or ()), delta["citation"]]


def _idle_seconds() -> float:
    return time.monotonic() - time.thread_time()


def _parsed(text: str) -> Json:
    try:
        return parse_object(text)
    except ValueError:
        return {INVALID_JSON: shorten(text, 2000)}
