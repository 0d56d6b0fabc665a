"""Results that are too large to send whole: a preview goes to Claude, which can page and search the rest."""

import json
import re
from itertools import islice

from turnstile.base.wire import BYTES_PER_TOKEN, MEDIA, Json, of_type, shorten, text_block, text_of, text_tokens
from turnstile.core.options import ContextOptions
from turnstile.core.ports import Journal
from turnstile.core.tools.tool import Result

PREVIEW_HEAD, PREVIEW_TAIL = 1000, 300
SHORT_PREVIEW = 200
ALWAYS_WHOLE_TOKENS = 150
PAGE_TOKENS = 5000
MATCH_MARGIN = 150
LONGEST_PARSED = 5_000_000


class ResultBudget:
    """The room that the results of one turn share, first come first served."""

    def __init__(self, options: ContextOptions, window: int, journal: Journal) -> None:
        self.each = min(options.result_tokens, window // 8)
        self._left = min(options.turn_tokens, window // 5)
        self._journal = journal

    def fit(self, call_id: str, content: list[Json]) -> tuple[list[Json], bool]:
        """The content to send, and whether the whole was stored instead."""
        text = text_of(content)
        stored = text_tokens(text) > max(ALWAYS_WHOLE_TOKENS, min(self.each, self._left))
        if stored:
            self._journal.store_result(call_id, text)
            text = _preview(call_id, text, roomy=self._left > PREVIEW_HEAD)
            content = [text_block(text), *of_type(content, *MEDIA)]
        self._left -= text_tokens(text)
        return content, stored

    def read(self, arguments: Json) -> Result:
        text = self._journal.result(arguments["id"])
        if text is None:
            return Result.of("No result is stored under that id. Use the id of the tool call.", "failed")
        # Less a margin for the heading, so that a page is never itself stored.
        room = max(SHORT_PREVIEW, min(PAGE_TOKENS, self.each, self._left) * BYTES_PER_TOKEN - SHORT_PREVIEW)
        offset = int(arguments.get("offset", 0))
        if search := arguments.get("search"):
            return Result.of(_matches(text, search, offset, room))
        page = text[offset : offset + room].encode()[:room].decode(errors="ignore")
        end = offset + len(page)
        rest = f"go on with offset={end}" if end < len(text) else "this is the end"
        return Result.of(f"[Characters {offset} to {end} of {len(text)}; {rest}.]\n{page}")


def _preview(call_id: str, text: str, *, roomy: bool) -> str:
    head, tail = (PREVIEW_HEAD, PREVIEW_TAIL) if roomy and len(text) > 2 * PREVIEW_HEAD else (SHORT_PREVIEW, 0)
    return (
        f"[Stored, too large to send whole: {len(text):,} characters, {_shape(text)}. "
        f'Page or search it with read_result, id "{call_id}".]\n{text[:head]}\n[…]\n{text[len(text) - tail :]}'
    )


def _shape(text: str) -> str:
    try:
        if len(text) <= LONGEST_PARSED:
            return "JSON shaped " + shorten(_outline(json.loads(text), depth=3), 400)
    except (ValueError, RecursionError):
        pass
    return f"{text.count(chr(10)) + 1:,} lines"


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
