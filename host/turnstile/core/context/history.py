"""What Claude gets: the prefix, the messages so far, and what the next request adds to them."""

from dataclasses import dataclass
from itertools import islice

from turnstile.base.wire import Json, of_type, text_block
from turnstile.core.context import rewriting
from turnstile.core.context.prompts import Progress, Prompt, note
from turnstile.core.context.token_count import TokenCount
from turnstile.core.events import (
    AnswerRejected,
    CallFinished,
    ContextCompacted,
    Event,
    HistoryRepaired,
    InputStored,
    PrefixFixed,
    PromptAbandoned,
    PromptSent,
    PromptWithdrawn,
    Repair,
    ReplyReceived,
    ToolRefused,
    ToolsChanged,
)
from turnstile.core.tools.tool import Route, Routes, read_routes
from turnstile.privacy.secrets import SECRET_NOTE

MEDIA_KEPT, MEDIA_BYTES_KEPT = 20, 12_000_000
STOPPED = (
    "The work on the user's last prompt was stopped. That prompt is no longer an order: take it up again only if the "
    "user asks for that below."
)


@dataclass
class Blocks:
    """A part of the next user message that the person did not send: results, or a note."""

    blocks: list[Json]


class History:
    """Folds the events that decide what a request holds."""

    def __init__(self, id_prefix: str = "") -> None:
        self.prefix: PrefixFixed | None = None
        self.tools: list[Json] = []
        self.routes: Routes = {}
        self.gone: list[str] = []
        self.skills: list[str] = []
        """Those that Claude has been told of."""
        self.refused_tools: dict[Route, str] = {}

        self.messages: list[Json] = []
        self.last_reply: ReplyReceived | None = None
        self.container: str | None = None
        """Where code execution keeps its files. Only a reply that used it names it."""
        self.media_sizes: list[int] = []
        self.count = TokenCount()
        self._results = Blocks([])
        self._queued: list[Prompt | Blocks] = []
        self._never_ran: set[str] = set()
        """The calls whose result is Turnstile's own word, such as a denial."""

        self.standing_prompts: list[Prompt] = []
        """All but the withdrawn ones."""
        self.withdrawals = 0
        """Since the last reply that was kept."""
        self.notes = ""
        """Claude's, from the last compaction."""
        self.texts: dict[str, str] = {}
        """What can be fetched by id beside results: the parts of prompts, and rounds that a compaction dropped."""
        self._id_prefix = id_prefix
        self._prompts_sent = self._compactions = 0

    @property
    def prompts(self) -> list[str]:
        return [prompt.text for prompt in self.standing_prompts]

    @property
    def unsent(self) -> list[Json]:
        """The next user message, which joins `messages` when it is answered."""
        return [block for group in (self._results, *self._queued) for block in group.blocks]

    @property
    def unsent_prompts(self) -> list[Prompt]:
        return [group for group in self._queued if isinstance(group, Prompt)]

    @property
    def open_prompt(self) -> Prompt | None:
        """The last prompt, unless it was answered or given up."""
        last = self.standing_prompts[-1] if self.standing_prompts else None
        return last if last and last.progress in (Progress.UNSENT, Progress.IN_WORK) else None

    @property
    def schema(self) -> Json | None:
        """What the answer to the last prompt must fit."""
        return self.standing_prompts[-1].schema if self.standing_prompts else None

    @property
    def next_dropped_id(self) -> str:
        """Under which the rounds that the next compaction drops can be fetched."""
        return f"{self._id_prefix}earlier_{self._compactions + 1}"

    @property
    def paused(self) -> bool:
        return self.last_reply is not None and self.last_reply.stop_reason == "pause_turn"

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

    def request_messages(self, repair: Repair | None = None) -> list[Json]:
        """As they are, or as they would be after that repair."""
        messages, unsent = self._repaired(repair) if repair else (self.messages, self.unsent)
        if messages is not self.messages and messages != self.messages:
            messages = rewriting.unbound(messages)
        # While a server-side call is pending, the API takes results only.
        outgoing = of_type(unsent, "tool_result") if self.server_call_pending else unsent
        return [*messages, {"role": "user", "content": outgoing}] if outgoing else list(messages)

    def would_change(self, repair: Repair) -> bool:
        return self._repaired(repair) != (self.messages, self.unsent)

    def prefix_tokens(self) -> int:
        return self.count.estimate(self._prefix_blocks())

    def context_tokens(self) -> int:
        """The size of the next request: as the API last counted it, and an estimate for the rest."""
        return self.count.sent + self.count.estimate(self.unsent)

    def apply(self, event: Event) -> None:
        match event:
            case ReplyReceived(use="kept"):
                self._append(event)
            case PromptSent():
                self._add_prompt(event)
            case InputStored():
                for prompt in self.unsent_prompts:
                    prompt.preview(event.previews)
            case PromptWithdrawn():
                self.withdrawals += 1
                self._withdraw()
            case PromptAbandoned():
                self._abandon()
            case AnswerRejected():
                self.standing_prompts[-1].progress = Progress.IN_WORK
                self._add_note(event.note)
            case PrefixFixed():
                self.prefix = event
                self.tools = event.tools
                self.routes = read_routes(event.routes)
                self.gone = []
                self.skills = event.skills
                self._start_afresh(self.messages)
            case ToolsChanged():
                self.tools = [*self.tools, *event.added]
                self.routes = self.routes | read_routes(event.routes)
                self.gone = event.gone
                self.skills = [*self.skills, *event.skills]
                self._add_note(event.note)
            case ToolRefused():
                self.refused_tools[Route(event.server, event.tool, event.fingerprint)] = event.reason
            case ContextCompacted():
                self._compact(event)
            case HistoryRepaired():
                self._repair(event.repair)

    def add_results(self, finished: list[CallFinished]) -> None:
        self._results.blocks = list(map(_result_block, finished))
        self._never_ran.update(finish.call_id for finish in finished if finish.outcome not in ("done", "failed"))
        self.media_sizes += map(rewriting.media_bytes, rewriting.media(self._results.blocks))

    def _add_note(self, text: str) -> None:
        self._queued.append(Blocks([note(text)]))

    def _add_prompt(self, event: PromptSent) -> None:
        self._prompts_sent += 1
        prompt = Prompt(event, f"{self._id_prefix}prompt_{self._prompts_sent}")
        self.standing_prompts.append(prompt)
        self._queued.append(prompt)
        self.texts.update({id: part.text for id, part in prompt.parts.items()})
        self.media_sizes += map(rewriting.media_bytes, rewriting.media(prompt.blocks))

    def _withdraw(self) -> None:
        self.standing_prompts = [prompt for prompt in self.standing_prompts if prompt not in self._queued]
        self._queued = [group for group in self._queued if not isinstance(group, Prompt)]
        self._count_media()

    def _abandon(self) -> None:
        """A prompt that Claude has not seen leaves the request, so that it cannot be obeyed by mistake."""
        ids = ", ".join(f'"{id}"' for prompt in self.unsent_prompts for id in prompt.own | prompt.attachments)
        self._withdraw()
        self._end_work(Progress.STOPPED)
        self._add_note(f"{STOPPED} You have not seen it; if they do, read_result has it: {ids}." if ids else STOPPED)

    def _end_work(self, progress: Progress) -> None:
        for prompt in reversed(self.standing_prompts):
            if prompt.progress is Progress.IN_WORK:
                prompt.progress = progress
            elif prompt.progress is not Progress.UNSENT:
                break

    def _append(self, reply: ReplyReceived) -> None:
        outgoing = self._results.blocks
        if not self.server_call_pending:
            outgoing = self.unsent
            for prompt in self.unsent_prompts:
                prompt.progress = Progress.IN_WORK
            self._queued = []
        self._results.blocks = []
        for role, content in (("user", outgoing), ("assistant", reply.content)):
            if content:
                self.messages.append({"role": role, "content": content})
        self.last_reply = reply
        self.container = reply.container or self.container
        self.withdrawals = 0
        self.count.add([*outgoing, *self._tools_found(reply.content)], reply, only_text=not self.media_sizes)
        if reply.stop_reason in ("end_turn", "stop_sequence"):
            self._end_work(Progress.ANSWERED)

    def _compact(self, event: ContextCompacted) -> None:
        head, tail = self.messages[: event.cut], self.messages[event.cut :]
        if event.method == "cleared":
            self._start_afresh([*rewriting.results_cleared(head), *tail])
            return
        self.texts[self.next_dropped_id] = rewriting.as_text(head)
        self._compactions += 1
        self.notes = event.notes
        # The summary draws on tool results, so it speaks in Claude's voice and never in the person's.
        opening = {"role": "user", "content": [text_block(event.opening)]}
        summary = {"role": "assistant", "content": [text_block(event.summary), *tail[0]["content"]]}
        self._start_afresh([opening, summary, *tail[1:]])

    def _repaired(self, repair: Repair) -> tuple[list[Json], list[Json]]:
        old, new = self.messages, [{"role": "user", "content": self.unsent}]
        match repair:
            case "thinking":
                whole = rewriting.unbound(old) + new
            case "new_results":
                whole = old + rewriting.results_cleared(new)
            case "refused_results":
                whole = old + rewriting.results_withheld(new, but=self._never_ran)
            case "all_results":
                whole = rewriting.results_withheld(old + new, but=self._never_ran)
            case "new_media":
                whole = old + rewriting.media_removed(new)
            case "old_media":
                whole = rewriting.media_removed(old + new, MEDIA_KEPT, MEDIA_BYTES_KEPT)
            case "all_media":
                whole = rewriting.media_removed(old + new)
        return whole[:-1], whole[-1]["content"]

    def _repair(self, repair: Repair) -> None:
        messages, unsent = self._repaired(repair)
        blocks = iter(unsent)
        for group in (self._results, *self._queued):  # A repair puts one block in the place of each.
            group.blocks = list(islice(blocks, len(group.blocks)))
        if messages == self.messages:
            self._count_media()
        else:
            self._start_afresh(messages)

    def _start_afresh(self, messages: list[Json]) -> None:
        self.messages = rewriting.unbound(messages)
        self.count.restart([*self._prefix_blocks(), *rewriting.blocks_of(self.messages)])
        if self.paused and not self.unsent and not self.server_call_pending:
            self._add_note("Go on.")
        self._count_media()

    def _prefix_blocks(self) -> list[Json]:
        return [*map(text_block, self.system), *(tool for tool in self.tools if not tool.get("defer_loading"))]

    def _tools_found(self, content: list[Json]) -> list[Json]:
        names = set(rewriting.tools_found(content))
        return [tool for tool in self.tools if tool["name"] in names] if names else []

    def _count_media(self) -> None:
        blocks = [*rewriting.blocks_of(self.messages), *self.unsent]
        self.media_sizes = list(map(rewriting.media_bytes, rewriting.media(blocks)))


def _result_block(finish: CallFinished) -> Json:
    content = [*finish.content, text_block(SECRET_NOTE)] if finish.lost_secrets else finish.content
    block = {"type": "tool_result", "tool_use_id": finish.call_id, "content": content}
    return block if finish.outcome == "done" else {**block, "is_error": True}
