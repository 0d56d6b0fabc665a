"""The personal data of one conversation, which Claude gets only as placeholders."""

import asyncio
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from urllib.parse import unquote

from turnstile.base import background
from turnstile.base.wire import Json, dumps, of_type, shorten
from turnstile.core.calls import value_id
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProposed,
    Emit,
    Event,
    HidingSet,
    PromptSent,
    ValuesHidden,
)
from turnstile.core.gate.evidence import Source
from turnstile.core.options import HidingOptions
from turnstile.core.ports import Journal
from turnstile.core.tools.tool import HOST, READ_RESULT_NAME, Tool
from turnstile.privacy.detector import Detector, Finding
from turnstile.privacy.known_values import SHORTEST_PIECE, KnownValues, Match, is_plausible
from turnstile.privacy.placeholders import LOOK_ALIKE, PLACEHOLDER, Placeholders
from turnstile.privacy.shapes import Kind
from turnstile.privacy.texts import Unescaped, replaced, texts_in, without_overlaps

QUICK_CHARACTERS = 20_000
"""A longer text is searched in a thread."""
CUT_MARK = re.compile(r"\n?\[?…\]?\n?")
CUT_WORD = re.compile(r"\b\w{1,3}(?=\n\[…)")
"""Learned as a name, the "And" that a preview leaves of "Andy" would be hidden everywhere."""
EXCERPT_EDGE = re.compile(r"\n(?:\d+: )?|\Z")
VALUES_NAMED = 3

Entering = PromptSent | CallDecided | CallFinished


class HiddenValues:
    """Learns personal values from all that enters a conversation, and gives each its placeholder.

    It reads results and prompts whole, so it knows a value even where Claude gets only a preview or a program's
    output. All that it learns is saved as events, which a resumed conversation or a fork reads back.
    """

    def __init__(self, journal: Journal, emit: Emit, history: Iterable[Event]) -> None:
        self.placeholders = Placeholders()
        self.sent: dict[str, object] = {}
        """By digest, how each part of the history was first sent: None if as it is."""
        self.options = HidingOptions()
        self._journal = journal
        self._emit = emit
        self._known = KnownValues()
        self._detector = Detector()
        self._servers: dict[str, str] = {}
        """By call id, the server whose text the result is. A page has that of the result that it is from."""
        self._pages: set[str] = set()
        self._unread: deque[Entering] = deque()
        self._reading = asyncio.Lock()
        self._unsaved = ValuesHidden()
        for event in history:
            self._recall(event)

    def follow(self, options: HidingOptions) -> None:
        """What a conversation hid once it goes on hiding, whatever the settings of the shell that resumes it."""
        if (widened := self.options.widened(options)) != self.options:
            self._emit(HidingSet(asdict(widened)))
            self._set(widened)

    def observe(self, event: Event) -> None:
        match event:
            case CallProposed() if (event.server, event.tool) == (HOST, READ_RESULT_NAME):
                self._pages.add(event.call_id)
                if server := self._servers.get(str(event.arguments.get("id"))):
                    self._servers[event.call_id] = server
            case CallProposed():
                self._servers[event.call_id] = event.server
            case PromptSent() | CallFinished() | CallDecided(by="person"):
                self._unread.append(event)

    async def catch_up(self) -> None:
        """Learns from the prompts and results that came since the last time."""
        async with self._reading:
            while self._unread:
                for text, server in self._texts_of(self._unread[0]):
                    find = partial(dict.fromkeys, self._detector.findings(text))
                    self._learn(find() if len(text) < QUICK_CHARACTERS else await background.in_thread(find), server)
                self._unread.popleft()

    def learn_from(self, text: str, call_id: str) -> None:
        """For a text that is about to be sent, unless it is a result that was read whole."""
        if call_id not in self._servers:
            marked = f"{text}\n[…]" if call_id in self._pages else text
            self._learn(self._detector.findings(CUT_WORD.sub("", marked)), "")

    def covers(self, call_id: str) -> bool:
        """Whether a text is searched: all are but some servers' results. Known values are hidden even there."""
        return call_id not in self._servers or self.options.covers(self._servers[call_id])

    def hide(self, text: str, call_id: str = "") -> str:
        """`call_id` is that of the call whose result the text is."""
        found = [(match.start(), match.end(), LOOK_ALIKE, match[0]) for match in PLACEHOLDER.finditer(text)]
        for start, end, value, known in (*self._known.matches(text), *self._pieces(text, call_id)):
            found.append((start, end, known.kind, value))
        if self.covers(call_id):
            # These may be too short to be known, or a part of a word.
            for start, end, kind, _ in self._detector.marked_places(text):
                if is_plausible(kind, value := Unescaped(text[start:end]).text):
                    found.append((start, end, kind, value))
        return replaced(text, [(a, b, self._placeholder(kind, value)) for a, b, kind, value in without_overlaps(found)])

    def note_sent(self, digest: str, form: object) -> None:
        if digest not in self.sent:
            self.sent[digest] = self._unsaved.sent[digest] = form

    def save(self) -> None:
        news = self._unsaved
        if news.learned or news.placeholders or news.sent:
            self._emit(ValuesHidden(news.learned, news.placeholders, news.sent, unread=len(self._unread)))
            self._unsaved = ValuesHidden()

    async def save_and_flush(self) -> None:
        self.save()
        await self._journal.flush()

    def unknown_in(self, arguments: Json) -> list[str]:
        """The placeholders in a call of Claude's that stand for nothing."""
        return [placeholder for text in texts_in(arguments) for placeholder in self.placeholders.unknown_in(text)]

    def leaving(self, tool: Tool, arguments: Json) -> list[Source]:
        """The hidden values that a call would take where they have not been, whoever wrote them into it."""
        if tool.server == HOST:
            return []
        leaving = []
        for argument, given in arguments.items():
            for value in self._carried_in(dumps([argument, given])):
                sources = self._known.servers_of(value)
                if place := _foreign_place(tool, sources):
                    source = f" from {', '.join(sorted(sources))}" if sources else ""
                    note = f"hidden value{source} would go to {place}"
                    leaving.append(Source(argument=argument, value=value, origin="hidden", note=note, warning=True))
        return leaving

    def why_it_asks(self, tool: Tool, arguments: Json) -> str:
        """Empty if no hidden value would leave."""
        if not (leaving := self.leaving(tool, arguments)):
            return ""
        values = list(dict.fromkeys(dumps(shorten(source.value, 60)) for source in leaving))
        more = f" and {len(values) - VALUES_NAMED} more" if len(values) > VALUES_NAMED else ""
        return f"{leaving[0].note}: {', '.join(values[:VALUES_NAMED])}{more}"

    def _carried_in(self, text: str) -> list[str]:
        """A placeholder is restored within a word too, and a program may put a value into a link."""
        text = Unescaped(f"{text} {unquote(text)}" if "%" in text else text).text
        found = [(start, end, value) for start, end, value, _ in self._known.matches(text)]
        for value in self.placeholders.values():
            if len(value) >= SHORTEST_PIECE and (start := text.find(value)) >= 0:
                found.append((start, start + len(value), value))
        return list(dict.fromkeys(value for _, _, value in without_overlaps(found)))

    def _recall(self, event: Event) -> None:
        self.observe(event)
        if isinstance(event, HidingSet):
            self._set(HidingOptions(**event.options))
        elif isinstance(event, ValuesHidden):
            for kind, value, server in event.learned:
                self._known.learn(Kind(kind), value, server)
            for placeholder, value in event.placeholders.items():
                self.placeholders.add(placeholder, value)
            self.sent |= event.sent
            while len(self._unread) > event.unread:
                self._unread.popleft()

    def _set(self, options: HidingOptions) -> None:
        self.options = options
        self._detector = Detector(options.keys, options.patterns)

    def _texts_of(self, event: Entering) -> Iterator[tuple[str, str]]:
        """Each with the server that it came from, if any."""
        if isinstance(event, PromptSent):
            yield event.text, ""
            # A batch's columns say what its cells hold, as keys do.
            row = {cell["column"]: event.text[cell["start"] : cell["end"]] for cell in event.cells}
            yield dumps({"person": row}), ""
            yield from ((block["text"], block.get("server", "")) for block in of_type(event.attachments, "text"))
        elif isinstance(event, CallDecided):
            yield from ((text, "") for text in (event.reason, dumps(event.edited)))
        elif self.covers(event.call_id) and event.call_id not in self._pages:
            server = self._servers.get(event.call_id, HOST)
            answered = server != HOST and event.outcome not in ("denied", "not_started")
            shown = [block["text"] for block in of_type(event.content, "text")]
            whole = [self._journal.result(event.call_id)] if event.stored else shown
            for_programs = self._journal.result(value_id(event.call_id))
            yield from ((text, server if answered else "") for text in (*whole, for_programs) if text)

    def _learn(self, findings: Iterable[Finding], server: str) -> None:
        for kind, value in findings:
            if self._known.learn(kind, value.strip(), server):
                self._unsaved.learned.append([kind, value.strip(), server])

    def _pieces(self, text: str, call_id: str) -> Iterator[Match]:
        edges = list(CUT_MARK.finditer(text))
        if call_id in self._pages:
            edges += EXCERPT_EDGE.finditer(text)
        return self._known.pieces(text, ends=(edge.start() for edge in edges), starts=(edge.end() for edge in edges))

    def _placeholder(self, kind: str, value: str) -> str:
        if not (placeholder := self.placeholders.of(value)):
            placeholder = self.placeholders.next_for(kind, value)
            self.placeholders.add(placeholder, value)
            self._unsaved.placeholders[placeholder] = value
        return placeholder


def _foreign_place(tool: Tool, sources: set[str]) -> str:
    """Empty if the value stays where it is known. A server needs no trust to be given its own data back."""
    if sources and tool.server not in sources:
        return tool.server
    is_closed = tool.hints.get("openWorldHint") is False and (tool.trusted or tool.server in sources)
    return "" if is_closed else "the open world"
