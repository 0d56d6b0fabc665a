"""Commands that show the conversation in other forms, or take it elsewhere."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.audit import exports
from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.core.context.breakdown import context_use
from turnstile.core.events import Event, RunStarted
from turnstile.render import charts
from turnstile.ui.prompt.mentions import expanded
from turnstile.ui.widgets.dialogs import confirmation

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

FORMATS = {".md": "markdown", ".txt": "markdown", ".json": "json", ".jsonl": "trace", ".csv": "decisions"}


async def context(chat: "Chat", _: str) -> None:
    session = chat.backend.session
    if not session.conversation.prefix:
        raise TurnstileError("Nothing has been sent yet. /tools shows what each tool costs.")
    window = (await session.ports.model.describe(session.options.model.name)).window
    chat.report(charts.context_chart(context_use(session.conversation), window))


def cost(chat: "Chat", _: str) -> None:
    if not (by_model := chat.backend.session.conversation.spend_by_model):
        raise TurnstileError("Nothing has been spent in this conversation.")
    chat.report(charts.cost_table(by_model))


def trace(chat: "Chat", extent: str) -> None:
    if extent not in ("", "all"):
        raise TurnstileError("/trace draws the last run, and /trace all every run.")
    events = _events(chat)
    starts = [place for place, event in enumerate(events) if isinstance(event, RunStarted)]
    chat.report(charts.waterfall(events[starts[-1] :] if starts and not extent else events))


def copy(chat: "Chat", _: str) -> None:
    if not (answer := chat.transcript.last_answer()):
        raise TurnstileError("There is no answer to copy yet.")
    chat.app.copy_to_clipboard(answer)
    chat.screen.activity.hint("The last answer went to the terminal's clipboard.")


async def export(chat: "Chat", name: str) -> None:
    backend, session = chat.backend, chat.backend.session
    path = expanded(name.strip("'\"")).absolute()
    if os.path.isdir(path):  # noqa: PTH112 - Path's own raises for a name that is too long.
        path /= f"turnstile-{session.id}.md"
    if not (kind := FORMATS.get(path.suffix.lower() or ".md")):
        raise TurnstileError("End the name in .md (to read), .json (events), .jsonl (trace) or .csv (decisions).")
    render = partial(exports.export, _events(chat), kind, backend.settings.privacy, session.journal.result)
    text = await background.in_thread(render)
    try:
        try:
            _write(path, text, "x")
        except FileExistsError:
            if not await chat.ask(
                confirmation("Replace the file?", f"{path} exists.", "No, keep it", "Yes, replace it")
            ):
                raise TurnstileError("Nothing was written. Give another name.") from None
            _write(path, text, "w")
    except OSError as error:
        raise TurnstileError(f"Cannot write {path}: {error.strerror}.") from error
    chat.say(f"Exported to {path}")


def _write(path: Path, text: str, mode: str) -> None:
    with open(path, mode, encoding="utf-8", errors="replace", opener=partial(os.open, mode=0o600)) as file:
        file.write(text)


def _events(chat: "Chat") -> list[Event]:
    if not (events := chat.backend.store.events(chat.backend.session.id)):
        raise TurnstileError("Nothing has happened in this conversation yet.")
    return events
