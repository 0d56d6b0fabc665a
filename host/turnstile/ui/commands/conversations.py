"""Commands that start, continue and copy conversations."""

import time
from typing import TYPE_CHECKING

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import shorten
from turnstile.core.events import PromptSent
from turnstile.render.figures import dollars
from turnstile.store.conversations import Summary
from turnstile.ui.prompt import editor
from turnstile.ui.widgets.dialogs import Choice, Picker, among

if TYPE_CHECKING:
    from turnstile.ui.chat.chat import Chat

MOST_LISTED, TITLE_WIDTH = 100, 50
NOW = -1


def clear(chat: "Chat", _: str) -> None:
    chat.runner.require_idle()
    left = chat.backend.session.conversation.prompts
    chat.show(chat.backend.open())
    if left:
        chat.screen.activity.hint("This is a new conversation. /resume brings the last one back.")


async def compact(chat: "Chat", focus: str) -> None:
    if not chat.backend.session.conversation.messages:
        raise TurnstileError("There is nothing to compact yet.")
    await chat.onboarding.require_model()
    chat.runner.require_idle()
    chat.runner.compact(focus)


def go_on(chat: "Chat", _: str) -> None:
    chat.runner.require_idle()
    if not chat.backend.session.conversation.unfinished:
        raise TurnstileError("Nothing is unfinished. /resume goes on with an earlier conversation.")
    chat.runner.go_on()


async def resume(chat: "Chat", words: str) -> None:
    chat.runner.require_idle()
    try:
        conversation = chat.backend.store.resolve(words)
    except UsageError:
        await pick(chat, words)
    else:
        chat.show(chat.backend.open(conversation))


async def pick(chat: "Chat", words: str = "", *, fork: bool = False) -> None:
    def find(query: str) -> list[Choice[str]]:
        return [_choice(summary, chat.backend.session.id) for summary in chat.backend.store.list(query, MOST_LISTED)]

    picker = Picker(f"{'Fork' if fork else 'Resume'} a conversation", find, query=words)
    if conversation := await chat.ask(picker):
        chat.runner.require_idle()
        chat.show(chat.backend.open(conversation, fork=fork))


async def fork(chat: "Chat", _: str) -> None:
    chat.runner.require_idle()
    original = chat.backend.session.id
    events = chat.backend.store.events(original)
    prompts = [event.text for event in events if isinstance(event, PromptSent) and not event.parent]
    if not prompts:
        raise TurnstileError("There is nothing to fork yet.")
    choices = [Choice(n, f"Before prompt {n + 1}", shorten(text, 2000)) for n, text in enumerate(prompts)]
    choices = [Choice(NOW, "From here", "the whole conversation"), *reversed(choices)]
    about = "The original stays as it is. What its calls changed is not undone."
    if (number := await chat.ask(Picker("Fork", among(choices), about=about))) is None:
        return
    chat.runner.require_idle()
    chat.show(chat.backend.open(original, fork=True, before_prompt=None if number == NOW else number))
    chat.say(f"This is a copy. The original: /resume {original}")
    if number != NOW:
        chat.screen.prompt.rewrite("\n".join(filter(None, [prompts[number], chat.screen.prompt.text])))


async def write_in_editor(chat: "Chat", _: str) -> None:
    prompt = chat.screen.prompt
    prompt.rewrite(await editor.edit(chat.app, prompt.pastes.unfold(prompt.text)))
    chat.screen.focus_prompt()


def _choice(summary: Summary, current: str) -> Choice[str]:
    when = time.strftime("%b %d %H:%M", time.localtime(summary.updated))
    state = "(open) " if summary.id == current else "(a call waits) " if summary.waiting else ""
    prompts = f"{summary.prompts} prompt{'s' * (summary.prompts != 1)}"
    return Choice(
        summary.id,
        shorten(state + summary.title, TITLE_WIDTH),
        f"{when} · {prompts} · {dollars(summary.cost)} · {summary.id}",
    )
