"""A server's question to the person: a form to fill in, or an address to open."""

import asyncio
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Button, Static

from turnstile.core.ports import Question, Response
from turnstile.render import safe
from turnstile.ui.forms.address import examine, open_in_browser
from turnstile.ui.forms.form import Form
from turnstile.ui.forms.schema import defaults, field_specs
from turnstile.ui.widgets.dialog import Buttons, UnaskedDialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal_line

_turns: WeakKeyDictionary[App[Any], asyncio.Lock] = WeakKeyDictionary()


async def elicit(app: App[Any], question: Question) -> Response:
    """Questions are put one at a time, in the order of asking."""
    async with _turns.setdefault(app, asyncio.Lock()):
        dialog = FormQuestion(question) if question.url is None else AddressQuestion(question, question.url)
        responses: asyncio.Queue[Response | None] = asyncio.Queue()
        app.call_later(app.push_screen, dialog, responses.put_nowait)
        try:
            return await responses.get() or Response("cancel")
        except asyncio.CancelledError:
            dialog.withdraw()
            raise


class QuestionDialog(UnaskedDialog[Response]):
    """What both kinds of question share: the server's message, and the ways to refuse."""

    DEFAULT_CSS = "QuestionDialog Sheet { max-height: 35vh; }"

    def __init__(self, question: Question, *keys: tuple[str, str]) -> None:
        super().__init__(f"The server {question.server} asks", *keys, ("Esc", "cancel"))
        self.question = question

    def message(self) -> Sheet:
        return Sheet([Passage(safe.visible(self.question.message).expandtabs(4))])

    def take_focus(self) -> None:
        self.set_focus(self.query_one("#decline"))

    @on(Button.Pressed, "#decline, #cancel")
    def _refuse(self, event: Button.Pressed) -> None:
        if self.armed:
            self.close(Response("decline" if event.button.id == "decline" else "cancel"))


class FormQuestion(QuestionDialog):
    """A question with fields to fill in, or only something to accept."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "send", "Send", show=False)]

    def __init__(self, question: Question) -> None:
        super().__init__(question, ("Tab", "next"), ("Ctrl+S", "send"))
        schema = question.schema or {}
        self.form = Form(schema, defaults(schema), titles=True) if field_specs(schema, {}) else None

    def contents(self) -> ComposeResult:
        yield self.message()
        if self.form:
            yield self.form
            yield prose(f"Your answers go to {self.question.server}. Never enter a password or a key here.", "muted")
        yield Buttons(send="Send" if self.form else "Accept", decline="Decline", cancel="Cancel")

    def take_focus(self) -> None:
        if self.form:
            self.form.focus_first()
        else:
            super().take_focus()

    def on_form_entered(self) -> None:
        self.focus_next()

    @on(Button.Pressed, "#send")
    def action_send(self) -> None:
        if self.armed and (values := self.form.submit() if self.form else {}) is not None:
            self.close(Response("accept", values))


class AddressQuestion(QuestionDialog):
    """A request to open an address, shown whole and with its host."""

    def __init__(self, question: Question, url: str) -> None:
        super().__init__(question, ("←→", "choose"), ("Enter", "confirm"))
        self._url = url
        self._address = examine(url)

    def contents(self) -> ComposeResult:
        host = self._address.host
        yield self.message()
        yield prose("It wants you to open this address:", "heading")
        passages = [Passage(f"! {warning}", look="warning") for warning in self._address.warnings]
        passages += [Passage(reveal_line(host), "host", "strong")] if host else []
        yield Sheet([*passages, Passage(reveal_line(self._url), "address")])
        yield Static(classes="problem", id="failure")
        ways = {"open": "Open in browser", "copy": "Copy, to open it myself"} if host else {}
        yield Buttons(**ways, decline="Decline", cancel="Cancel")

    @on(Button.Pressed, "#open")
    def _open(self, event: Button.Pressed) -> None:
        async def open_it() -> None:
            if await open_in_browser(self._url):
                self.close(Response("accept"))
            else:
                self.query_one("#failure", Static).update("✗ No browser could be started. Copy the address instead.")
                self.query_one("#copy").focus()

        if self.armed:
            event.button.disabled = True
            self.run_worker(open_it())

    @on(Button.Pressed, "#copy")
    def _copy(self) -> None:
        if self.armed:
            self.app.copy_to_clipboard(self._url)
            self.close(Response("accept"))
