"""Results and input that are too large to send whole: Claude gets a preview, and can page and search the rest."""

import json
import re
from itertools import islice

from turnstile.base.wire import BYTES_PER_TOKEN, MEDIA, Json, of_type, shorten, text_block, text_of, text_tokens
from turnstile.core.context.prompts import Prompt
from turnstile.core.options import ContextOptions
from turnstile.core.ports import Journal

PREVIEW_HEAD, PREVIEW_TAIL = 1000, 300
SHORT_PREVIEW = 200
ALWAYS_WHOLE_TOKENS = 150
PAGE_TOKENS = 5000
MATCH_MARGIN = 150
LONGEST_PARSED = 5_000_000


def turn_room(options: ContextOptions, window: int) -> int:
    """The tokens that one turn may add, by its results or by what the person sends."""
    return min(options.turn_tokens, window // 5)


class ResultBudget:
    """The room that the results of one turn share, first come first served."""

    def __init__(
        self, options: ContextOptions, window: int, journal: Journal, bytes_per_token: float = BYTES_PER_TOKEN
    ) -> None:
        self.each = min(options.result_tokens, window // 8)
        self._left = turn_room(options, window)
        self._journal = journal
        self._bytes_per_token = bytes_per_token

    def fit(self, call_id: str, content: list[Json]) -> tuple[list[Json], bool]:
        """The content to send, and whether the whole was stored instead."""
        text = text_of(content)
        stored = text_tokens(text, self._bytes_per_token) > max(ALWAYS_WHOLE_TOKENS, min(self.each, self._left))
        if stored:
            self._journal.store_result(call_id, text)
            text = _preview(call_id, text, roomy=self._left > PREVIEW_HEAD)
            content = [text_block(text), *of_type(content, *MEDIA)]
        self._left -= text_tokens(text, self._bytes_per_token)
        return content, stored

    def read(self, text: str, *, offset: int, search: str) -> str:
        """A page of the text, or the places that have `search`."""
        # Less a margin for the heading, so that a page is never itself stored.
        room = max(SHORT_PREVIEW, int(min(PAGE_TOKENS, self.each, self._left) * self._bytes_per_token) - SHORT_PREVIEW)
        if search:
            return _matches(text, search, offset, room)
        page = text[offset : offset + room].encode()[:room].decode(errors="ignore")
        end = offset + len(page)
        rest = f"go on with offset={end}" if end < len(text) else "this is the end"
        return f"[Characters {offset} to {end} of {len(text)}; {rest}.]\n{page}"


def input_previews(prompt: Prompt, room: int, bytes_per_token: float) -> dict[str, str]:
    """By id, for the parts of a prompt that do not fit the room. What was typed comes first, then the smallest."""
    parts = prompt.parts
    sizes = {id: text_tokens(part.text, bytes_per_token) for id, part in parts.items()}
    others = prompt.attachments | prompt.pastes
    typed = sizes.get(prompt.id, 0) - sum(sizes[id] for id in prompt.pastes)
    too_large = []
    if typed > room:
        too_large, others = [prompt.id], prompt.attachments
    else:
        room -= typed
    for id in sorted(others, key=sizes.__getitem__):
        if sizes[id] > max(room, ALWAYS_WHOLE_TOKENS):
            too_large.append(id)
        else:
            room -= sizes[id]
    roomy = room > PREVIEW_HEAD * len(too_large)
    return {
        # An order often stands at the end of a prompt.
        id: _preview(id, parts[id].text, roomy=roomy or parts[id].text == prompt.text)
        for id in too_large
        if id not in prompt.previewed
    }


def _preview(id: str, text: str, *, roomy: bool) -> str:
    head, tail = (PREVIEW_HEAD, PREVIEW_TAIL) if roomy and len(text) > 2 * PREVIEW_HEAD else (SHORT_PREVIEW, 0)
    return (
        f"[Stored, too large to send whole: {len(text):,} characters, {_shape(text)}. "
        f'Page or search it with read_result, id "{id}".]\n{text[:head]}\n[…]\n{text[len(text) - tail :]}'
    )


def _shape(text: str) -> str:
    try:
        if len(text) <= LONGEST_PARSED:
            return "JSON shaped " + shorten(_outline(json.loads(text), depth=3), 400)
    except ValueError, RecursionError:
        pass
    return f"{text.count(chr(10), 0, -1) + 1:,} lines"


def _outline(value: object, depth: int) -> str:
    if isinstance(value, dict) and depth:
        return "{" + ", ".join(f"{key}: {_outline(item, depth - 1)}" for key, item in islice(value.items(), 20)) + "}"
    if isinstance(value, list) and value and depth:
        return f"[{len(value):,} × {_outline(value[0], depth - 1)}]"
    return "null" if value is None else type(value).__name__


def _matches(text: str, search: str, offset: int, room: int) -> str:
    pattern = re.compile(re.escape(search), re.IGNORECASE)
    lines: list[str] = []
    while match := pattern.search(text, offset):
        # The match's own line, or its surroundings where lines are long.
        start, end = max(0, match.start() - MATCH_MARGIN), match.end() + MATCH_MARGIN
        start = text.rfind("\n", start, match.start()) + 1 or start
        end = end if (line_end := text.find("\n", match.end(), end)) < 0 else line_end
        line = f"{start}: {text[start:end]}"
        room -= len(line.encode()) + 1
        if room < 0 and lines:
            return "\n".join([f"[Matches, each behind its offset; for more, add offset={match.start()}.]", *lines])
        lines.append(line)
        # A match that the excerpt cuts through must still be found.
        offset = max(match.end(), end - len(search) + 1)
    return "\n".join(["[All matches, each behind its offset.]", *lines]) if lines else "[No match.]"
