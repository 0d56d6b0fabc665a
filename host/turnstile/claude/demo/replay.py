"""Finds the script's place: the scene for the last prompt is played again over the results that came since."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from turnstile.base.wire import Json, of_type, parse_object, text_of
from turnstile.core.context.compaction import INSTRUCTION
from turnstile.core.context.prompts import NOTE
from turnstile.core.gate.refusals import EDITED

SUMMARY = "The script needs no notes: it looks everything up again for each prompt."
LOST = "The conversation was compacted in the middle of this, and the script lost its place. Send the prompt again."
NO_SERVER = "The loan server is not ready, or lacks a tool that the script needs. F2 shows its state; then ask again."


@dataclass(frozen=True)
class Call:
    """A call that the script makes."""

    name: str
    arguments: Json


@dataclass(frozen=True)
class Turn:
    """One reply of the script."""

    text: str
    calls: Sequence[Call] = ()


@dataclass(frozen=True)
class Outcome:
    """What became of one of the script's calls."""

    proposed: Json
    final: Json
    """The arguments after any edit."""
    data: Json
    """Empty unless the call worked."""
    text: str


Scene = Generator[Turn, list[Outcome], str]
"""Yields turns with calls, is sent their outcomes, and returns its answer."""


def next_turn(body: Json, scene_for: Callable[[str], Scene]) -> Turn:
    messages = body["messages"]
    if messages[-1]["content"][-1].get("text", "").startswith(NOTE + INSTRUCTION.partition("{")[0]):
        return Turn(SUMMARY)
    for start in reversed(range(len(messages))):
        if prompt := _prompt(messages[start]):
            turn = _played(scene_for(prompt), messages[start + 1 :])
            offered = {tool["name"] for tool in body["tools"]}
            return turn if all(call.name in offered for call in turn.calls) else Turn(NO_SERVER)
    return Turn(LOST)


def _prompt(message: Json) -> str | None:
    """Attachments come before the person's own words."""
    texts = [block["text"] for block in of_type(message["content"], "text") if message["role"] == "user"]
    return next((text for text in reversed(texts) if not text.startswith(NOTE)), None)


def _played(scene: Scene, messages: list[Json]) -> Turn:
    try:
        turn = next(scene)
        for reply, answer in zip(messages[::2], messages[1::2], strict=False):
            uses = of_type(reply["content"], "tool_use")
            if [Call(use["name"], use["input"]) for use in uses] != list(turn.calls):
                return Turn(LOST)
            turn = scene.send(list(map(_outcome, uses, answer["content"], strict=False)))
    except StopIteration as end:
        return Turn(end.value)
    return turn


def _outcome(use: Json, result: Json) -> Outcome:
    content, final = result["content"], use["input"]
    if content[0].get("text", "").startswith(EDITED):
        final, content = _object(content[0]["text"][len(EDITED) : -1]) or final, content[1:]
    text = text_of(content)
    return Outcome(use["input"], final, {} if result.get("is_error") else _object(text), text)


def _object(text: str) -> Json:
    with suppress(ValueError):
        return parse_object(text)
    return {}
