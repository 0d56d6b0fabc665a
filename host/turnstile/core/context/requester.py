"""Gets one reply: brings the tools and the history into shape first, and mends what the API refuses."""

from collections.abc import Callable
from dataclasses import replace

from turnstile.base.wire import Json
from turnstile.core.context import compaction
from turnstile.core.context.rewriting import THINKING
from turnstile.core.conversation import Conversation
from turnstile.core.events import (
    Emit,
    HistoryRepaired,
    Noticed,
    PromptWithdrawn,
    Repair,
    ReplyReceived,
    ToolRefused,
)
from turnstile.core.options import Options
from turnstile.core.ports import Fault, Model, ModelInfo, Request, RequestRefused
from turnstile.core.tools.catalog import Catalog
from turnstile.core.tools.prefix import PrefixBuilder
from turnstile.core.tools.tool import Tool

KEPT_REPLIES = ("end_turn", "stop_sequence", "tool_use", "pause_turn")
MOST_MEDIA, MOST_MEDIA_BYTES = 90, 24_000_000
REMEDIES: dict[Fault, tuple[Repair | None, ...]] = {
    # None stands for compaction.
    "too_long": (None, "new_results", "all_media"),
    "too_big": ("old_media", "all_media", None),
    "media": ("new_media", "all_media"),
    "thinking": ("thinking",),
}
REPAIR_NOTICES: dict[Repair, str] = {
    "thinking": "Earlier thinking was left out, since the API no longer takes it.",
    "old_media": "The oldest images and documents were left out, to keep the request within the API's limits.",
    "new_media": "The API could not take the newest images or documents, so Claude gets a note in their place.",
    "all_media": "The API could not take the images or documents, so Claude gets notes in their place.",
    "new_results": "The newest results did not fit, so Claude has to page through them.",
}


class Requester:
    def __init__(
        self,
        conversation: Conversation,
        model: Model,
        catalog: Catalog,
        emit: Emit,
        offered: Callable[[Tool], bool] = lambda _: True,
    ) -> None:
        self._conversation, self._model, self._catalog, self._emit = conversation, model, catalog, emit
        self._prefix_builder = PrefixBuilder(conversation, offered)
        self._offered_for: tuple[object, ...] = ()
        self._limit = 0

    async def ask(self, options: Options) -> ReplyReceived:
        conversation, tried = self._conversation, set[Repair | None]()
        while True:
            self._offer(await self._model.describe(options.model.name), options)
            if len(conversation.media_sizes) > MOST_MEDIA or sum(conversation.media_sizes) > MOST_MEDIA_BYTES:
                self._repair("old_media")
            if conversation.context_tokens() > self._limit and None not in tried and await self.compact(options):
                tried.add(None)
            try:
                reply = await self._model.reply(self._request(options), self._emit)
            except RequestRefused as refusal:
                if not await self._mend(refusal, tried, options):
                    self._emit(PromptWithdrawn())
                    raise
            else:
                if reply.stop_reason in KEPT_REPLIES:
                    reply = replace(reply, use="kept", content=_sendable(reply.content, conversation.call_ids))
                self._emit(reply)
                return reply

    async def compact(self, options: Options, focus: str | None = None, *, fits: bool = True) -> bool:
        conversation, info = self._conversation, await self._model.describe(options.model.name)
        self._offer(info, options)
        limit = self._limit if fits else min(self._limit, conversation.context_tokens())
        request = self._request(options)
        if not await compaction.compact(conversation, self._model, request, limit, self._emit, focus=focus, fits=fits):
            return False
        # Notes on changed tools went with the old messages, so the prefix has to say it all.
        prefix = self._prefix_builder.prefix(self._catalog.snapshot(), info, options)
        if (prefix.tools, prefix.routes) != (conversation.tools, conversation.routes):
            self._emit(prefix)
        return True

    def _offer(self, info: ModelInfo, options: Options) -> None:
        snapshot = self._catalog.snapshot()
        inputs = (snapshot, info, options, len(self._conversation.refused_tools))
        if inputs != self._offered_for:
            if change := self._prefix_builder.update(snapshot, info, options):
                self._emit(change)
            self._offered_for = inputs
            self._limit = compaction.threshold(self._conversation, options.context, info.window)

    def _request(self, options: Options) -> Request:
        conversation, last = self._conversation, self._conversation.last_reply
        return Request(
            options.model.name,
            options.model.effort,
            options.model.max_tokens,
            conversation.system,
            conversation.tools,
            conversation.request_messages(),
            container=last.container if last and conversation.server_call_pending else None,
        )

    async def _mend(self, refusal: RequestRefused, tried: set[Repair | None], options: Options) -> bool:
        conversation = self._conversation
        if refusal.fault == "feature":
            return True
        if refusal.fault == "tool" and (route := conversation.routes.get(refusal.tool_name)):
            server, tool, fingerprint = route
            self._emit(ToolRefused(server, tool, fingerprint, str(refusal)))
            self._emit(Noticed(f"Going on without {server}.{tool}. {refusal}"))
            return True
        for remedy in REMEDIES.get(refusal.fault, ()):
            if remedy not in tried:
                tried.add(remedy)
                if self._repair(remedy) if remedy else await self.compact(options, fits=False):
                    return True
        return False

    def _repair(self, repair: Repair) -> bool:
        if not self._conversation.would_change(repair):
            return False
        self._emit(HistoryRepaired(repair))
        self._emit(Noticed(REPAIR_NOTICES[repair]))
        return True


def _sendable(content: list[Json], used_ids: set[str]) -> list[Json]:
    """The reply as it came, but for what the API would refuse to take back."""
    blocks, ids = [], set[str]()
    for block in content:
        if block["type"] == "tool_use":
            # Some local models number their calls from zero in each reply.
            while block["id"] in used_ids or block["id"] in ids:
                block = {**block, "id": f"{block['id']}_{len(used_ids) + len(ids)}"}
            ids.add(block["id"])
        if block["type"] != "text" or block["text"]:
            blocks.append(block)
    # White space between blocks stays: a cited answer has its spaces and paragraph breaks there.
    while blocks and (blocks[-1]["type"] in THINKING or blocks[-1].get("text", "").isspace()):
        blocks.pop()
    return blocks
