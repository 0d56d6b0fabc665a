"""The app draws the first frame, and then brings in the rest of the program."""

import os
from functools import partial
from typing import TYPE_CHECKING, Literal

from textual import _xterm_parser
from textual.app import App

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import well_formed
from turnstile.ui.chat.backend import Connect
from turnstile.ui.chat.screen import ChatScreen
from turnstile.ui.chat.title import WindowTitle
from turnstile.ui.prompt.draft import Draft

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

# With kitty keys, an input method commits a phrase as one sequence. Textual has no setting for its limit of 32 bytes,
# past which it types the codes as text: that is five CJK characters.
_xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = 4096


class ChatApp(App[None]):
    """Shows a screen that takes typing at once, and joins the backend to it when that has loaded."""

    TITLE = "Turnstile"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self,
        connect: Connect,
        *,
        theme: str = "",
        demo: bool = False,
        first_prompt: str = "",
        pick: Literal["resume", "fork"] | None = None,
    ) -> None:
        """With `pick`, the person first chooses a conversation to resume or to fork."""
        # With the terminal's own colours, Textual sends none under NO_COLOR; otherwise it would paint in greys.
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.animation_level = "none"
        self.main = ChatScreen(demo=demo)
        self.window_title = WindowTitle(self)
        self.chat: Chat | None = None
        self.failure: TurnstileError | None = None
        """What kept it from starting."""
        self._connect = connect
        self._first_prompt = well_formed(first_prompt)
        self._pick = pick
        if theme in self.available_themes:
            self.theme = theme

    def get_default_screen(self) -> ChatScreen:
        return self.main

    def on_mount(self) -> None:
        if self._first_prompt.strip():
            self.main.outbox.put(Draft(self._first_prompt, self._first_prompt))
        self.call_after_refresh(self.run_worker, self._start)

    async def action_quit(self) -> None:
        if self.chat:
            self.run_worker(self.chat.quit(), group="quit")
        else:
            self.exit()

    async def on_unmount(self) -> None:
        self.window_title.restore()
        if self.chat:
            await self.chat.runner.abandon()

    async def _start(self) -> None:
        self.window_title.show(self.title)
        await background.load("turnstile.ui.chat.chat", "turnstile.ui.forms.elicitation")
        from turnstile.ui.chat.chat import Chat
        from turnstile.ui.forms.elicitation import elicit

        chat: Chat
        try:
            # Nothing is asked or heard before the chat starts a run.
            backend, history = await self._connect(
                lambda request: chat.card.approve(request), partial(elicit, self), lambda event: chat.hear(event)
            )
            chat = Chat(self.main, self.window_title, backend)
            await chat.start(history)
        except TurnstileError as error:
            self.failure = error
            self.exit()
        else:
            self.chat = chat
            await chat.serve(self._pick)
