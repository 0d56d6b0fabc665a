"""The desk between a stand-in transcript and prompt, for what the whole app cannot be made to do on cue."""

import asyncio

from textual.app import App
from textual.widgets import Static, TextArea

from host.core.ports import ApprovalRequest
from host.core.tools import Tool
from host.ui.approval.desk import ApprovalDesk

SCHEMA = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "to": {"type": "string"}},
    "required": ["amount"],
}
PAY = Tool("bank", "pay", "Pays.", SCHEMA, {"readOnlyHint": False})
LOOKUP = Tool("bank", "lookup", "Looks up.", {"type": "object"}, {"readOnlyHint": True})


class Bench(App):
    CSS = "#transcript { height: 1fr; } #prompt { height: 3; }"

    def __init__(self):
        super().__init__()
        self.desk = ApprovalDesk(lambda: "conversation-1", lambda server: [PAY, LOOKUP])
        self.prompt = TextArea(id="prompt")
        self.counts, self.bubbled = [], []

    def compose(self):
        yield from (Static(id="transcript"), self.desk, self.prompt)

    def on_mount(self):
        self.prompt.focus()

    def on_text_area_changed(self):
        self.desk.note_typing()

    def on_approval_desk_changed(self, event):
        self.counts.append(event.waiting)

    def on_key(self, event):
        self.bubbled.append(event.key)

    def ask(self, arguments, tool=PAY, why="changes data", grantable=True, **more):
        return asyncio.create_task(self.desk.approve(ApprovalRequest("id", tool, arguments, why, grantable, **more)))
