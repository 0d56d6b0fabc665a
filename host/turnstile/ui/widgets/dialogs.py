"""Small questions: pick one of a list, or fill in a few lines."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from turnstile.base.errors import TurnstileError
from turnstile.privacy.hidden_characters import JOINERS, is_hidden
from turnstile.render.safe import one_line, visible
from turnstile.ui.prompt.history import matches
from turnstile.ui.prompt.menu import ChoiceList, two_columns
from turnstile.ui.widgets.dialog import Dialog, prose


class SmallDialog[T](Dialog[T]):
    """A short question near the top of the screen."""

    DEFAULT_CSS = """
    SmallDialog {
        align: center top;
        & > #frame { margin: 2 1 0 1; max-height: 90%; }
        Input, Input:focus { margin-bottom: 1; padding: 0 1; background: $primary 20%; }
        .about { margin-bottom: 1; }
    }
    """

    def __init__(self, title: str, about: str = "") -> None:
        super().__init__(title)
        self.about = prose(about, "about")
        self.problem = prose("", "warning")
        self.about.display = bool(about)
        self.problem.display = False

    def show_problem(self, text: str) -> None:
        self.problem.update(Content(visible(text)))
        self.problem.display = bool(text)


class PlainInput(Input):
    """An input that leaves out hidden characters, which it would draw as they are."""

    def replace(self, text: str, start: int, end: int) -> None:
        super().replace("".join(c for c in text if c in JOINERS or not is_hidden(c)), start, end)


def line_input(placeholder: str, value: str = "", *, password: bool = False) -> Input:
    field = PlainInput(one_line(value), placeholder, password=password, compact=True)
    field.cursor_blink = False
    return field


@dataclass(frozen=True)
class Choice[T]:
    """A line of a picker, and what choosing it gives."""

    value: T
    label: str
    detail: str = ""


type Find[T] = Callable[[str], Awaitable[Sequence[Choice[T]]]]


def among[T](choices: Sequence[Choice[T]]) -> Find[T]:
    """A search of a fixed list, in which matching labels come before matching details."""

    async def find(query: str) -> list[Choice[T]]:
        found = (choice for choice in choices if matches(query, f"{choice.label} {choice.detail}"))
        return sorted(found, key=lambda choice: not matches(query, choice.label))

    return find


class Picker[T](SmallDialog[T]):
    """Given a function, it has a search line and lists what the function finds for it."""

    DEFAULT_CSS = "Picker ChoiceList { max-height: 60vh; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
        Binding("enter", "choose"),
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[T]] | Find[T],
        *,
        about: str = "",
        query: str = "",
        current: T | None = None,
        preview: Callable[[T], None] = lambda _: None,
    ) -> None:
        super().__init__(title, about)
        self.show_keys(("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel"))
        self._choices = choices
        self._current = current
        self._preview = preview
        self._search = line_input("Type to search", query)
        self._list = ChoiceList()
        self._listed: Sequence[Choice[T]] = ()
        self._listed_for: str | None = None
        self._searching = asyncio.Lock()

    def contents(self) -> ComposeResult:
        yield self.about
        if callable(self._choices):
            yield self._search
        yield from (self._list, self.problem)

    async def on_mount(self) -> None:
        if callable(self._choices):
            self.set_focus(self._search)
        await self._catch_up()

    @work
    async def on_input_changed(self) -> None:
        await self._catch_up()

    async def on_input_submitted(self) -> None:
        await self.action_choose()

    async def on_option_list_option_selected(self) -> None:
        await self.action_choose()

    def on_option_list_option_highlighted(self) -> None:
        if self.is_active and self._list.highlighted is not None:
            self._preview(self._listed[self._list.highlighted].value)

    async def action_move(self, step: int) -> None:
        await self._catch_up()
        if self._list.highlighted is not None:
            self._list.highlighted = max(0, self._list.highlighted + step)

    async def action_choose(self) -> None:
        await self._catch_up()
        if self._list.highlighted is not None:
            self.close(self._listed[self._list.highlighted].value)

    async def _catch_up(self) -> None:
        """One search runs at a time, and the next is for all that was typed meanwhile."""
        async with self._searching:
            if (query := self._search.value) != self._listed_for:
                await self._fill(query)

    async def _fill(self, query: str) -> None:
        problem = "Nothing matches." if query else "There is nothing here yet."
        try:
            self._listed = await self._choices(query) if callable(self._choices) else self._choices
        except TurnstileError as error:
            self._listed = ()
            problem = str(error)
        self._listed_for = query
        values = [choice.value for choice in self._listed]
        self._list.set_options(two_columns([(choice.label, choice.detail) for choice in self._listed]))
        if values:
            self._list.highlighted = values.index(self._current) if not query and self._current in values else 0
        self.show_problem("" if values else problem)


def confirmation(title: str, about: str, no: str, yes: str) -> Picker[bool]:
    """Enter alone says no."""
    return Picker(title, [Choice(False, no), Choice(True, yes)], about=about)


class Ask(SmallDialog[list[str]]):
    """Stays open until `check`, which raises TurnstileError, takes the answers."""

    def __init__(self, title: str, about: str, fields: dict[str, Input], check: Callable[..., object]) -> None:
        super().__init__(title, about)
        self.show_keys(("Enter", "go on"), ("Esc", "cancel"))
        self._fields = fields
        self._check = check

    def contents(self) -> ComposeResult:
        yield self.about
        for label, field in self._fields.items():
            yield from (prose(label, "muted"), field)
        yield self.problem

    def on_mount(self) -> None:
        self.set_focus(self.query(Input).first())

    def on_input_submitted(self, event: Input.Submitted) -> None:
        fields = list(self._fields.values())
        if event.input is not fields[-1]:
            self.focus_next()
            return
        values = [field.value.strip() for field in fields]
        try:
            self._check(*values)
        except TurnstileError as error:
            self.show_problem(str(error))
        else:
            self.close(values)
