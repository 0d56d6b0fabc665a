"""Commands that show the conversation in other forms, or take it elsewhere."""

import os
from functools import partial
from pathlib import Path

from turnstile.app.mentions import expanded
from turnstile.audit import exports
from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.core.context.breakdown import context_use
from turnstile.core.events import Event, RunStarted
from turnstile.render import charts
from turnstile.render.waterfall import waterfall
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.view import ChatView
from turnstile.ui.widgets.dialogs import confirmation

FORMATS = {".md": "markdown", ".txt": "markdown", ".json": "json", ".jsonl": "trace", ".csv": "decisions"}


class ReportCommands:
    """Draws, copies and exports the open conversation."""

    def __init__(self, backend: Backend, view: ChatView) -> None:
        self._backend = backend
        self._view = view

    async def context(self) -> None:
        session = self._backend.session
        if not session.conversation.prefix:
            raise TurnstileError("Nothing has been sent yet. /tools shows what each tool costs.")
        window = await self._backend.context_window()
        self._view.report(charts.context_chart(context_use(session.conversation), window))

    async def sent(self) -> None:
        from turnstile.ui.panels.as_sent import AsSentScreen

        session = self._backend.session
        system, messages = session.conversation.system, session.conversation.messages
        if not messages:
            raise TurnstileError("Claude has not answered anything yet.")
        if session.hiding:
            system, messages = session.hiding.system(system), session.hiding.messages(messages)
        await self._view.ask(AsSentScreen(system, messages))

    def cost(self) -> None:
        if not (by_model := self._backend.session.conversation.spend_by_model):
            raise TurnstileError("Nothing has been spent in this conversation.")
        self._view.report(charts.cost_table(by_model))

    async def trace(self, extent: str) -> None:
        if extent not in ("", "all"):
            raise TurnstileError("/trace draws the last run, and /trace all every run.")
        events = await self._events()
        starts = [place for place, event in enumerate(events) if isinstance(event, RunStarted)]
        drawn = events[starts[-1] :] if starts and not extent else events
        self._view.report(await background.in_thread(partial(waterfall, drawn)))

    def copy(self) -> None:
        if not (answer := self._view.transcript.last_answer()):
            raise TurnstileError("There is no answer to copy yet.")
        self._view.app.copy_to_clipboard(answer)
        self._view.activity.hint("The last answer went to the terminal's clipboard.")

    async def export(self, name: str) -> None:
        backend, session = self._backend, self._backend.session
        path = expanded(name.strip("'\"")).absolute()
        if os.path.isdir(path):  # noqa: PTH112 - Path's own raises for a name that is too long.
            path /= f"turnstile-{session.id}.md"
        if not (kind := FORMATS.get(path.suffix.lower() or ".md")):
            raise TurnstileError("End the name in .md (to read), .json (events), .jsonl (trace) or .csv (decisions).")
        render = partial(exports.export, await self._events(), kind, backend.settings.privacy, session.journal.result)
        text = await background.in_thread(render)
        try:
            try:
                _write(path, text, "x")
            except FileExistsError:
                if not await self._view.ask(
                    confirmation("Replace the file?", f"{path} exists.", "No, keep it", "Yes, replace it")
                ):
                    raise TurnstileError("Nothing was written. Give another name.") from None
                _write(path, text, "w")
        except OSError as error:
            raise TurnstileError(f"Cannot write {path}: {error.strerror}.") from error
        self._view.say(f"Exported to {path}")

    async def _events(self) -> list[Event]:
        if not (events := await background.in_thread(partial(self._backend.store.events, self._backend.session.id))):
            raise TurnstileError("Nothing has happened in this conversation yet.")
        return events


def _write(path: Path, text: str, mode: str) -> None:
    with open(path, mode, encoding="utf-8", errors="replace", opener=partial(os.open, mode=0o600)) as file:
        file.write(text)
