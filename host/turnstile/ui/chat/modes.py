"""Changing the permission mode. The way to allow-all always leads through a question."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from turnstile.core.choices import Mode
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.screen import ChatScreen
from turnstile.ui.widgets.dialogs import Choice, Picker

MEANINGS: dict[Mode, str] = {
    "default": "trusted reads run, and all else asks",
    "read-only": "trusted reads run, and all else is refused",
    "ask-all": "every call asks",
    "allow-all": "every call runs, unless a rule says otherwise",
}


class AllowAllQuestion(Picker[Mode]):
    """Asks before every call is let through. Enter alone says no."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("shift+tab", "pass_by", priority=True)]

    def __init__(self, now: Mode) -> None:
        choices = [Choice[Mode](now, f"No, stay in {now}"), Choice[Mode]("allow-all", "Yes, allow every call")]
        about = "Calls that change or send data will run without asking you. Only your ask and deny rules still hold."
        super().__init__("Switch to allow-all?", choices, about=about)
        self.show_keys(("↑↓", "move"), ("Enter", "choose"), ("Shift+Tab", "on to default"), ("Esc", "cancel"))

    def action_pass_by(self) -> None:
        self.close("default")


class Modes:
    """Changes the permission mode, and shows which one is on."""

    def __init__(self, backend: Backend, screen: ChatScreen) -> None:
        self._backend = backend
        self._screen = screen

    @property
    def current(self) -> Mode:
        return self._backend.policy.mode

    async def cycle(self) -> None:
        order = [mode for mode in MEANINGS if self._backend.policy.capped(mode) == mode or mode == self.current]
        await self.change(order[(order.index(self.current) + 1) % len(order)])

    async def change(self, mode: Mode) -> None:
        if (capped := self._backend.policy.capped(mode)) != mode:
            self._screen.activity.hint(f"This machine's policy allows no mode looser than {capped}. See /permissions.")
        elif mode == "allow-all" and self.current != "allow-all":
            await self._screen.app.push_screen(AllowAllQuestion(self.current), self._set)
        else:
            self._set(mode)

    def show(self) -> None:
        self._screen.set_class(self.current == "allow-all", "-allow-all")
        self._screen.refresh_bars()

    def _set(self, mode: Mode | None) -> None:
        if mode:
            self._backend.set_mode(mode)
            self._screen.activity.hint(f"{mode}: {MEANINGS[mode]}.")
            self.show()
