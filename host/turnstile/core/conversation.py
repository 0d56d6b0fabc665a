"""A conversation's state, folded from its events in the same way when they happen and when it is resumed."""

from collections import defaultdict, deque

from turnstile.base.wire import Json, of_type, prompt_tokens, text_block, text_tokens, tokens
from turnstile.core.calls import Call, CallEvent
from turnstile.core.context import rewriting
from turnstile.core.events import (
    CallFinished,
    CallProposed,
    ContextCompacted,
    Event,
    Forked,
    HistoryRepaired,
    PrefixFixed,
    PromptSent,
    PromptWithdrawn,
    Repair,
    ReplyReceived,
    RunStarted,
    ToolRefused,
    ToolsChanged,
)
from turnstile.core.spend import Spend

NOTE = "[Note from Turnstile, not from the user] "
MEDIA_KEPT, MEDIA_BYTES_KEPT = 20, 12_000_000
CALLS_REMEMBERED = 100


class Conversation:
    """The history that Claude gets, and the calls that are under way."""

    def __init__(self, parent: str | None = None) -> None:
        self.parent = parent
        """For a subagent's: the id of the call that started it."""
        self.subagents: dict[str, Conversation] = {}
        self.prefix: PrefixFixed | None = None
        self.tools: list[Json] = []
        self.routes: dict[str, list[str]] = {}
        self.gone: list[str] = []
        self.refused_tools: dict[tuple[str, str, str], str] = {}

        self.messages: list[Json] = []
        self.unsent: list[Json] = []
        """The next user message, which joins `messages` when it is answered."""
        self.calls: dict[str, Call] = {}
        """Those of the last reply."""
        self.last_run: RunStarted | None = None
        self.last_reply: ReplyReceived | None = None
        self.media_sizes: list[int] = []
        self._sent_tokens: int | None = None

        # What a compaction keeps.
        self.prompts: list[str] = []
        self.acts: deque[Call] = deque(maxlen=CALLS_REMEMBERED)
        self.denials: deque[Call] = deque(maxlen=CALLS_REMEMBERED)
        self.summary = ""

        self.call_ids: set[str] = set()
        self.spend = Spend()
        self.spend_by_model: dict[str, Spend] = defaultdict(Spend)

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.calls.values() if not call.finish]

    @property
    def waiting_calls(self) -> list[CallProposed]:
        return [proposal for call in self.open_calls for proposal in call.waiting_calls]

    @property
    def paused(self) -> bool:
        return self.last_reply is not None and self.last_reply.stop_reason == "pause_turn"

    @property
    def unfinished(self) -> bool:
        """Whether a run with no new prompt has anything to do."""
        return bool(self.open_calls or self.unsent or self.paused)

    @property
    def unsent_prompt(self) -> bool:
        return any(map(_from_person, self.unsent))

    @property
    def server_call_pending(self) -> bool:
        if not self.last_reply or self.last_reply.stop_reason not in ("pause_turn", "tool_use"):
            return False
        content = self.messages[-1]["content"]
        answered = {block.get("tool_use_id") for block in content}
        return any(use["id"] not in answered for use in of_type(content, "server_tool_use"))

    @property
    def system(self) -> list[str]:
        return [part for part in (self.prefix.system, self.prefix.server_notes) if part.strip()] if self.prefix else []

    def request_messages(self) -> list[Json]:
        outgoing = self._outgoing()
        return [*self.messages, {"role": "user", "content": outgoing}] if outgoing else list(self.messages)

    def prefix_tokens(self) -> int:
        return sum(map(text_tokens, self.system)) + tokens(t for t in self.tools if not t.get("defer_loading"))

    def context_tokens(self) -> int:
        """The size of the next request: as the API last counted it, and an estimate for the rest."""
        if self._sent_tokens is None:
            self._sent_tokens = self.prefix_tokens() + sum(tokens(message["content"]) for message in self.messages)
        return self._sent_tokens + tokens(self.unsent)

    def apply(self, event: Event) -> None:
        if isinstance(event, ReplyReceived):
            self.spend.add(event)
            self.spend_by_model[event.model].add(event)
            self.call_ids.update(use["id"] for use in of_type(event.content, "tool_use") if event.use == "kept")
        if event.parent != self.parent:
            self._apply_nested(event)
            return
        match event:
            case _ if isinstance(event, CallEvent):
                if call := self.calls.get(event.call_id):
                    self._advance(call, event)
            case Forked():
                self.spend = Spend()
                self.spend_by_model.clear()
            case ReplyReceived(use="kept"):
                self._append(event)
            case RunStarted():
                self.last_run = event
            case PromptSent():
                self.prompts.append(event.text)
                self._add_unsent([*event.attachments, *([text_block(event.text)] if event.text.strip() else [])])
            case PromptWithdrawn():
                kept = [block for block in self.unsent if not _from_person(block)]
                while self.prompts and (block := text_block(self.prompts[-1])) in self.unsent:
                    self.unsent.remove(block)
                    self.prompts.pop()
                self.unsent = kept
            case PrefixFixed():
                self.prefix, self.tools, self.routes, self.gone = event, event.tools, event.routes, []
                self._start_afresh(self.messages)
            case ToolsChanged():
                self.tools, self.routes, self.gone = [*self.tools, *event.added], self.routes | event.routes, event.gone
                self._add_unsent([text_block(NOTE + event.note)])
            case ToolRefused():
                self.refused_tools[event.server, event.tool, event.fingerprint] = event.reason
            case ContextCompacted():
                self._compact(event)
            case HistoryRepaired():
                self._repair(event.repair)

    def _outgoing(self) -> list[Json]:
        """While a server-side call is pending, the API takes results only."""
        return of_type(self.unsent, "tool_result") if self.server_call_pending else self.unsent

    def _add_unsent(self, blocks: list[Json], *, first: bool = False) -> None:
        self.unsent = [*blocks, *self.unsent] if first else [*self.unsent, *blocks]
        self.media_sizes += map(rewriting.media_bytes, rewriting.media(blocks))

    def _append(self, reply: ReplyReceived) -> None:
        outgoing = self._outgoing()
        self.unsent = self.unsent[len(outgoing) :]
        for role, content in (("user", outgoing), ("assistant", reply.content)):
            if content:
                self.messages.append({"role": role, "content": content})
        self.calls = {use["id"]: Call(use, self.parent) for use in of_type(reply.content, "tool_use")}
        self.last_reply = reply
        # With server-side tools, usage is the sum over several passes and not the size of the context.
        if prompt_tokens(reply.usage) and not of_type(reply.content, "server_tool_use"):
            self._sent_tokens = prompt_tokens(reply.usage) + (reply.usage.get("output_tokens") or 0)
        elif self._sent_tokens is not None:
            self._sent_tokens += tokens(outgoing) + tokens(reply.content)

    def _advance(self, call: Call, event: CallEvent) -> None:
        call.advance(event)
        if isinstance(event, CallFinished):
            self._remember(call)
            self.subagents.pop(call.id, None)
            call.children = {}
            if all(other.finish for other in reversed(self.calls.values())):
                self._add_unsent([_result_block(c.finish) for c in self.calls.values() if c.finish], first=True)

    def _apply_nested(self, event: Event) -> None:
        parent = self.calls.get(event.parent or "")
        if not parent or parent.finish:
            return
        if isinstance(event, PromptSent) and parent.id not in self.subagents:
            self.subagents[parent.id] = Conversation(parent.id)
            self.subagents[parent.id].call_ids = self.call_ids
        if subagent := self.subagents.get(parent.id):
            subagent.apply(event)
            if isinstance(event, ReplyReceived):
                parent.children.update(subagent.calls)
        elif isinstance(event, CallEvent):
            if isinstance(event, CallProposed) and event.call_id not in parent.children:
                parent.children[event.call_id] = Call.proposed_as(event)
            if child := parent.children.get(event.call_id):
                child.advance(event)
                self._remember(child)

    def _remember(self, call: Call) -> None:
        if call.finish and call.finish.outcome == "denied":
            self.denials.append(call)
        elif call.finish and call.may_have_changed_data:
            self.acts.append(call)

    def _compact(self, event: ContextCompacted) -> None:
        head, tail = self.messages[: event.cut], self.messages[event.cut :]
        if event.method == "cleared":
            return self._start_afresh([*rewriting.results_cleared(head), *tail])
        self.summary = event.summary
        # The summary draws on tool results, so it speaks in Claude's voice and never in the person's.
        opening = {"role": "user", "content": [text_block(event.opening)]}
        summary = {"role": "assistant", "content": [text_block(event.summary), *tail[0]["content"]]}
        return self._start_afresh([opening, summary, *tail[1:]])

    def would_change(self, repair: Repair) -> bool:
        return self._repaired(repair) != (self.messages, self.unsent)

    def _repaired(self, repair: Repair) -> tuple[list[Json], list[Json]]:
        history, new = self.messages, [{"role": "user", "content": self.unsent}]
        match repair:
            case "thinking":
                whole = rewriting.unbound(history) + new
            case "new_results":
                whole = history + rewriting.results_cleared(new)
            case "new_media":
                whole = history + rewriting.media_removed(new)
            case "old_media":
                whole = rewriting.media_removed(history + new, MEDIA_KEPT, MEDIA_BYTES_KEPT)
            case "all_media":
                whole = rewriting.media_removed(history + new)
        return whole[:-1], whole[-1]["content"]

    def _repair(self, repair: Repair) -> None:
        messages, self.unsent = self._repaired(repair)
        if messages == self.messages:
            self._count_media()
        else:
            self._start_afresh(messages)

    def _start_afresh(self, messages: list[Json]) -> None:
        self.messages, self._sent_tokens = rewriting.unbound(messages), None
        if self.paused and not self.unsent and not self.server_call_pending:
            self.unsent = [text_block(NOTE + "Go on.")]
        self._count_media()

    def _count_media(self) -> None:
        contents = [*(message["content"] for message in self.messages), self.unsent]
        self.media_sizes = [rewriting.media_bytes(block) for c in contents for block in rewriting.media(c)]


def _from_person(block: Json) -> bool:
    return block["type"] != "tool_result" and not block.get("text", "").startswith(NOTE)


def _result_block(finish: CallFinished) -> Json:
    block = {"type": "tool_result", "tool_use_id": finish.call_id, "content": finish.content}
    return block if finish.outcome == "done" else {**block, "is_error": True}
