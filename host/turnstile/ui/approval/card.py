"""The card between the transcript and the prompt, on which waiting calls are answered."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.always import AlwaysDialog, NoGrantDialog
from turnstile.ui.approval.waiting import CallList, Waiting
from turnstile.ui.forms.form import FormDialog
from turnstile.ui.prompt.box import Prompt
from turnstile.ui.widgets import pause
from turnstile.ui.widgets.dialog import Dialog, key_hints
from turnstile.ui.widgets.text_box import TextBox

T = TypeVar("T")

KEYS = {"y": "allow", "a": "always…", "e": "edit", "n": "deny", "r": "deny with reason"}
ALLOW_ALL = "ctrl+y"
"""Not a letter: no sentence that is typed by mistake can start with it."""
WITH_DRAFT = 2
"""Of the pause. Someone in the middle of a sentence may only be thinking."""
AFTER_LETTER = 0.25
"""Of the pause. A letter that others follow within this time is the start of a word."""
TITLE_MARGIN = 22


class ApprovalCard(Vertical, can_focus=True):
    PAUSE: ClassVar[float] = pause.SECONDS
    DEFAULT_CSS = """
    ApprovalCard {
        display: none;
        height: auto;
        padding: 0 0 0 1;
        border: round $foreground 40%;
        border-title-color: $foreground;
        border-subtitle-color: $foreground;
        border-subtitle-align: left;
        &.-armed { border: round $text-warning; }
        & > CallList { max-height: 45vh; }
        & > TextBox { display: none; margin-right: 1; max-height: 3; }
    }
    """

    @dataclass
    class Changed(Message):
        waiting: int

    def __init__(self, conversation_id: Callable[[], str], tools_of: Callable[[str], Sequence[Tool]]) -> None:
        super().__init__()
        self._conversation_id, self._tools_of = conversation_id, tools_of
        self._waiting: list[Waiting] = []
        self._dialog: Dialog[Any] | None = None
        self._held: events.Key | None = None
        """A letter that answers unless more follow."""
        self._pause = pause.TypingPause(self, self._pause_changed)
        self._list, self._list_keys = CallList(), Static()
        self._reason = TextBox(placeholder="Why not? Claude is told.")

    def compose(self) -> ComposeResult:
        yield from (self._list, self._list_keys, self._reason)

    def on_mount(self) -> None:
        self._prompt = self.screen.query_one(Prompt)
        self.app.screen_change_signal.subscribe(self, lambda _: self._disarm())

    @property
    def armed(self) -> bool:
        """Whether a key would answer now."""
        ready = self._list.current and self._pause.over and not self._held
        return bool(ready) and self.screen.focused is self and self.screen.is_active

    async def approve(self, request: ApprovalRequest) -> Answer:
        self._waiting.append(call := Waiting(request, asyncio.get_running_loop().create_future()))
        self.call_later(self._update_list)
        try:
            return await call.answer
        finally:
            self._waiting.remove(call)
            self.call_later(self._update_list)

    def note_typing(self) -> None:
        self._disarm()
        self._give_focus_back()

    def _update_list(self) -> None:
        calls, current = [call for call in self._waiting if not call.answer.done()], self._list.current
        if calls == self._list.calls:
            return
        self._list.replace(calls)
        if self._list.current is not current:
            self._held = None
            self._close_dialogs()
            self._disarm()
        if not calls:
            self._give_focus_back()
        self.display = bool(calls)
        self._draw()
        self.post_message(self.Changed(len(calls)))

    def _draw(self) -> None:
        call, count = self._list.current, len(self._list.calls)
        # A border cuts what is too long for it, so that goes inside.
        fits = bool(call and cell_len(call.name + call.why) <= self.app.size.width - TITLE_MARGIN)
        self._list.draw(headed=not fits)
        if call:
            note = f" · {self._list.calls.index(call) + 1} of {count}" if count > 1 else f" · {call.why}" * fits
            self.border_title = Content.assemble(("Approve?  ", "bold $text-warning"), (call.name, "bold"), note)
            self._list_keys.display = count > 1
            self._list_keys.update(key_hints(("↑↓", "choose a call"), ("Ctrl+Y", f"allow all {count} of these")))
            self._draw_keys()

    def _draw_keys(self) -> None:
        self.set_class(self.armed, "-armed")
        self._list_keys.visible = self.armed
        if self._reason.display:
            self.border_subtitle = key_hints(("Enter", "deny with this reason"), ("Esc", "back"))
        elif self.armed:
            self.border_subtitle = key_hints(*KEYS.items())
        elif self._held or not self.screen.is_active:
            self.border_subtitle = ""
        elif self._pause.over:
            self.border_subtitle = key_hints(("Tab", "or click here to answer"))
        else:
            self.border_subtitle = Content.styled(pause.WAITING, "italic")

    def _disarm(self) -> None:
        if self._list.current:
            drafting = self.screen.focused is self._prompt and self._prompt.text
            self._pause.restart(self.PAUSE * (WITH_DRAFT if drafting else 1))
            self._draw_keys()

    def _pause_changed(self) -> None:
        # Keys in the transcript or the search are not reported here, so there may have been no pause.
        heard = self.screen.focused in (None, self._prompt) and not self._reason.display
        if self._list.current and self._pause.over and self.screen.is_active and heard:
            self.screen.set_focus(self)
        self._draw_keys()

    def _give_focus_back(self) -> None:
        if self.screen.focused is self:
            self.screen.set_focus(self._prompt)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw_keys()

    def on_resize(self) -> None:
        self._draw()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._pass_to_prompt(events.Paste(event.text))

    def on_key(self, event: events.Key) -> None:
        key, typed = event.key, event.is_printable or event.key in ("enter", "backspace")
        if self._reason.display:
            if key == "escape":
                self._close_dialogs()
            elif event.is_printable or key == "enter":  # Typed before the box had the focus.
                self._reason.post_message(events.Key(key, event.character))
            else:
                return
        elif self._held and key == "enter":  # A habit from other programs.
            pass
        elif self._list.move(key):
            self._draw()
        elif key in (*KEYS, ALLOW_ALL) and (call := self._list.current) and self.armed and self._pause.admits(event):
            self._take(call, event)
        elif key in (*KEYS, ALLOW_ALL) and self.screen.focused is self and not self._pause.over:
            self._disarm()  # A key that is held down, or was pressed twice for the call before.
        elif typed:
            self._pass_to_prompt(events.Key(key, event.character))
        else:
            return
        event.stop()

    def _pass_to_prompt(self, event: events.Key | events.Paste) -> None:
        """The person has gone on with their draft, and its next letters must not answer."""
        if self._dialog:
            return
        if held := self._held:
            self._held = None
            self._prompt.post_message(events.Key(held.key, held.character))
        self.note_typing()
        self._prompt.post_message(event)

    def _take(self, call: Waiting, event: events.Key) -> None:
        if event.key == ALLOW_ALL:
            for listed in self._list.calls:
                if listed is call or listed.since + self.PAUSE <= event.time:  # Not one that has only just appeared.
                    listed.settle(True)
            self._update_list()
        elif event.key == "r":
            self._reason.display, self._reason.value = True, ""
            self.screen.set_focus(self._reason)
        else:
            self._held = event
            self._draw_keys()
            # Behind the keys that are queued by then, first at the app and then here.
            answer = partial(self.app.call_later, self.call_later, self._answer, call, event)
            self.set_timer(self.PAUSE * AFTER_LETTER, answer)

    def _answer(self, call: Waiting, event: events.Key) -> None:
        if event is not self._held:
            return
        self._held, tool = None, call.request.tool
        if event.key in ("y", "n"):
            call.settle(event.key == "y")
        elif event.key == "e":
            self._open(FormDialog(f"Edit {tool.id}", tool.schema, call.arguments, "review on the card"), call.edit)
        elif call.request.grantable:
            dialog = AlwaysDialog(tool, call.arguments, self._conversation_id(), self._tools_of(tool.server))
            self._open(dialog, lambda grants: call.settle(True, grants=grants))
        else:
            self._open(NoGrantDialog(call.request.why), lambda _: None)
        self._disarm()
        self._update_list()

    def _open(self, dialog: Dialog[T], use: Callable[[T], None]) -> None:
        def closed(result: T | None) -> None:
            self._dialog = None
            if result is not None:
                use(result)
            self._disarm()
            self._update_list()
            self._draw()

        self._dialog = dialog
        self.app.push_screen(dialog, closed)

    def on_text_box_submitted(self, event: TextBox.Submitted) -> None:
        event.stop()
        if self._list.current and self._reason.display:
            self._list.current.settle(False, event.box.value.strip())
            self._update_list()

    def on_text_area_changed(self, event: TextBox.Changed) -> None:
        event.stop()

    def _close_dialogs(self) -> None:
        if self._dialog:
            self._dialog.withdraw()
        if self.screen.focused is self._reason:
            self.screen.set_focus(self)
        self._reason.display = False
        self._draw_keys()
