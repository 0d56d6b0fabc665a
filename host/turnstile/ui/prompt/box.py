"""The text area in which the person writes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.actions import SkipAction
from textual.binding import Binding
from textual.message import Message
from textual.widgets import TextArea

from turnstile.base.wire import well_formed
from turnstile.privacy.hidden_characters import UNUSUAL
from turnstile.render.safe import visible
from turnstile.ui.prompt.draft import FOLDED, Draft, Pastes, is_long
from turnstile.ui.prompt.history import History
from turnstile.ui.prompt.menu import Menu, Suggest, Suggestion

MOST_EDITABLE = 20_000
INVITATION = "Ask Claude"
OWN_KEYS = {
    "enter": "send",
    "shift+enter": "new_line",
    "ctrl+j": "new_line",
    "tab": "complete",
    "escape": "close_menu",
    "up": "move(-1)",
    "down": "move(1)",
    "ctrl+r": "search_history",
    "pageup": "screen.page_up",
    "pagedown": "screen.page_down",
}
ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)} | OWN_KEYS


async def _nothing(_: str) -> Sequence[Suggestion]:
    return ()


class Prompt(TextArea):
    """Takes typing and pastes, with completion and earlier prompts."""

    DEFAULT_CSS = """
    Prompt {
        height: auto;
        max-height: 35vh;
        padding: 0;
        background: transparent;
        scrollbar-size-vertical: 1;
        &:nocolor .text-area--cursor, &:nocolor .text-area--selection { text-style: reverse; }
        &:ansi .text-area--placeholder { text-style: dim; }
    }
    """

    @dataclass
    class Sent(Message):
        """The person pressed Enter."""

        draft: Draft

    def __init__(self, menu: Menu) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=INVITATION)
        self.cursor_blink = self.match_cursor_bracket = False
        self.menu = menu
        self.earlier = History()
        self.pastes = Pastes()
        self.suggest: Suggest = _nothing
        self.shortcut: Callable[[str], str | None] = lambda _: None
        """The text that a character stands for when it is typed into the empty prompt."""
        self.note_typing: Callable[[], None] = lambda: None
        self._pasted: list[str] = []
        self._searching = False
        self._invitation = INVITATION
        self._shortcut_key = ""
        self._burst: list[str] = []
        """Characters that are inserted together, since each insertion wraps the whole paragraph again."""

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def invite(self, text: str) -> None:
        """Sets what the empty prompt shows."""
        self._invitation = text
        if not self._searching:
            self.placeholder = text

    def rewrite(self, text: str) -> None:
        """Replaces the draft, in a way that Ctrl+Z undoes."""
        if is_long(text):
            self._pasted.append(text)
        shown = self.pastes.fold(text) if len(text) > MOST_EDITABLE else text
        self.history.checkpoint()
        self.move_cursor(self.replace(shown, (0, 0), self.document.end).end_location)
        self._close_menu()

    def give_back(self, *drafts: Draft) -> None:
        """Puts what could not be sent ahead of what has been typed since."""
        pasted = [*self._pasted, *(part for draft in drafts for part in draft.pasted)]
        self.rewrite("\n".join(filter(None, [*(draft.typed for draft in drafts), self.text])))
        self._pasted = pasted

    def take(self, suggestion: Suggestion) -> None:
        if self._searching:
            return self.rewrite(suggestion.text)
        head = self.before_cursor[: suggestion.start]
        start = (head.count("\n"), len(head.rpartition("\n")[2]))
        self.move_cursor(self.replace(suggestion.text, start, self.cursor_location).end_location)
        return None

    async def on_key(self, event: events.Key) -> None:
        # As bindings, these keys would go round by the app, and letters from the same burst would overtake them.
        self.note_typing()
        key = self._shortcut_key
        self._shortcut_key = ""
        if event.key in ACTIONS or not (event.is_printable and event.character):
            self._end_burst()
            if event.key in ACTIONS and await self.app.run_action(ACTIONS[event.key], self):
                event.prevent_default().stop()
            return
        event.prevent_default().stop()
        if key:  # Typing on shows that the key was meant as text.
            self.rewrite(key)
        elif not (self._burst or self.text or self._searching) and (text := self.shortcut(event.character)) is not None:
            self.rewrite(text)
            self._shortcut_key = event.character if text else ""
            return
        if not self._burst:
            self.call_later(self._end_burst)
        self._burst.append(event.character)

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.note_typing()
        self._end_burst()
        if self._shortcut_key:
            self.rewrite(self._shortcut_key)
        text = well_formed(re.sub(r"\r\n?", "\n", event.text))
        self._shortcut_key = ""
        if is_long(text):
            text = self.pastes.fold(text)
        self._pasted.append(text)
        self._type(text)

    def on_text_area_changed(self) -> None:
        self.run_worker(self._update_menu, group="menu", exclusive=True)  # type: ignore[arg-type]

    def get_line(self, line_index: int) -> Text:
        line = Text(UNUSUAL.sub(_stand_in, self.document.get_line(line_index)), end="", no_wrap=True)
        line.highlight_regex(FOLDED, "italic underline")
        return line

    def action_send(self) -> None:
        chosen = self._chosen()
        if self._searching:
            found = self.earlier.search(self.text)
            return self.rewrite(chosen.text if chosen else found[0]) if found else self._close_menu()
        if chosen and chosen.text.strip() != self.before_cursor[chosen.start :].strip():
            self.take(chosen)
            if not chosen.sends:
                return None
        draft = Draft(self.text, self.pastes.unfold(self.text), tuple(self._pasted), self.pastes.folded_in(self.text))
        self.rewrite("")
        self._pasted = []
        self.post_message(self.Sent(draft))
        return None

    def action_new_line(self) -> None:
        self._type("\n")

    async def action_complete(self) -> None:
        if not self._chosen():
            self.menu.query_text = None
            await self._update_menu()
        if not (chosen := self._chosen()):
            raise SkipAction
        self.take(chosen)

    def action_close_menu(self) -> None:
        if not (self.menu.suggestions or self._searching):
            raise SkipAction
        self._close_menu()

    def action_move(self, step: int) -> None:
        navigator, here = self.navigator, self.cursor_location
        if self.menu.suggestions:
            self.menu.highlighted = ((self.menu.highlighted or 0) + step) % len(self.menu.suggestions)
        elif not (navigator.is_first_wrapped_line(here) if step < 0 else navigator.is_last_wrapped_line(here)):
            self.action_cursor_up() if step < 0 else self.action_cursor_down()
        elif (text := self.earlier.step(-step, self.text)) is not None:
            self.rewrite(text)

    async def action_search_history(self) -> None:
        if self._searching:
            return self.action_move(1)
        self._searching = True
        self.menu.query_text = None
        self.placeholder = "Search earlier prompts"
        return await self._update_menu()

    def action_delete_left(self) -> None:
        """Half a label would lose its paste unseen, so the label goes as a whole."""
        row, column = self.cursor_location
        labels = FOLDED.finditer(self.document.get_line(row))
        if self.selection.is_empty and (label := next((m for m in labels if m.start() < column <= m.end()), None)):
            self.delete((row, label.start()), (row, label.end()), maintain_selection_offset=False)
        else:
            super().action_delete_left()

    def _end_burst(self) -> None:
        if self._burst:
            self._type("".join(self._burst))
            self._burst.clear()

    def _type(self, text: str) -> None:
        self.move_cursor(self.replace(text, *self.selection).end_location)

    def _query(self) -> str:
        return self.text if self._searching else self.before_cursor

    def _chosen(self) -> Suggestion | None:
        """Nothing, if the menu has not caught up with the typing."""
        return self.menu.chosen if self.menu.query_text == self._query() else None

    def _close_menu(self) -> None:
        self._searching = False
        self.placeholder = self._invitation
        self.menu.offer(self._query())

    async def _update_menu(self) -> None:
        if (query := self._query()) == self.menu.query_text:
            return
        if self._searching:
            self.menu.offer(query, [Suggestion(0, text, text) for text in self.earlier.search(query)])
            return
        suggestions = await self.suggest(query)
        if query == self._query() != self.menu.query_text:
            self.menu.offer(query, suggestions)


def _stand_in(match: re.Match[str]) -> str:
    """One character for one, so that the cursor keeps its place."""
    return shown if len(shown := visible(match[0])) == 1 else "�"
