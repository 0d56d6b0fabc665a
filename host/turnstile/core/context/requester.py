"""Gets one reply: brings the tools and the history into shape first, and mends what the API refuses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from turnstile.base.wire import Json
from turnstile.core.context.compaction import Cause, Compaction, threshold
from turnstile.core.context.large_results import input_previews, turn_room
from turnstile.core.context.rewriting import THINKING
from turnstile.core.conversation import Conversation
from turnstile.core.events import (
    Emit,
    HistoryRepaired,
    InputStored,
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
from turnstile.core.tools.tool import Tool, read_routes

Remedy = Repair | Literal["compaction", "previews"]

KEPT_REPLIES = ("end_turn", "stop_sequence", "tool_use", "pause_turn")
MOST_MEDIA, MOST_MEDIA_BYTES = 90, 24_000_000
GUESSES: tuple[Repair, ...] = ("refused_results", "all_results")
"""For a refusal that does not name its cause. Such a repair is kept only if the request then goes through."""
REMEDIES: dict[Fault, tuple[Remedy, ...]] = {
    "too_long": ("previews", "compaction", "new_results", "all_media"),
    "too_big": ("old_media", "all_media", "compaction"),
    "media": ("new_media", "all_media", *GUESSES),
    "thinking": ("thinking", *GUESSES),
    "other": GUESSES,
}
REPAIR_NOTICES: dict[Repair, str] = {
    "thinking": "Earlier thinking was left out, since the API no longer takes it.",
    "old_media": "The oldest images and documents were left out, to keep the request within the API's limits.",
    "new_media": "The API could not take the newest images or documents, so Claude gets a note in their place.",
    "all_media": "The API could not take the images or documents, so Claude gets notes in their place.",
    "new_results": "The newest results did not fit, so Claude has to page through them.",
    "refused_results": "The newest tool results drew a refusal, so Claude gets notes in their place. They stay saved.",
    "all_results": "An earlier tool result drew a refusal, so Claude gets notes in place of them all. They stay saved.",
}


@dataclass
class _Tries:
    """What has been done so far to get one reply."""

    remedies: set[Remedy] = field(default_factory=set)
    guess: Repair | None = None
    summary_refused: bool = False


class Requester:
    """Turns a conversation into requests that the API takes, and records what it changes for that."""

    def __init__(
        self,
        conversation: Conversation,
        model: Model,
        catalog: Catalog,
        emit: Emit,
        offered: Callable[[Tool], bool] = lambda _: True,
    ) -> None:
        self._conversation = conversation
        self._model = model
        self._catalog = catalog
        self._emit = emit
        self._prefix_builder = PrefixBuilder(conversation, offered)
        self._offered_for: tuple[object, ...] = ()
        self._only_summaries_refused = False

    async def ask(self, options: Options) -> ReplyReceived:
        tries = _Tries()
        while True:
            await self._prepare(options, tries)
            try:
                reply = await self._model.reply(self._request(options, tries.guess), self._emit)
            except RequestRefused as refusal:
                if await self._mend(refusal, options, tries):
                    continue
                self._emit(PromptWithdrawn())
                if refusal.fault == "too_long":
                    await self._explain_full_window(options)
                raise
            reply = self._record(reply, tries)
            if not (reply.stop_reason == "refusal" and self._suspect_old_results(tries)):
                return reply

    def withdraw_refused(self) -> None:
        """Takes out what was new in a request that the model declined, or it would decline each later one too."""
        self._repair("refused_results")
        self._emit(PromptWithdrawn())

    async def compact(self, options: Options, cause: Cause, focus: str = "") -> bool:
        conversation, info = self._conversation, await self._model.describe(options.model.name)
        self._offer(info, options)
        limit = threshold(conversation, options.context, info.window)
        compaction = Compaction(
            conversation=conversation,
            model=self._model,
            request=self._request(options),
            emit=self._emit,
            limit=min(limit, conversation.context_tokens()) if cause is Cause.OVERFLOW else limit,
            window=info.window,
            cause=cause,
            focus=focus,
            endpoint_works=cause is Cause.OVERFLOW or self._only_summaries_refused,
        )
        if not await compaction.run():
            return False
        # Notes on changed tools went with the old messages, so the prefix has to say it all.
        prefix = self._prefix_builder.prefix(self._catalog.snapshot(), info, options)
        skills_came = conversation.prefix and conversation.prefix.skills != conversation.skills
        if (prefix.tools, read_routes(prefix.routes)) != (conversation.tools, conversation.routes) or skills_came:
            self._emit(prefix)
        return True

    async def _prepare(self, options: Options, tries: _Tries) -> None:
        conversation, info = self._conversation, await self._model.describe(options.model.name)
        self._offer(info, options)
        self._preview_input(turn_room(options.context, info.window))
        if len(conversation.media_sizes) > MOST_MEDIA or sum(conversation.media_sizes) > MOST_MEDIA_BYTES:
            self._repair("old_media")
        due = conversation.context_tokens() > threshold(conversation, options.context, info.window)
        if due and "compaction" not in tries.remedies and not tries.summary_refused:
            try:
                if await self.compact(options, Cause.DUE):
                    tries.remedies.add("compaction")
            except RequestRefused:  # The request itself will show whether the API refuses everything.
                tries.summary_refused = True

    def _offer(self, info: ModelInfo, options: Options) -> None:
        snapshot = self._catalog.snapshot()
        inputs = (snapshot, info, options, len(self._conversation.refused_tools))
        if inputs != self._offered_for:
            if change := self._prefix_builder.update(snapshot, info, options):
                self._emit(change)
            self._offered_for = inputs

    def _preview_input(self, room: int) -> bool:
        conversation, changed = self._conversation, False
        prompts = conversation.unsent_prompts
        for prompt in prompts:
            if previews := input_previews(prompt, room // len(prompts), conversation.count.bytes_per_token):
                names = ", ".join(part.name for id, part in prompt.parts.items() if id in previews)
                self._emit(InputStored(previews))
                self._emit(Noticed(f"Too large to send whole, so Claude reads it in parts: {names}.", "info"))
                changed = True
        return changed

    def _request(self, options: Options, repair: Repair | None = None) -> Request:
        conversation = self._conversation
        runs_code = "code_execution" in options.model.server_tools
        return Request(
            model=options.model.name,
            effort=options.model.effort,
            max_tokens=options.model.max_tokens,
            system=conversation.system,
            tools=conversation.tools,
            messages=conversation.request_messages(repair),
            container=conversation.container if runs_code or conversation.server_call_pending else None,
        )

    def _record(self, reply: ReplyReceived, tries: _Tries) -> ReplyReceived:
        self._only_summaries_refused = tries.summary_refused
        if reply.stop_reason in KEPT_REPLIES:
            reply = replace(reply, use="kept", content=_sendable(reply.content, self._conversation.call_ids))
        if tries.guess and reply.stop_reason != "refusal":
            self._emit(HistoryRepaired(tries.guess))
            self._emit(reply)
            self._emit(Noticed(REPAIR_NOTICES[tries.guess]))
        else:
            self._emit(reply)
        return reply

    async def _explain_full_window(self, options: Options) -> None:
        fixed, window = self._conversation.prefix_tokens(), (await self._model.describe(options.model.name)).window
        if fixed > window // 2:
            cause = f"The tools, instructions and skills alone take about {fixed:,} of the model's {window:,} tokens."
            self._emit(Noticed(f"{cause} Switch some off, as with /mcp, and start a new conversation."))

    def _suspect_old_results(self, tries: _Tries) -> bool:
        """When a second prompt in a row is declined, the cause may lie further back."""
        return self._conversation.withdrawals > 0 and self._guess("all_results", tries)

    async def _mend(self, refusal: RequestRefused, options: Options, tries: _Tries) -> bool:
        if refusal.fault == "feature":
            return True
        if refusal.fault == "tool" and (route := self._conversation.routes.get(refusal.tool_name)):
            self._emit(ToolRefused(route.server, route.tool, route.fingerprint, str(refusal)))
            self._emit(Noticed(f"Going on without {route.server}.{route.tool}. {refusal}"))
            return True
        for remedy in REMEDIES.get(refusal.fault, ()):
            if remedy not in tries.remedies and await self._try(remedy, options, tries):
                tries.remedies.add(remedy)
                return True
        return False

    async def _try(self, remedy: Remedy, options: Options, tries: _Tries) -> bool:
        if remedy == "compaction":
            return await self.compact(options, Cause.OVERFLOW)
        if remedy == "previews":  # The refusal may have told the window's real size.
            info = await self._model.describe(options.model.name)
            return self._preview_input(turn_room(options.context, info.window))
        return self._guess(remedy, tries) if remedy in GUESSES else self._repair(remedy)

    def _guess(self, repair: Repair, tries: _Tries) -> bool:
        conversation = self._conversation
        if conversation.request_messages(repair) == conversation.request_messages(tries.guess):
            return False
        tries.guess = repair
        return True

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
