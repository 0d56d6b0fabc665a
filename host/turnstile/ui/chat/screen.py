"""The chat's layout and its keys. All here is in the first frame; `body` is filled when the backend arrives."""

import time
from typing import TYPE_CHECKING, ClassVar, Protocol

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import OptionList, Static

from turnstile.ui.chat.activity import Activity
from turnstile.ui.chat.bars import StatusLine, TopBar
from turnstile.ui.chat.outbox import Outbox
from turnstile.ui.prompt.box import Prompt
from turnstile.ui.prompt.menu import Menu

if TYPE_CHECKING:
    from turnstile.ui.approval.card import ApprovalCard
    from turnstile.ui.transcript.widget import Transcript

TWICE_SECONDS = 2.0


class Run(Protocol):
    """What Esc and Enter do to the work in hand."""

    def interrupt(self) -> bool: ...

    def take_offer(self) -> None: ...


class Controls(Protocol):
    """What the screen's keys act on."""

    transcript: Transcript

    @property
    def runner(self) -> Run: ...

    def run_command(self, name: str) -> None: ...

    async def open_palette(self) -> None: ...

    def open_find(self) -> None: ...

    async def cycle_mode(self) -> None: ...

    def calls_wait(self, waiting: int) -> None: ...


class ChatScreen(Screen[None]):
    """Lays the chat out and routes its keys. Until it has `controls`, it keeps them for later."""

    AUTO_FOCUS = None
    DEFAULT_CSS = """
    ChatScreen {
        overflow: hidden;
        ToastRack { dock: top; align: right top; }
        #body { height: 1fr; }
        #entry { height: auto; padding: 0 1; background: $surface; }
        #entry:focus-within { background: $panel; }
        #marker { width: 2; color: $text-muted; }
        #entry:focus-within #marker { color: $text-accent; text-style: bold; }
        &.-allow-all #entry { background: $error 25%; }
    }
    """
    # Those with priority move the focus, which has to happen before the next key is routed.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "escape"),
        Binding("ctrl+c", "cancel"),
        Binding("f1", "command('help')"),
        Binding("f2,ctrl+t", "command('mcp')"),
        Binding("f3", "command('sent')"),
        Binding("ctrl+g", "command('editor')"),
        Binding("pageup", "page_up"),
        Binding("pagedown", "page_down"),
        Binding("ctrl+p", "palette", priority=True),
        Binding("ctrl+f", "find", priority=True),
        Binding("shift+tab", "cycle_mode", priority=True),
    ]

    def __init__(self, *, demo: bool) -> None:
        super().__init__()
        self.top_bar = TopBar(demo=demo)
        self.body = Vertical(id="body")
        self.activity = Activity()
        self.prompt = Prompt(Menu())
        self.status_line = StatusLine()
        self.outbox = Outbox(self.activity)
        self.controls: Controls | None = None
        self.early_actions: list[str] = []
        """Those of keys that were pressed before there were controls."""
        self._quit_by = 0.0

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self.body, self.activity, self.prompt.menu)
        yield Horizontal(Static(">", id="marker"), self.prompt, id="entry")
        yield self.status_line

    def on_mount(self) -> None:
        self.focus_prompt()

    def focus_prompt(self) -> None:
        self.set_focus(self.prompt, scroll_visible=False)

    def refresh_bars(self) -> None:
        self.top_bar.refresh()
        self.status_line.refresh()

    def on_prompt_sent(self, message: Prompt.Sent) -> None:
        if message.draft.text.strip():
            self.activity.hint()
            self.outbox.put(message.draft)
        elif self.controls:
            self.controls.runner.take_offer()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        if message.option_list is self.prompt.menu:
            self.prompt.take(self.prompt.menu.suggestions[message.option_index])
            self.focus_prompt()

    # Quoted, because Textual reads the signature of a handler, and this file does not import the card.
    def on_approval_card_changed(self, message: "ApprovalCard.Changed") -> None:  # noqa: UP037
        if self.controls:
            self.controls.calls_wait(message.waiting)

    def on_descendant_focus(self) -> None:
        self.status_line.reading = self.controls is not None and self.focused is self.controls.transcript

    def on_key(self, event: events.Key) -> None:
        """Text that the focused widget has no use for belongs in the prompt."""
        if event.is_printable and event.key not in self.active_bindings:
            event.stop()
            self.focus_prompt()
            self.prompt.post_message(events.Key(event.key, event.character))

    def on_paste(self, event: events.Paste) -> None:
        if self.focused is not self.prompt:
            self.focus_prompt()
            self.prompt.post_message(events.Paste(event.text))

    def action_escape(self) -> None:
        self.activity.hint()
        if self.controls and self.focused is self.controls.transcript:
            self.focus_prompt()
        else:
            self._interrupt()

    def action_cancel(self) -> None:
        if self.get_selected_text():
            self.action_copy_text()
            self.clear_selection()
            self.activity.hint("Copied.")
        elif self._interrupt():
            return
        elif self.prompt.text:
            self.prompt.rewrite("")
            self.activity.hint("Ctrl+Z brings the draft back.")
        elif time.monotonic() < self._quit_by:
            self.call_later(self.app.action_quit)
        else:
            self._quit_by = time.monotonic() + TWICE_SECONDS
            self.activity.hint("Press Ctrl+C again to quit.")

    def action_command(self, name: str) -> None:
        if controls := self._controls_for(f"command({name!r})"):
            controls.run_command(name)

    async def action_palette(self) -> None:
        if controls := self._controls_for("palette"):
            await controls.open_palette()

    def action_find(self) -> None:
        if controls := self._controls_for("find"):
            controls.open_find()

    async def action_cycle_mode(self) -> None:
        if controls := self._controls_for("cycle_mode"):
            await controls.cycle_mode()

    def action_page_up(self) -> None:
        if self.controls:
            self.controls.transcript.page_up()

    def action_page_down(self) -> None:
        if self.controls:
            self.controls.transcript.page_down()

    def _controls_for(self, action: str) -> Controls | None:
        if not self.controls:
            self.early_actions.append(action)
        return self.controls

    def _interrupt(self) -> bool:
        drafts = self.outbox.take_back()
        if drafts:
            self.prompt.give_back(*drafts)
        interrupted = self.controls is not None and self.controls.runner.interrupt()
        return interrupted or bool(drafts)
