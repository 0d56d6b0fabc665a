"""One screen for everything that waits in other conversations."""

import time
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import shorten
from turnstile.core.ports import Answer, ApprovalRequest
from turnstile.render.figures import age
from turnstile.render.safe import one_line
from turnstile.ui.approval.card import ApprovalCard
from turnstile.ui.approval.waiting import Place
from turnstile.ui.chat.backend import Backend
from turnstile.ui.inbox.jobs import InboxJobs, Stage, TakenJob, tally
from turnstile.ui.inbox.reader import ReaderScreen
from turnstile.ui.panels.panel import MUTED, Rows
from turnstile.ui.widgets.dialog import key_hints

REDRAW_SECONDS = 0.25
LOOK_AGAIN_SECONDS = 5
SHARE_FOR_CARD = 0.6
SIGNS = {
    Stage.ASKING: ("?", "$text-warning"),
    Stage.QUEUED: ("·", MUTED),
    Stage.RUNNING: ("●", "$text-primary"),
    Stage.FINISHED: ("✓", "$text-success"),
    Stage.PUT_OFF: ("?", MUTED),
    Stage.STOPPED: ("✗", "$text-error"),
}


class InboxScreen(ModalScreen[None]):
    """The jobs above the card that has all their calls."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "Close", show=False)]
    DEFAULT_CSS = """
    InboxScreen {
        background: $background;
        & > .bar { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis; }
        & > #remark { padding: 0 1; color: $foreground 65%; }
        & > Rows, & > Rows:focus { margin: 0 1; }
    }
    """

    def __init__(self, backend: Backend, jobs: InboxJobs) -> None:
        super().__init__()
        self._backend = backend
        self._jobs = jobs
        self._heading = Static(classes="bar")
        self._remark = Static(id="remark")
        self._rows = Rows[str]("jobs")
        self._keys = Static(classes="bar")
        self._trouble = ""
        self.card = ApprovalCard(show_source=self._show_source, share_of_screen=SHARE_FOR_CARD)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._remark, self._rows, self.card, self._keys)

    def on_mount(self) -> None:
        self._jobs.enter(self._ask)
        self._look()
        self._draw()
        self.set_focus(self._rows)
        self.set_interval(REDRAW_SECONDS, self._draw)
        self.set_interval(LOOK_AGAIN_SECONDS, self._look)

    def action_close(self) -> None:
        if self.is_active:
            self._jobs.leave()
            self.card.put_off_all()
            self.dismiss()

    def on_approval_card_changed(self, event: ApprovalCard.Changed) -> None:
        event.stop()
        if not event.waiting:
            self.set_focus(self._rows)
        elif not event.before:
            self.set_focus(self.card)

    def on_option_list_option_selected(self) -> None:
        if conversation := self._rows.current:
            self._read(conversation)

    async def _ask(self, request: ApprovalRequest, job: TakenJob) -> Answer | None:
        return await self.card.approve(request, f"{shorten(one_line(job.title), 100)} · {_age(job)} ago · {job.id}")

    def _show_source(self, request: ApprovalRequest, place: Place) -> None:
        self._read(request.conversation, place)

    def _read(self, conversation: str, place: Place | None = None) -> None:
        try:
            self.app.push_screen(ReaderScreen(self._backend.store, conversation, place))
        except TurnstileError as error:
            self._trouble = str(error)

    def _look(self) -> None:
        try:
            self._jobs.take_up()
            self._trouble = ""
        except TurnstileError as error:
            self._trouble = str(error)

    def _draw(self) -> None:
        jobs = list(self._jobs.jobs.values())
        heading = Content.assemble(("Inbox   ", "bold"), f"Jobs: {tally(jobs)}" if jobs else "Nothing waits.")
        remark = self._remark_text()
        keys = [("Enter", "read the job")] if self.focused is self._rows and jobs else []
        keys += [("Tab", "jobs or card")] if self.card.display else []
        closing = "close; the rest goes on waiting" if self.card.display else "close"
        _update(self._heading, heading)
        _update(self._remark, Content(one_line(remark)))
        _update(self._keys, key_hints(*keys, ("Esc", closing)))
        self._remark.display = bool(remark)
        # What went wrong comes first, and stays in sight above the card.
        jobs.sort(key=lambda job: job.stage is not Stage.STOPPED)
        self._rows.show([(job.id, _line(job)) for job in jobs])

    def _remark_text(self) -> str:
        job = self._jobs.jobs.get(self._rows.current or "")
        if self._trouble:
            return self._trouble
        if job and job.stage is Stage.STOPPED:
            return f"{shorten(job.outcome, 300)} In the chat, /resume {job.id} takes it up."
        if self._backend.session.conversation.waiting_calls:
            return "What waits in the chat's own conversation is answered there."
        return ""


def _update(widget: Static, content: Content) -> None:
    if widget.content != content:
        widget.update(content)


def _age(job: TakenJob) -> str:
    return age(time.time() - job.since)


def _line(job: TakenJob) -> Content:
    sign, look = SIGNS[job.stage]
    text = job.outcome[:300].replace("**", "") or job.title
    return Content.assemble(
        (f"{sign} {job.stage.value:12}", look), (f" {job.id:12} {_age(job):>6}  ", MUTED), one_line(text)
    )
