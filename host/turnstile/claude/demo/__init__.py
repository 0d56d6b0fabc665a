"""The demo's stand-in for the Messages API. It keeps no state, so a paused job can go on in another process."""

import json
import uuid
from collections.abc import Iterator

import httpx2

from turnstile.base.wire import Json, dumps
from turnstile.claude.demo.replay import Turn, next_turn
from turnstile.claude.demo.scenes import scene_for

NO_USAGE = {"input_tokens": 0, "output_tokens": 0}


def respond(request: httpx2.Request) -> httpx2.Response:
    if request.url.path != "/v1/messages":
        error = {"type": "not_found_error", "message": "The demo has only its script."}
        return httpx2.Response(404, json={"type": "error", "error": error})
    body = json.loads(request.content)
    events = _events(body["model"], next_turn(body, scene_for))
    stream = "".join(f"event: {event['type']}\ndata: {dumps(event)}\n\n" for event in events)
    return httpx2.Response(200, headers={"content-type": "text/event-stream"}, text=stream)


def _events(model: str, turn: Turn) -> Iterator[Json]:
    blocks: list[tuple[Json, Json]] = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})]
    for call in turn.calls:
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": call.name, "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": dumps(call.arguments)}))

    message = {"type": "message", "id": f"msg_{uuid.uuid4().hex[:24]}", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": NO_USAGE}}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop_reason = "tool_use" if turn.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": NO_USAGE}
    yield {"type": "message_stop"}
