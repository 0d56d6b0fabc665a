"""The card on which waiting calls are answered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.widgets import Static, TextArea

from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval import hints
from turnstile.ui.approval.batch_view import BatchView
from turnstile.ui.approval.body import CardBody
from turnstile.ui.approval.dialogs import CardDialogs
from turnstile.ui.approval.typing_guard import TypingGuard
from turnstile.ui.approval.waiting import Batch, Place, WaitingCall
from turnstile.ui.widgets import pause
from turnstile.ui.widgets.dialog import key_hints
from turnstile.ui.widgets.text_box import TextBox

ALLOW_ALL = "ctrl+y"
"""Not a letter: no sentence that is typed by mistake can start with it."""
ANSWER_KEYS = {"y", "a", "e", "n", "r", "l", ALLOW_ALL}
ALLOWING_KEYS = {"y", "a"}
VIEW_KEYS = {"s", "v"}
SHARE_OF_SCREEN = 0.55
FRAME_COLUMNS = 3


class ApprovalCard(VerticalGroup, can_focus=True):
    """Gathers the calls that wait, and turns the person's keys into their answers."""

    PAUSE: ClassVar[float] = pause.SECONDS
    DEFAULT_CSS = """
    ApprovalCard {
        display: none;
        padding: 0 0 0 1;
        border: round $foreground 40%;
        border-title-color: $foreground;
        border-subtitle-color: $foreground;
        border-subtitle-align: left;
        &.-armed { border: round $text-warning; }
        &.-warns { border: heavy $text-error 60%; }
        &.-warns.-armed { border: heavy $text-error; }
        & > TextBox { display: none; margin-right: 1; max-height: 3; }
    }
    """

    @dataclass
    class Changed(Message):
        waiting: int
        before: int

    def __init__(
        self,
        *,
        show_source: Callable[[ApprovalRequest, Place], None],
        tools_of: Callable[[str], Sequence[Tool]] = lambda _: (),
        prompt: TextArea | None = None,
        share_of_screen: float = SHARE_OF_SCREEN,
    ) -> None:
        """Typing that is no answer goes to `prompt`. `tools_of` a server are offered for a grant."""
        super().__init__()
        self._show_source = show_source
        self._prompt = prompt
        self._share_of_screen = share_of_screen
        self._batch = Batch()
        self._update_due = False
        self._drawn_for = Size()
        self._sources_shown = 0
        self._dialogs = CardDialogs(self, tools_of, self._after_answer)
        self._typing = TypingGuard(self, prompt, self._pause_changed)
        self._body = CardBody(self._batch)
        self._view_keys = Static()
        self._reason = TextBox(placeholder="Why not? Claude is told.")

    def compose(self) -> ComposeResult:
        yield from (self._body, self._view_keys, self._reason)

    def on_mount(self) -> None:
        self.app.screen_change_signal.subscribe(self, lambda _: self._disarm())
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit())

    @property
    def armed(self) -> bool:
        """Whether a key would answer now."""
        ready = self._batch.current and self._typing.pause.over and not self._typing.held
        return bool(ready) and self.screen.focused is self and self.screen.is_active

    async def approve(self, request: ApprovalRequest, job: str = "") -> Answer | None:
        call = WaitingCall(request, job)
        self._batch.calls.append(call)
        self._update_soon()
        try:
            return await call.answer
        finally:
            self._update_soon()

    def put_off_all(self) -> None:
        for call in self._batch.calls:
            call.put_off()

    def note_typing(self) -> None:
        self._disarm()
        self._give_focus_back()

    def _update_soon(self) -> None:
        """Once for all the calls that come or go together."""
        if not self._update_due:
            self._update_due = True
            self.call_later(self._update)

    def _update(self) -> None:
        self._update_due = False
        batch = self._batch
        current = batch.current
        count = len(batch.open)
        batch.update()
        if batch.current is not current:
            self._close_dialogs()
            self._current_changed()
            self._disarm()
        if not batch.open:
            self._body.opened = False
            self._give_focus_back()
        self.display = bool(batch.open)
        self._draw()
        if len(batch.open) != count:
            self.post_message(self.Changed(waiting=len(batch.open), before=count))

    def _current_changed(self) -> None:
        self._typing.held = None
        self._sources_shown = 0
        self._body.diffs = True

    def _fit(self) -> None:
        if self.app.size != self._drawn_for:
            self._draw()

    def _draw(self) -> None:
        self._drawn_for = size = self.app.size
        if call := self._batch.current:
            height = int(size.height * self._share_of_screen)
            self.border_title = self._body.draw(call, size.width - FRAME_COLUMNS, height)
            self.set_class(call.evidence.warns, "-warns")
            self._draw_keys()

    def _draw_keys(self) -> None:
        if not (call := self._batch.current):
            return
        self.set_class(self.armed, "-armed")
        view_keys = hints.for_viewing(call, self._body, several=len(self._batch.open) > 1)
        self._view_keys.update(view_keys)
        self._view_keys.display = bool(view_keys)
        self._view_keys.visible = self.armed
        if self._reason.display:
            self.border_subtitle = key_hints(("Enter", "deny with this reason"), ("Esc", "back"))
        elif self.armed:
            self.border_subtitle = hints.for_answering(self._body, self.app.size.width, drafting=self._typing.has_draft)
        elif self._typing.held or not self.screen.is_active:
            self.border_subtitle = ""
        elif self._typing.pause.over:
            self.border_subtitle = key_hints(("Tab", "or click here to answer"))
        else:
            self.border_subtitle = Content.styled(pause.WAITING, "italic")

    def _disarm(self) -> None:
        if self._batch.current:
            self._typing.restart(self.PAUSE)
            self._draw_keys()

    def _pause_changed(self) -> None:
        # Keys in the transcript or the search are not reported here, so there may have been no pause.
        heard = self.screen.focused in (None, self._prompt) and not self._reason.display
        if self._batch.current and self._typing.pause.over and self.screen.is_active and heard:
            self.screen.set_focus(self)
        self._draw_keys()

    def _give_focus_back(self) -> None:
        if self.screen.focused is self and self._prompt:
            self.screen.set_focus(self._prompt)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._draw_keys()

    @on(BatchView.Moved)
    def _moved(self) -> None:
        self._current_changed()
        self._close_dialogs()
        self._draw()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._pass_to_prompt(events.Paste(event.text))

    def on_key(self, event: events.Key) -> None:
        if not (call := self._batch.current):
            handled = self._typed(event)
        elif self._reason.display:
            handled = self._key_for_reason(event)
        else:
            self._body.note_seen()
            handled = self._navigate(call, event.key) or self._command(call, event) or self._typed(event)
        if handled:
            event.stop()

    def _key_for_reason(self, event: events.Key) -> bool:
        if event.key == "escape":
            self._close_dialogs()
        elif event.is_printable or event.key == "enter":  # Typed before the box had the focus.
            self._reason.post_message(events.Key(event.key, event.character))
        else:
            return False
        return True

    def _navigate(self, call: WaitingCall, key: str) -> bool:
        body = self._body
        if key == "enter" and self._typing.held:  # After a letter: a habit from other programs.
            return True
        if body.tabular and (key == "right" or (key == "enter" and not self._typing.has_draft)):
            body.opened = True
        elif body.opened and len(self._batch.open) > 1 and key in ("left", "escape"):
            body.opened = False
        elif not body.move(key):
            return False
        if self._batch.current is not call:
            self._current_changed()
        self._draw()
        return True

    def _command(self, call: WaitingCall, event: events.Key) -> bool:
        key = event.key
        typing = self._typing
        if key not in ANSWER_KEYS and not (key == "s" and call.places) and not (key == "v" and self._body.has_diff):
            return False
        if not (self.armed and typing.pause.admits(event)):
            # A key that is held down, or was pressed twice for the call before, is dropped.
            repeated = key in ANSWER_KEYS and self.screen.focused is self and not typing.pause.over
            if repeated:
                self._disarm()
            return repeated
        if key == ALLOW_ALL:
            self._allow_all(event.time)
        elif key == "r":
            self._reason.display = True
            self._reason.value = ""
            self.screen.set_focus(self._reason)
        else:
            typing.hold(event, self.PAUSE, partial(self._view if key in VIEW_KEYS else self._answer, call, key))
            self._draw_keys()
        return True

    def _typed(self, event: events.Key) -> bool:
        if typed := event.is_printable or event.key in ("enter", "backspace"):
            self._pass_to_prompt(events.Key(event.key, event.character))
        return typed

    def _pass_to_prompt(self, event: events.Key | events.Paste) -> None:
        if not self._dialogs.is_open:
            self._typing.pass_on(event)
            self.note_typing()

    def _view(self, call: WaitingCall, key: str) -> None:
        if key == "v":
            self._body.diffs = not self._body.diffs
        else:
            self._show_source(call.request, call.places[self._sources_shown % len(call.places)])
            self._sources_shown += 1
        self._disarm()  # The letter may still be the start of a word that is typed slowly.
        self._draw()

    def _answer(self, call: WaitingCall, key: str) -> None:
        actions: dict[str, Callable[[], None]] = {
            "y": call.allow,
            "n": call.deny,
            "l": self.put_off_all,
            "e": partial(self._dialogs.edit, call),
            "a": partial(self._dialogs.always, call),
        }
        if key in ALLOWING_KEYS and self._body.tabular and not call.seen:
            self._body.opened = True  # An answer covers only what was shown.
        else:
            actions[key]()
        self._after_answer()

    def _allow_all(self, pressed: float) -> None:
        calls = self._batch.open
        seen = [call for call in calls if call.seen and call.since + self.PAUSE <= pressed]  # Not one just appearing.
        self._dialogs.allow_all(calls, seen)
        self._after_answer()

    def _after_answer(self) -> None:
        self._disarm()
        self._update()

    def on_text_box_submitted(self, event: TextBox.Submitted) -> None:
        event.stop()
        if self._batch.current and self._reason.display:
            self._batch.current.deny(event.box.value.strip())
            self._update()

    def on_text_area_changed(self, event: TextBox.Changed) -> None:
        event.stop()

    def _close_dialogs(self) -> None:
        self._dialogs.withdraw()
        if self.screen.focused is self._reason:
            self.screen.set_focus(self)
        self._reason.display = False
        self._draw_keys()
