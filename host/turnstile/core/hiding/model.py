"""The one place where personal data is swapped: out of every request, and back into every reply."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from turnstile.base.wire import MEDIA, Json, dumps, text_block
from turnstile.core.events import Emit, Event, Noticed, ReplyReceived, TextStreamed
from turnstile.core.hiding.values import HiddenValues
from turnstile.core.ports import Model, ModelInfo, Request
from turnstile.core.tools.tool import RUN_PROGRAM_NAME
from turnstile.privacy.placeholders import PLACEHOLDER, split_unfinished
from turnstile.privacy.texts import map_texts
from turnstile.schema.parts import Parts

GUIDANCE = (
    "Personal data is hidden from you behind placeholders such as [NAME_1] or [EMAIL_2]; [NAME_1_2] is [NAME_1] "
    "spelled another way. Copy them exactly, brackets included, into answers, tool input and the strings of programs: "
    "the user, tools and programs get the real values. Never make one up or try to uncover one."
)
WITHHELD = "[An attached {} was withheld, since personal data in it cannot be hidden.]"
WITHHELD_NOTICE = (
    "Claude gets a note in place of images and PDFs, since personal data in them cannot be hidden. "
    "privacy.send_media = true lets them through."
)
PAYLOADS = {"text": "text", "thinking": "thinking", "tool_use": "input"}
"""The field that is swapped in each kind of block. Other blocks come from the API, which never had a real value."""
SPARE_MESSAGES = 500
"""How many hidden messages are kept beyond those of the request: subagents have their own."""
NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?", re.ASCII)


class HidingModel:
    """A model that sees placeholders, while the rest of Turnstile works with the real values.

    Each part of the history is always sent as it was the first time, and each reply as Claude wrote it. So a value
    that is learned later leaves the cache and the thinking signatures intact.
    """

    def __init__(self, model: Model, values: HiddenValues, notify: Emit) -> None:
        self.cost = model.cost
        self._model = model
        self.values = values
        self._notify = notify
        self._messages: dict[int, tuple[Json, Json]] = {}
        """By identity, each message with its hidden form. The adapter keeps the encoding of one that it knows."""
        self._withheld_media = False

    async def describe(self, name: str) -> ModelInfo:
        # Under `strict`, a pattern or a format would keep Claude from writing a placeholder.
        return replace(await self._model.describe(name), strict=False)

    async def reply(self, request: Request, emit: Emit) -> ReplyReceived:
        await self.values.catch_up()
        withheld_before = self._withheld_media
        hidden = replace(request, system=self.system(request.system), messages=self.messages(request.messages))
        if self._withheld_media and not withheld_before:
            self._notify(Noticed(WITHHELD_NOTICE))
        await self.values.save_and_flush()
        stream = _RestoredStream(self.values.placeholders.restore, emit)

        def on_event(event: Event) -> None:
            stream.emit(self._restored(event, request) if isinstance(event, ReplyReceived) else event)

        reply = await self._model.reply(hidden, on_event)
        stream.flush()
        return self._restored(reply, request)

    def system(self, parts: list[str]) -> list[str]:
        """As Claude gets them."""
        return [*(self._hidden(part, "system", learn=True) for part in parts), GUIDANCE]

    def messages(self, messages: list[Json]) -> list[Json]:
        """As Claude gets them."""
        if len(self._messages) > len(messages) + SPARE_MESSAGES:
            self._messages.clear()
        for index, message in enumerate(messages):
            if id(message) not in self._messages:
                is_reply = message["role"] == "assistant"
                content = self._from_claude(message) if is_reply else self._to_claude(message, index)
                self._messages[id(message)] = message, {**message, "content": list(content)}
        return [self._messages[id(message)][1] for message in messages]

    def _to_claude(self, message: Json, index: int) -> Iterator[Json]:
        for block in message["content"]:
            if block["type"] == "tool_result":
                call_id = block["tool_use_id"]
                yield {**block, "content": [self._part(part, call_id, call_id) for part in block["content"]]}
            else:
                yield self._part(block, f"message {index}", "")

    def _part(self, block: Json, place: str, call_id: str) -> Json:
        if block["type"] == "text":
            return {**block, "text": self._hidden(block["text"], place, call_id=call_id, learn=True)}
        if block["type"] in MEDIA and not self.values.options.send_media and self.values.covers(call_id):
            self._withheld_media = True
            return text_block(WITHHELD.format(block["type"]))
        return block

    def _from_claude(self, message: Json) -> Iterator[Json]:
        for block in message["content"]:
            if not (field := PAYLOADS.get(block["type"])):
                yield block
            # Thinking from before the hiding began is signed, so it can only be left out.
            elif field != "thinking" or _digest(block[field], _place(block)) in self.values.sent:
                yield {**block, field: self._hidden(block[field], _place(block))}

    def _hidden(self, real: Any, place: str, *, call_id: str = "", learn: bool = False) -> Any:
        values, digest = self.values, _digest(real, place)
        if digest not in values.sent:
            if learn:
                values.learn_from(real, call_id)
            hidden = map_texts(real, lambda text: values.hide(text, call_id))
            values.note_sent(digest, None if hidden == real else hidden)
        return values.sent[digest] or real

    def _restored(self, reply: ReplyReceived, request: Request) -> ReplyReceived:
        content = []
        for block in reply.content:
            if field := PAYLOADS.get(block["type"]):
                written = block[field]
                real = self._real_input(block, request) if field == "input" else self._real_text(written)
                self.values.note_sent(_digest(real, _place(block)), None if real == written else written)
                block = {**block, field: real}
            content.append(block)
        self.values.save()
        return replace(reply, content=content)

    def _real_text(self, text: str) -> str:
        return self.values.placeholders.restore_whole(text)

    def _real_input(self, use: Json, request: Request) -> Any:
        if use["name"] == RUN_PROGRAM_NAME and isinstance(code := use["input"].get("code"), str):
            return map_texts(use["input"], self._real_text) | {"code": self.values.placeholders.restore_code(code)}
        schema = next((tool.get("input_schema") for tool in request.tools if tool["name"] == use["name"]), None)
        parts = Parts(schema or {})
        return self._real_value(use["input"], parts, parts.root)

    def _real_value(self, written: Any, parts: Parts, schemas: list[Json]) -> Any:
        """Claude can write a placeholder only as text, also where the tool wants the number that it stands for."""
        if isinstance(written, dict):
            return {
                self._real_text(key): self._real_value(item, parts, parts.of_property(schemas, key))
                for key, item in written.items()
            }
        if isinstance(written, list):
            of_items = parts.of_items(schemas)
            return [self._real_value(item, parts, of_items) for item in written]
        if not isinstance(written, str):
            return written
        real = self._real_text(written)
        types = dumps([schema.get("type") for schema in schemas])
        wants_number = "string" not in types and ("integer" in types or "number" in types)
        return json.loads(real) if wants_number and PLACEHOLDER.fullmatch(written) and NUMBER.fullmatch(real) else real


class _RestoredStream:
    """Restores streamed text, holding back what may be the start of a placeholder."""

    def __init__(self, restore: Callable[[str], str], emit: Emit) -> None:
        self._restore = restore
        self._emit = emit
        self._held: TextStreamed | None = None

    def emit(self, event: Event) -> None:
        if not isinstance(event, TextStreamed) or (self._held and self._held.index != event.index):
            self.flush()
        if isinstance(event, TextStreamed):
            ready, rest = split_unfinished((self._held.text if self._held else "") + event.text)
            self._held = replace(event, text=rest) if rest else None
            if ready:
                self._emit(replace(event, text=self._restore(ready)))
        else:
            self._emit(event)

    def flush(self) -> None:
        if self._held:
            self._emit(self._held)
            self._held = None


def _place(block: Json) -> str:
    return str(block.get("signature", block["type"]))


def _digest(real: object, place: str) -> str:
    return hashlib.sha256(dumps([place, real]).encode()).hexdigest()[:24]
