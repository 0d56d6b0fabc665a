"""What a reply's content shows: thinking, text with its citations, and the calls that the API ran itself."""

from itertools import groupby, pairwise
from typing import Any

from turnstile.base.wire import Json, dumps, text_block
from turnstile.core.events import CallDecided, CallFinished, CallProposed
from turnstile.ui.transcript.blocks import Answer, Aside, Block
from turnstile.ui.transcript.calls import Call

OPAQUE = ("type", "encrypted_content", "encrypted_stdout")
NOTE_LENGTHS = range(50, 800)
"""A shorter one fits into its folded row."""


class Thinking(Aside):
    """Claude's thinking, folded to a line."""

    def __init__(self, text: str = "") -> None:
        super().__init__("∴", "Thinking", text)


def reply_blocks(content: list[Json], calls: dict[str, Call]) -> list[Block]:
    """A server-side call joins `calls`, since its result may come in a later reply."""
    blocks: list[Block] = []
    for kind, run in groupby(_with_notes_as_text(content), lambda block: block["type"]):
        if kind == "text":
            if (text := _cited(list(run))).strip():
                blocks.append(Answer(text))
        elif kind in ("thinking", "redacted_thinking"):
            blocks.append(Thinking("\n\n".join(block.get("thinking", "") for block in run)))
        elif kind == "server_tool_use":
            for use in run:
                calls[use["id"]] = call = _server_call(use)
                blocks.append(call)
        elif kind.endswith("_tool_result"):
            for result in run:
                if answered := calls.get(result.get("tool_use_id", "")):
                    answered.advance(_server_result(result))
                    answered.changed()
    return blocks


def _with_notes_as_text(content: list[Json]) -> list[Json]:
    """Newer models put their notes to the person into a thinking block of their own, right before a call. Nothing
    marks it, and as a reply's first block it may also be reasoning, which is rarely one short paragraph."""
    shown = list(content)
    for place, (block, following) in enumerate(pairwise(content)):
        if block["type"] == "thinking" and following["type"] in ("tool_use", "server_tool_use"):
            words = block.get("thinking", "").strip()
            if place or (len(words) in NOTE_LENGTHS and "\n\n" not in words):
                after_text = place and content[place - 1]["type"] == "text"
                shown[place] = text_block(f"\n\n{words}" if after_text else words)
    return shown


def _cited(texts: list[Json]) -> str:
    """The API cuts an answer at each citation, in mid-sentence."""
    sources: dict[tuple[str, str], int] = {}
    pieces = []
    for block in texts:
        text = block["text"]
        if citations := block.get("citations"):
            numbers = sorted({sources.setdefault(_source(citation), len(sources) + 1) for citation in citations})
            words = text.rstrip()
            if not words.endswith(("```", "|")):  # A mark there would undo the fence or the table.
                text = words + "".join(f"[{number}]" for number in numbers) + text[len(words) :]
        pieces.append(text)
    if sources:
        pieces.append("\n\n**Sources**\n")
        pieces += [f"\n{n}. {_literal(title)} {_literal(address)}" for (title, address), n in sources.items()]
    return "".join(pieces)


def _source(citation: Json) -> tuple[str, str]:
    address = citation.get("url") or citation.get("source") or ""
    title = citation.get("title") or citation.get("document_title") or ("" if address else "A document")
    return (f"{title} ·" if title and address else title), address


def _literal(text: str) -> str:
    """A page's title must not become Markdown."""
    text = " ".join(text.split())
    escaped = "".join(f"\\{character}" if character in "\\`*_~[]<>&|" else character for character in text)
    return f"&#{ord(text[0])};{escaped[1:]}" if text[:1] and text[0] in "#-+0123456789" else escaped


def _server_call(use: Json) -> Call:
    name = "tool_search" if use["name"].startswith("tool_search") else use["name"]
    call = Call(CallProposed(use["id"], "anthropic", name, use.get("input") or {}), lambda _: None)
    call.advance(CallDecided(use["id"], True, "mode", "server-side"))
    return call


def _server_result(block: Json) -> CallFinished:
    failed = False
    content: Any = block.get("content")
    match content:
        case {"error_code": code}:
            text, failed = f"{code} {content.get('error_message') or ''}", True
        case {"tool_references": list(references)}:
            text = "\n".join(str(reference.get("tool_name")) for reference in references) or "No tool was found."
        case list(pages):
            text = "\n".join(f"{page.get('title')}\n  {page.get('url')}" for page in pages) or "No page was found."
        case {"url": url, "content": {"source": source}}:
            text = f"{url}\n\n{source['data'] if source.get('type') == 'text' else source.get('media_type')}"
        case dict():
            text = dumps({key: value for key, value in content.items() if key not in OPAQUE and value not in ("", [])})
            failed = bool(content.get("return_code"))
        case _:
            text = dumps(content)
    return CallFinished(block["tool_use_id"], "failed" if failed else "done", [text_block(text)])
