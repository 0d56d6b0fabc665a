"""The card between the transcript and the prompt, on which waiting calls are answered."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from host.core.policy import Grant
from host.core.ports import Answer, ApprovalRequest
from host.core.tools import Tool
from host.core.wire import Json
from host.ui.approval import card
from host.ui.approval.always import AlwaysDialog, NoGrantDialog
from host.ui.forms import pause
from host.ui.forms.dialog import Dialog, key_hints
from host.ui.forms.form import FormDialog
from host.ui.forms.sheet import Passage, Sheet
from host.ui.forms.symbols import as_json, reveal_line
from host.ui.forms.text_box import TextBox

T = TypeVar("T")

KEYS = {"y": "allow", "a": "always…", "e": "edit", "n": "deny", "r": "deny with reason"}
ALLOW_ALL = "ctrl+y"
"""Not a letter: no sentence that is typed by mistake can start with it."""


@dataclass(eq=False)
class Waiting:
    request: ApprovalRequest
    answer: asyncio.Future[Answer]
    arguments: Json
    """As shown, and so as sent."""
    passages: list[Passage]
    places: range = range(0)
    """Those of its passages on the sheet."""
    listed: float = field(default_factory=pause.now)

    def settle(self, allowed: bool, reason: str = "", grants: tuple[Grant, ...] = ()) -> None:
        if not self.answer.done():
            edited = self.arguments if allowed and self.arguments is not self.request.arguments else None
            self.answer.set_result(Answer(allowed, reason, edited, grants))

    def edit(self, arguments: Json) -> None:
        proposed = self.request.arguments
        self.arguments = proposed if as_json(arguments) == as_json(proposed) else arguments
        self.passages = card.passages(self.request, self.arguments)


class ApprovalDesk(Vertical, can_focus=True):
    PAUSE: ClassVar[float] = pause.SECONDS
    DEFAULT_CSS = """
    ApprovalDesk {
        display: none;
        height: auto;
        padding: 0 0 0 1;
        border: round $foreground 40%;
        border-title-color: $foreground;
        border-subtitle-color: $foreground;
        border-subtitle-align: left;
        &.-armed { border: round $warning; }
        & > Sheet { max-height: 40vh; }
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
        self._listed: list[Waiting] = []
        self._current: Waiting | None = None
        self._dialog: Dialog[Any] | None = None
        self._came_from: Widget | None = None
        self._pause = pause.TypingPause(self, self._pause_changed)
        self._sheet, self._list_keys = Sheet(), Static()
        self._sheet.can_focus = False
        self._reason = TextBox(placeholder="Why not? Claude is told.")

    def compose(self) -> ComposeResult:
        yield from (self._sheet, self._list_keys, self._reason)

    def on_mount(self) -> None:
        self.app.screen_change_signal.subscribe(self, lambda _: self._disarm())

    @property
    def armed(self) -> bool:
        """Whether a key would answer now."""
        return bool(self._current) and self._pause.over and self.screen.focused is self and self.screen.is_active

    async def approve(self, request: ApprovalRequest) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        call = Waiting(request, answer, request.arguments, card.passages(request, request.arguments))
        self._waiting.append(call)
        self.call_later(self._update_list)
        try:
            return await answer
        finally:
            self._waiting.remove(call)
            self.call_later(self._update_list)

    def note_typing(self) -> None:
        self._disarm()
        self._give_focus_back()

    def _update_list(self) -> None:
        before, self._listed = self._listed, [call for call in self._waiting if not call.answer.done()]
        if before == self._listed:
            return
        if self._current not in self._listed:
            later = before[before.index(self._current) :] if self._current else []
            self._current = next((call for call in (*later, *self._listed) if call in self._listed), None)
            self._close_dialogs()
            self._disarm()
            self.call_after_refresh(self._scroll_to_current)
        if not self._listed:
            self._give_focus_back()
        self.display = bool(self._listed)
        self._draw()
        self.post_message(self.Changed(len(self._listed)))

    def _draw(self) -> None:
        current, count, passages = self._current, len(self._listed), list[Passage]()
        if not current:
            self._sheet.show([])
            return
        name, why = reveal_line(current.request.tool.id), card.reason(current.request)
        # A border cuts what is too long for it, so that goes inside.
        headed = count > 1 or cell_len(name + why) > self.app.size.width - 22
        for number, call in enumerate(self._listed, 1):
            heading = f"{reveal_line(call.request.tool.id)} · {card.reason(call.request)}"
            own = [Passage(f"{number}. {heading}" if count > 1 else heading, look="strong")] * headed + call.passages
            call.places = range(len(passages), len(passages) + len(own))
            passages += own
        self._sheet.show(passages, current.places if count > 1 else None)
        note = f" · {self._listed.index(current) + 1} of {count}" if count > 1 else "" if headed else f" · {why}"
        self.border_title = Content.assemble(("Approve?  ", "bold $text-warning"), (name, "bold"), note)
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
        elif self._pause.over:
            self.border_subtitle = key_hints(("Tab", "or click here to answer"))
        else:
            self.border_subtitle = Content.styled(pause.WAITING, "italic")

    def _disarm(self) -> None:
        if self._current:
            self._pause.restart(self.PAUSE)

    def _pause_changed(self) -> None:
        focused = self.screen.focused
        # Typing in another box, such as the search, is not reported here, so there may have been no pause.
        elsewhere = self._reason.display or isinstance(focused, Input)
        if self._current and self._pause.over and self.screen.is_active and not elsewhere:
            self._came_from = self._came_from if focused in (self, None) else focused
            self.screen.set_focus(self)
        self._draw_keys()

    def _give_focus_back(self) -> None:
        if self.screen.focused is self:
            self.screen.set_focus(self._came_from)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw_keys()

    def on_resize(self) -> None:
        self._draw()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._pass_to_prompt(events.Paste(event.text))

    def on_key(self, event: events.Key) -> None:
        key = event.key
        if self._reason.display:
            if key == "escape":
                event.stop()
                self._close_dialogs()
            elif event.is_printable or key == "enter":  # Typed before the box had the focus.
                event.stop()
                self._reason.post_message(events.Key(key, event.character))
        elif self._scroll(key):
            event.stop()
        elif key in (*KEYS, ALLOW_ALL) and self.screen.focused is self:
            event.stop()
            if self._current and self.armed and self._pause.admits(event):
                self._answer(self._current, event)
            else:
                self._disarm()
        elif event.is_printable or key in ("enter", "backspace"):
            event.stop()
            self._pass_to_prompt(events.Key(key, event.character))

    def _pass_to_prompt(self, event: events.Key | events.Paste) -> None:
        """The person has gone on with their draft, and its next letters must not answer."""
        if self._current and not self._dialog:
            self.note_typing()
            if self._came_from:
                self._came_from.post_message(event)

    def _scroll(self, key: str) -> bool:
        """False if the card has no use for the key."""
        sheet, step = self._sheet, -1 if key in ("up", "pageup", "home") else 1
        if not self._current or key not in ("up", "down", "pageup", "pagedown", "home", "end"):
            return False
        lines, view = sheet.lines_of(self._current.places), sheet.in_view
        hidden = lines.stop - view.stop if step > 0 else view.start - lines.start
        place = self._listed.index(self._current) + step
        if hidden > 0:
            reach = {"up": 1, "down": 1, "pageup": len(view), "pagedown": len(view)}.get(key, hidden)
            sheet.scroll_lines(step * min(hidden, reach))
        elif 0 <= place < len(self._listed) and (key in ("up", "down") or sheet.max_scroll_y):
            self._current = self._listed[place]
            self._draw()
            self._scroll_to_current()
        else:
            return not key.startswith("page")
        return True

    def _scroll_to_current(self) -> None:
        if self._current:
            lines, view = self._sheet.lines_of(self._current.places), self._sheet.in_view
            if lines.start < view.start or lines.stop > view.stop:
                self._sheet.scroll_lines(lines.start - view.start)

    def _answer(self, call: Waiting, event: events.Key) -> None:
        if event.key in ("y", "n"):
            call.settle(event.key == "y")
        elif event.key == ALLOW_ALL:
            for listed in self._listed:
                if listed is call or listed.listed + self.PAUSE <= event.time:
                    listed.settle(True)
        elif event.key == "r":
            self._reason.display, self._reason.value = True, ""
            self.screen.set_focus(self._reason)
        elif event.key == "e":
            tool = call.request.tool
            self._open(FormDialog(f"Edit {tool.id}", tool.schema, call.arguments, "review on the card"), call.edit)
        elif call.request.grantable:
            tool = call.request.tool
            dialog = AlwaysDialog(tool, call.arguments, self._conversation_id(), self._tools_of(tool.server))
            self._open(dialog, lambda grants: call.settle(True, grants=grants))
        else:
            self._open(NoGrantDialog(call.request.why), lambda _: None)
        self._update_list()

    def _open(self, dialog: Dialog[T], use: Callable[[T], None]) -> None:
        def closed(result: T | None) -> None:
            self._dialog = None
            if result is not None:
                use(result)
            self._update_list()
            self._draw()

        self._dialog = dialog
        self.app.push_screen(dialog, closed)

    def on_text_box_submitted(self, event: TextBox.Submitted) -> None:
        event.stop()
        if self._current and self._reason.display:
            self._current.settle(False, event.box.value.strip())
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
