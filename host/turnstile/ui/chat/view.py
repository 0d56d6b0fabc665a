"""The ways in which a command or a run speaks to the person."""

from typing import Literal

from rich.console import RenderableType
from textual.screen import Screen

from turnstile.core.events import Noticed
from turnstile.ui.chat.screen import ChatScreen
from turnstile.ui.chat.welcome import Welcome
from turnstile.ui.transcript.widget import Transcript

QUEUE_INVITATION = "Type to queue a message for the next turn"


class ChatView:
    """The chat's widgets, and the few ways to show something in them. It knows nothing of runs or commands."""

    def __init__(self, screen: ChatScreen, transcript: Transcript, welcome: Welcome) -> None:
        self._screen = screen
        self.app = screen.app
        self.prompt = screen.prompt
        self.activity = screen.activity
        self.transcript = transcript
        self.welcome = welcome

    def refresh(self) -> None:
        """Draws again all that shows the state of the backend."""
        self.prompt.invite(QUEUE_INVITATION if self.activity.working else self.welcome.invitation)
        self._screen.refresh_bars()
        self.welcome.redraw()

    def say(self, text: str, level: Literal["info", "warning"] = "info") -> None:
        """Adds a line to the transcript that is not saved."""
        self.transcript.show(Noticed(text, level))
        self.transcript.follow()

    def report(self, renderable: RenderableType) -> None:
        self.welcome.display = False
        self.transcript.add(renderable)

    async def ask[T](self, dialog: Screen[T]) -> T | None:
        return await self.app.push_screen_wait(dialog)
