"""Who has said what in a conversation, folded from its events."""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from turnstile.base.wire import MEDIA, dumps, of_type, text_of
from turnstile.core.calls import Call, CallEvent
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    Event,
    PromptAbandoned,
    PromptSent,
    PromptWithdrawn,
    ReplyReceived,
)
from turnstile.core.gate.provenance.earlier import Visit, Visits
from turnstile.core.gate.provenance.person import Person
from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.records import Records, leading_json
from turnstile.core.gate.provenance.texts import Texts
from turnstile.core.gate.provenance.values import Value, values_of
from turnstile.core.gate.provenance.words import BREAK, plain, word_count
from turnstile.core.tools.tool import HOST, READ_RESULT_NAME

SLICE_SECONDS = 0.003
MOST_CHARACTERS = 50_000_000
LONGEST_LABEL = 200
LONGEST_RECEIPT = 300
FEWEST_WORDS = 3
PHRASE_WORDS = range(5, 21)
"""In a field that is not meant for prose. Fewer words are a name or a state, and more are prose after all."""
TWO_WORDS = re.compile(r"\S[^\S\r\n]+\S")
TELLING = re.compile(r"\D.*[\d./@]|[./].")
"""A target that makes a good name for a result, as "DOC-1" does and "13" or "open" do not."""
JSON_DOCUMENT = re.compile(r"https?://.*|.*\.(json[l5c]?|ndjson|ipynb)", re.IGNORECASE)

Steps = Iterator[None]


class Provenance:
    """Keeps all that was said, also what has left the context, so a summary adds nothing to it.

    Events only queue up as they come. They are read while the run waits, and at the latest by `catch_up`.
    """

    def __init__(self, stored: Callable[[str], str | None]) -> None:
        self.person, self.records, self.texts, self.visits = Person(), Records(), Texts(), Visits()
        self.cells: dict[str, Place] = {}
        """Of a batch's row, by their whole value."""
        self.first_text: Place | None = None
        """Where Claude first met words that someone else wrote."""
        self.first_phrase: Place | None = None
        """Where it first met a short sentence in a field, which as a rule is the server's own wording."""
        self.complete = True
        """False if some text could not be read, so that nobody knows what it names."""
        self._stored = stored
        self._unread: deque[Steps] = deque()
        self._arrived: asyncio.Event | None = None
        self._calls: dict[str, Call] = {}
        self._prompts = self._answered_prompts = self._characters = 0

    def apply(self, event: Event) -> None:
        self._unread.append(self._read(event))
        if self._arrived and isinstance(event, CallFinished | PromptSent):
            self._arrived.set()

    def catch_up(self) -> None:
        while self._unread:
            self._step()

    async def keep_up(self) -> None:
        """Runs until it is cancelled, in slices too short to hold up a keystroke."""
        self._arrived = arrived = asyncio.Event()
        while True:
            pause = time.monotonic() + SLICE_SECONDS
            while self._unread and time.monotonic() < pause:
                self._step()
            arrived.clear()
            await (asyncio.sleep(SLICE_SECONDS / 3) if self._unread else arrived.wait())

    def _step(self) -> None:
        try:
            next(self._unread[0])
        except StopIteration:
            self._unread.popleft()
        except Exception:  # No result may make a conversation unusable.
            logging.getLogger(__name__).exception("An event could not be read for the guard")
            self.complete = False

    def _read(self, event: Event) -> Steps:
        match event:
            case PromptSent(parent=None):
                yield from self._read_prompt(event)
            case PromptWithdrawn(parent=None) | PromptAbandoned():
                self.person.withdrew(self._answered_prompts)
            case ReplyReceived(use="kept"):
                if not event.parent:
                    self._answered_prompts = self._prompts
                for block in event.content:
                    if block["type"].endswith("_tool_result") and not block["type"].startswith("tool_search"):
                        place = Place(label=block["type"].removesuffix("_tool_result"), call_id=block["tool_use_id"])
                        yield from self._read_text(place, dumps(block["content"]).replace("\\n", " "))
            case CallProposed() if event.call_id not in self._calls:
                self._calls[event.call_id] = Call.proposed_as(event)
            case _ if isinstance(event, CallEvent) and (call := self._calls.get(event.call_id)):
                call.advance(event)
                if isinstance(event, CallDecided) and event.by == "person" and call.proposal:
                    self._read_answer(call.proposal, event)
                elif isinstance(event, CallFinished):
                    del self._calls[call.id]
                    yield from self._read_result(call, event)

    def _read_prompt(self, prompt: PromptSent) -> Steps:
        here = partial(Place, prompt=self._prompts)
        self._prompts += 1
        self.person.typed(here(label="your prompt"), _typed(prompt))
        for cell in prompt.cells:
            place, text = here(label=f"the cell {cell['column']}"), prompt.text[cell["start"] : cell["end"]]
            self.cells[plain(text).strip()] = place
            yield from self._read_text(place, text)
        for paste in prompt.pasted:
            yield from self._read_text(here(label="what you pasted"), paste)
        for block in prompt.attachments:
            place = here(label=block.get("origin", "an attachment"))
            if block["type"] == "text":
                yield from self._read_text(place, block["text"])
            else:
                self.first_text = self.first_text or place

    def _read_answer(self, proposal: CallProposed, decision: CallDecided) -> None:
        self.person.typed(Place(label="your reason", call_id=decision.call_id), decision.reason)
        if decision.allowed:
            card = Place(label="a call that you allowed", call_id=decision.call_id)
            for value in values_of(proposal.arguments if decision.edited is None else decision.edited, {}):
                if value.role == "target":
                    self.person.allowed(card, value)

    def _read_result(self, call: Call, finish: CallFinished) -> Steps:
        proposal, decision, start = call.proposal, call.decision, call.start
        if not (proposal and decision and start):
            return
        # Claude does not see the person's own calls, and a page is a part of what has been read whole.
        if decision.by == "direct" or (proposal.server, proposal.tool) == (HOST, READ_RESULT_NAME):
            return
        visit = Visit(
            call_id=call.id,
            server=proposal.server,
            tool=proposal.tool,
            arguments=proposal.arguments if decision.edited is None else decision.edited,
            read_only=proposal.read_only,
            result=partial(self._whole_text, finish, edited=decision.edited is not None),
        )
        place = _place(visit, call.parent, relayed=start.resumable)
        if of_type(finish.content, *MEDIA):
            self.first_text = self.first_text or place
        if finish.outcome == "failed" or (finish.outcome == "done" and place.relayed):
            yield from self._read_text(place, visit.result())
        elif finish.outcome == "done":
            self.visits.add(visit)
            yield from self._read_data(place, visit)

    def _read_data(self, place: Place, visit: Visit) -> Steps:
        text = visit.result()
        targets = [value for value in visit.values if value.role == "target"]
        if not visit.read_only and _is_receipt(text, targets):
            return
        # A file or a page is its author's text, also if that author wrote JSON.
        is_document = visit.read_only and any(JSON_DOCUMENT.fullmatch(target.text) for target in targets)
        records, rest = ([], text) if is_document or len(text) > MOST_CHARACTERS else leading_json(text)
        if place.lists_names and not TWO_WORDS.search(rest):  # Names, one to a line, are as good as a JSON list.
            records, rest = [*records, rest.split()], ""
        given = {plain(value.text).strip() for value in visit.values}
        strings = yield from self.records.add(place, records, given)
        yield from self._index(place, [*strings, rest.replace(BREAK, " ")])

    def _read_text(self, place: Place, text: str) -> Steps:
        yield from self._index(place, [text.replace(BREAK, " ")])

    def _index(self, place: Place, strings: list[str]) -> Steps:
        for string in strings:
            if not self.first_text:
                self._weigh(place, string)
        text = " ".join(strings)
        self._characters += len(text)
        if self._characters > MOST_CHARACTERS:
            self.complete = False
        else:
            yield from self.texts.add(place, text)

    def _weigh(self, place: Place, string: str) -> None:
        is_field = string.startswith(BREAK)
        count = word_count(string, PHRASE_WORDS.stop)
        if count >= (PHRASE_WORDS.stop if is_field else FEWEST_WORDS):
            self.first_text = place
        elif count in PHRASE_WORDS:
            self.first_phrase = self.first_phrase or place

    def _whole_text(self, finish: CallFinished, *, edited: bool) -> str:
        stored = self._stored(finish.call_id) if finish.stored else None
        return stored or text_of(finish.content[1:] if edited else finish.content)


def _typed(prompt: PromptSent) -> str:
    """The rest is filled with a letter, so that "{user}@example.com" vouches for no address."""
    text = prompt.text
    for cell in prompt.cells:
        text = text[: cell["start"]] + "_" * (cell["end"] - cell["start"]) + text[cell["end"] :]
    for paste in prompt.pasted:
        text = text.replace(paste, "_")
    return text


def _place(visit: Visit, parent: str | None, *, relayed: bool) -> Place:
    """A result goes by its target, and by its tool unless that target speaks for itself."""
    tool = visit.tool if visit.server == HOST else f"{visit.server}.{visit.tool}"
    targets = (value for value in visit.values if value.role == "target" and value.whole)
    key, target = next(((t.key, t.text) for t in targets if _can_name_a_result(t.text)), ("", ""))
    return Place(
        label=f"{tool} {target}" if target.isdigit() else target or tool,
        target=target,
        target_key=key,
        call_id=visit.call_id,
        server=visit.server,
        tool=visit.tool,
        parent=parent,
        relayed=relayed,
    )


def _can_name_a_result(target: str) -> bool:
    return len(target) <= LONGEST_LABEL and (target.isdigit() or bool(TELLING.match(target)))


def _is_receipt(text: str, targets: list[Value]) -> bool:
    """Such as "Successfully wrote to notes.txt": a few words around what the call was given."""
    rest = text
    for target in targets if len(text) <= LONGEST_RECEIPT and not leading_json(text)[0] else ():
        rest = rest.replace(target.text, "")
    return rest != text and len(rest.split()) <= 5
