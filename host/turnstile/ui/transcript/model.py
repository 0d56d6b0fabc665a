"""Folds events into the list of blocks."""

from bisect import bisect_right

from turnstile.core import events
from turnstile.core.events import Event
from turnstile.render.figures import count, duration
from turnstile.render.lines import ERROR, MUTED, WARNING
from turnstile.ui.transcript.blocks import Answer, Aside, Block, Note, Prompt, Row
from turnstile.ui.transcript.calls import Call, FullResult
from turnstile.ui.transcript.folds import FEWEST_FOLDED, Fold
from turnstile.ui.transcript.replies import Thinking, reply_blocks

LEVELS = {"info": ("i", MUTED), "warning": ("!", WARNING), "error": ("✗", ERROR)}
ENDINGS = {"failed": ("✗", ERROR), "refused": ("⊘", ERROR), "interrupted": ("■", MUTED)}
COMPACTIONS = {"cleared": "old results cleared", "summarised": "summarised", "trimmed": "old messages dropped"}


class TranscriptModel:
    """The blocks in the order in which they show, with a guess at the height of each."""

    def __init__(self, full_result: FullResult) -> None:
        self.blocks: list[Block] = []
        self.live: set[Row] = set()
        self.last_answer = ""
        self.calls: dict[str, Call] = {}
        self.prompts: list[Prompt] = []
        self._full_result = full_result
        self._last_nested: dict[Call, Block] = {}
        """The block that ends what a subagent or a program has shown so far."""
        self._streamed: list[Answer | Thinking] = []
        self._stream_index = -1
        self._unanswered: list[Prompt] = []
        self._model: tuple[str, str] | None = None
        self._ends: list[int] = []
        """The running total of the blocks' weights, as far as it is known."""

    def apply(self, event: Event) -> None:
        match event:
            case events.TextStreamed():
                self._stream(event)
            case events.ReplyReceived():
                self._reply(event)
            case events.CallProposed() if not (call := self.calls.get(event.call_id)) or call.finish:
                self.calls[event.call_id] = call = Call(event, self._full_result)
                self.add(call, event.parent)
                self._line_up(call)
                if (call.read_only or event.parent) and not call.makes_calls:
                    self._fold(call)
            case events.PromptSent(parent=None):
                self._unanswered.append(prompt := Prompt(event))
                self.prompts.append(prompt)
                self.add(prompt)
            case events.PromptWithdrawn(parent=None) | events.PromptAbandoned():
                while self._unanswered:
                    (prompt := self._unanswered.pop()).withdrawn = True
                    self.touch(prompt)
            case events.RequestStarted():
                self._end_stream()
            case _ if call := self.calls.get(getattr(event, "call_id", "")):
                call.advance(event)
                if isinstance(event, events.CallStarted | events.TaskStarted | events.CallFinished):
                    self._set_live(call, not isinstance(event, events.CallFinished))
                self.touch(call)
            case _ if block := self._remark(event):
                self.add(block, event.parent)

    def add(self, block: Block, parent: str | None = None) -> None:
        at = len(self.blocks)
        if call := self.calls.get(parent or ""):
            block.depth = call.depth + 1
            at = self._last_nested.get(call, call).index + 1
            while at < len(self.blocks) and self.blocks[at].depth > call.depth:
                at += 1
            self._last_nested[call] = block
        self._splice(at, at, [block])

    def holds(self, block: Block) -> bool:
        return block in self.blocks[block.index : block.index + 1]

    def touch(self, block: Block) -> None:
        block.changed()
        del self._ends[block.index :]
        if isinstance(fold := block.fold, Fold):
            if isinstance(block, Call):
                fold.recount(block)
            if fold.calls >= FEWEST_FOLDED:
                self.touch(fold)

    def settle(self, *, paused: bool) -> None:
        """Nothing spins in a history. Unless it is only paused, what still seems to run was cut short."""
        for row in list(self.live):
            if isinstance(row, Call):
                row.still_running = paused
            self._set_live(row, False)

    def spin(self) -> None:
        """Has all that spins drawn again."""
        for row in self.live:
            row.changed()
            if isinstance(row.fold, Fold):
                row.fold.changed()

    def in_sight(self, block: Block) -> Block:
        """The block, or the fold that hides it."""
        return block.fold if block.hidden and isinstance(block.fold, Fold) else block

    def beside(self, block: Block, step: int) -> Block | None:
        """The nearest one that shows, above or below."""
        indexes = range(block.index + step, len(self.blocks) if step > 0 else -1, step)
        return next((self.blocks[index] for index in indexes if not self.blocks[index].hidden), None)

    def span(self, index: int) -> tuple[int, int]:
        """Where a block starts and ends, in guessed lines."""
        ends = self._ends
        for block in self.blocks[len(ends) :]:
            ends.append((ends[-1] if ends else 0) + (0 if block.hidden else block.weight))
        return ends[index - 1] if index else 0, ends[index]

    @property
    def weight(self) -> int:
        return self.span(len(self.blocks) - 1)[1] if self.blocks else 0

    def index_at(self, guessed_line: float) -> int:
        return min(bisect_right(self._ends, guessed_line), len(self.blocks) - 1)

    def _remark(self, event: Event) -> Block | None:
        match event:
            case events.RunStarted():
                self._end_run()
                before = self._model
                self._model = (event.model, event.effort)
                if before and before != self._model:
                    return Note("i", f"Now with {event.model}, at {event.effort} effort.", MUTED)
            case events.RunEnded():
                self._end_run()
                if event.status != "answered":
                    sign, style = ENDINGS.get(event.status, ("■", WARNING))
                    return Note(sign, event.text, style)
            case events.Noticed():
                sign, style = LEVELS[event.level]
                return Note(sign, event.text, style)
            case events.RequestRetried():
                again = f"Trying again in {duration(event.delay)} ({event.attempt} of {event.attempts})."
                reason = f"{event.reason.rstrip('.')}. "
                # One line counts through the attempts.
                if not event.parent and self._ends_with_note(reason):
                    self._remove(self.blocks[-1])
                return Note("↻", reason + again, WARNING)
            case events.ContextCompacted():
                title = f"Compacted {count(event.tokens_before)} tokens: {COMPACTIONS[event.method]}"
                return Aside("≡", title, event.summary)
            case events.ToolsChanged():
                return Aside("i", "Tools changed", event.note)
        return None

    def _ends_with_note(self, start: str) -> bool:
        return any(isinstance(block, Note) and block.source.startswith(start) for block in self.blocks[-1:])

    def _line_up(self, call: Call) -> None:
        """Neighbouring calls share the width of their names, as in a table."""
        for index in range(call.index - 1, -1, -1):
            if not isinstance(above := self.blocks[index], Call) or above.depth != call.depth:
                return
            if above.name_width >= call.name_width:
                call.name_width = above.name_width
                return
            above.name_width = call.name_width
            above.changed()

    def _fold(self, call: Call) -> None:
        """Adds a call to the fold of the call above it, if only thinking lies between them."""
        start = call.index
        while start and isinstance(above := self.blocks[start - 1], Thinking) and above.depth == call.depth:
            start -= 1
        above = self.blocks[max(0, start - 1)]
        if isinstance(above.fold, Fold) and above.depth == call.depth:
            fold = above.fold
        else:
            fold, start = Fold(), call.index
            fold.depth = call.depth
        for block in self.blocks[start : call.index + 1]:
            fold.take(block)
        if fold.calls == FEWEST_FOLDED:
            first = fold.members[0].index
            self._splice(first, first, [fold])
        self.touch(call)

    def _stream(self, event: events.TextStreamed) -> None:
        kind = Thinking if event.thinking else Answer
        block = self._streamed[-1] if self._streamed else None
        # A gap in the numbers is a call, which parts the text before it from the text after.
        if not isinstance(block, kind) or event.index > self._stream_index + 1:
            if isinstance(block, Thinking):
                self._set_live(block, False)
            self._streamed.append(block := kind())
            self.add(block)
            if isinstance(block, Thinking):
                self._set_live(block, True)
        self._stream_index = event.index
        block.text += event.text
        self.touch(block)

    def _reply(self, reply: events.ReplyReceived) -> None:
        blocks = [] if reply.use == "summary" else reply_blocks(reply.content, self.calls)
        answers = [block for block in blocks if isinstance(block, Answer)]
        if reply.parent:
            for block in blocks:
                self.add(Aside("›", "Subagent", block.text) if isinstance(block, Answer) else block, reply.parent)
            return
        if reply.use == "kept":
            self._unanswered = []
            self.last_answer = "\n\n".join(answer.text for answer in answers) or self.last_answer
        elif answers:
            for answer in answers:
                answer.discarded = True
            blocks.append(Note("↑", "This reply was discarded: it is not part of the conversation.", MUTED))
        self._take_over(blocks)

    def _take_over(self, blocks: list[Block]) -> None:
        """Each streamed block becomes its final form, so that the reader's place and folds stay as they are."""
        streamed = self._streamed
        self._streamed = []
        at = streamed[0].index if streamed else len(self.blocks)
        for block in blocks:
            if streamed and type(streamed[0]) is type(block):
                vars(old := streamed.pop(0)).update(vars(block))
                if isinstance(old, Row):
                    self._set_live(old, False)
                self.touch(old)
                at = old.index
            else:
                self._splice(at, at, [block])
            at += 1
        for old in streamed:
            self._remove(old)

    def _end_stream(self) -> None:
        """For a stream that no reply ended."""
        for block in self._streamed:
            if isinstance(block, Answer):
                block.discarded = True
            else:
                self._set_live(block, False)
        self._streamed = []

    def _end_run(self) -> None:
        self._end_stream()
        for row in list(self.live):
            # A call that the person made belongs to no run.
            if not (isinstance(row, Call) and row.decision and row.decision.by == "direct"):
                self._set_live(row, False)

    def _set_live(self, row: Row, live: bool) -> None:
        row.live = live
        (self.live.add if live else self.live.discard)(row)
        self.touch(row)

    def _remove(self, old: Block) -> None:
        self.live -= {old}
        self._splice(old.index, old.index + 1, [])

    def _splice(self, start: int, end: int, new: list[Block]) -> None:
        self.blocks[start:end] = new
        del self._ends[start:]
        for index in range(start, len(self.blocks)):
            self.blocks[index].index = index
