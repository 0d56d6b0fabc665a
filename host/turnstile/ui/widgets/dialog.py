"""The frame that all dialogs and panels share."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Static, TextArea

from turnstile.render import safe
from turnstile.ui.widgets import pause


def key_hints(*hints: tuple[str, str]) -> Content:
    return Content("   ").join(Content.assemble((key, "bold $text-accent"), " ", meaning) for key, meaning in hints)


def prose(text: str, classes: str = "", id: str | None = None) -> Static:
    return Static(Content(safe.visible(text)), classes=classes, id=id)


class Buttons(HorizontalGroup):
    """A dialog's buttons, in a row at its foot."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,up", "app.focus_previous", show=False),
        Binding("right,down", "app.focus_next", show=False),
    ]
    DEFAULT_CSS = """
    Buttons {
        dock: bottom;
        height: 2;
        padding-top: 1;
        & > Button.-style-default { margin-right: 2; min-width: 10; background: $foreground 15%; }
    }
    """

    def __init__(self, **labels: str) -> None:
        super().__init__(*(Button(label, id=name, compact=True) for name, label in labels.items()))


class Dialog[T](ModalScreen[T]):
    """Esc dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close", show=False)]
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > #frame {
        width: 100;
        max-width: 100%;
        height: auto;
        max-height: 100%;
        overflow-y: auto;
        scrollbar-size-vertical: 1;
        scrollbar-background: transparent;
        padding: 0 1;
        background: $surface;
        border: round $primary;
        border-title-color: $foreground;
        border-title-style: bold;
        border-subtitle-color: $foreground;
        border-subtitle-align: left;
    }
    Dialog .muted { color: $foreground 65%; }
    Dialog .heading { text-style: bold; margin-top: 1; }
    Dialog .warning { color: $text-warning; text-style: bold; }
    Dialog .problem { color: $text-error; }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self.frame = Vertical(id="frame")
        self.frame.border_title = Content(safe.one_line(title))
        self._withdrawn = False

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.contents()

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def show_keys(self, *hints: tuple[str, str]) -> None:
        self.frame.border_subtitle = key_hints(*hints)

    def close(self, result: T | None = None) -> None:
        # Dismissing pops whichever screen is on top, so a doubled key must not do it twice.
        if self.is_active:
            self.dismiss(result)

    def action_close(self) -> None:
        self.close()

    def withdraw(self) -> None:
        """Closes it now, or as soon as no other screen covers it."""
        self._withdrawn = True
        self.call_later(self.action_close)

    def on_screen_resume(self) -> None:
        if self._withdrawn:
            self.action_close()


class UnaskedDialog[T](Dialog[T]):
    """Appears while the person may be typing, so it takes no keys until they have paused."""

    PAUSE: ClassVar[float] = pause.SECONDS
    AUTO_FOCUS = ""

    def __init__(self, title: str, *keys: tuple[str, str]) -> None:
        super().__init__(title)
        self._keys = keys
        self.pause = pause.TypingPause(self, self._pause_changed)

    @property
    def armed(self) -> bool:
        return self.pause.over

    def on_mount(self) -> None:
        self._pause_changed()

    def on_screen_resume(self) -> None:
        self.pause.restart(self.PAUSE)

    def on_key(self, event: events.Key) -> None:
        if not self.pause.admits(event):
            event.stop()
            event.prevent_default()
            self._pass_on(events.Key(event.key, event.character) if event.is_printable else None)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        if not self.armed:
            self._pass_on(events.Paste(event.text))

    def take_focus(self) -> None:
        self.focus_next()

    def _pass_on(self, text: events.Key | events.Paste | None) -> None:
        """What is typed ahead belongs to the draft underneath."""
        self.pause.restart(self.PAUSE)
        if text and self.is_active and isinstance(draft := self.app.screen_stack[-2].focused, TextArea):
            draft.post_message(text)

    def _pause_changed(self) -> None:
        if self.armed:
            self.show_keys(*self._keys)
            self.take_focus()
        else:
            self.frame.border_subtitle = Content.styled(pause.WAITING, "italic")
            self.set_focus(None)
