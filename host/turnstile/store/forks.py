"""Which events a copy of a conversation starts with."""

from turnstile.base.errors import UsageError
from turnstile.core.conversation import Conversation
from turnstile.core.events import Event, PromptSent, ReplyReceived, RunStarted
from turnstile.core.gate.closing import close_open_calls

CAUSE = "this copy was forked off (the original conversation keeps the call, and may carry it out)"


def forked(events: list[Event], before_prompt: int | None) -> list[Event]:
    cut = len(events) if before_prompt is None else _cut(events, before_prompt)
    copy, conversation = list[Event](), Conversation()

    def keep(event: Event) -> None:
        copy.append(event)
        conversation.apply(event)

    for event in events[:cut]:
        keep(event)
    # What became of the calls that were open at the cut has happened in the world, whichever copy goes on.
    open_ids = {call.id for call in conversation.open_calls}
    for event in events[cut:]:
        if (event.parent or getattr(event, "call_id", None)) in open_ids:
            keep(event)
    close_open_calls(conversation, CAUSE, keep)
    return copy


def _cut(events: list[Event], prompt: int) -> int:
    """Where the prompt's run starts. A prompt that joined a run midway is cut off alone."""
    places = [place for place, event in enumerate(events) if isinstance(event, PromptSent) and not event.parent]
    if not 0 <= prompt < len(places):
        raise UsageError(f"There is no prompt {prompt + 1} to fork from: the conversation has {len(places)}.")
    for place in reversed(range(places[prompt])):
        if isinstance(events[place], RunStarted):
            return place
        if isinstance(events[place], PromptSent | ReplyReceived):
            break
    return places[prompt]
