"""Events of a conversation, and an app that holds only a transcript."""

import base64
import io
import json
from contextlib import asynccontextmanager
from dataclasses import replace

from PIL import Image
from textual.app import App

from turnstile.base.wire import text_block
from turnstile.core import events
from turnstile.ui.transcript.widget import Transcript


class Reader(App):
    AUTO_FOCUS = None

    def __init__(self, history=(), stored=None):
        super().__init__()
        self.transcript, self.history, self.typed = Transcript((stored or {}).get), history, []

    def compose(self):
        yield self.transcript

    def on_mount(self):
        self.transcript.load(self.history)

    def on_key(self, event):
        self.typed.append(event.key)

    def rows(self):
        """What is on screen, less the scrollbar."""
        self.transcript.paint()
        return [strip.text[:-2].rstrip() for strip in self.transcript.render_lines(self.transcript.size.region)]

    def text(self):
        return "\n".join(self.rows()).rstrip()

    def squeezed(self):
        return [" ".join(row.split()) for row in self.rows() if row.strip()]

    def marked(self):
        strips = self.transcript.render_lines(self.transcript.size.region)
        return [span.text for strip in strips for span in strip if span.style.reverse]

    def row_of(self, words):
        return next(y for y, row in enumerate(self.rows()) if words in row)


def reply(*content, use="kept", **fields):
    blocks = [text_block(block) if isinstance(block, str) else block for block in content]
    usual = {"stop_reason": "end_turn", "usage": {"input_tokens": 900, "output_tokens": 80}, "cost": 0.02, "seconds": 2}
    return events.ReplyReceived("claude-opus-5-5", blocks, use=use, **usual | fields)


def call(call_id, name, arguments, result="ok", outcome="done", *, stored=False, parent=None):
    """Proposed, decided, started and finished."""
    content = (
        result if isinstance(result, list) else [text_block(result if isinstance(result, str) else json.dumps(result))]
    )
    return [
        events.CallProposed(call_id, *name.split("."), arguments, parent=parent),
        events.CallDecided(call_id, True, "mode", "trusted read", parent=parent),
        events.CallStarted(call_id, True, parent=parent),
        events.CallFinished(call_id, outcome, content, 0.004, stored, parent=parent),
    ]


def read(key, result="ok", outcome="done", *, parent=None):
    proposed, *rest = call(f"read{key}", "bank.lookup", {"key": key}, result, outcome, parent=parent)
    return [replace(proposed, read_only=True), *rest]


def program(code):
    """The events that start the program `p`, and the one that ends it."""
    proposed, decided, started, finished = call("p", "turnstile.run_program", {"code": code})
    return [proposed, decided, replace(started, resumable=True)], finished


def exchanges(count):
    answer = "## Finding {0}\n\nThe **cash flow** of case {0} covers it.\n\n- rose\n- held\n\n```python\nx = {0}\n```"
    return [e for n in range(count) for e in (events.PromptSent(f"Question {n}?"), reply(answer.format(n)))]


def image(size=(120, 60)):
    Image.merge("RGB", [Image.linear_gradient("L").rotate(turn).resize(size) for turn in (0, 90, 180)]).save(
        data := io.BytesIO(), "PNG"
    )
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
    return {"type": "image", "source": source}


@asynccontextmanager
async def reading(history=(), stored=None, size=(80, 24)):
    app = Reader(history, stored)
    async with app.run_test(size=size) as pilot:
        yield app, pilot
