"""The application: joins the adapters to the core. The command line and the library both come in here."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Self

from turnstile.app import demo, journals
from turnstile.app.endpoint import Endpoint
from turnstile.app.flags import Flags
from turnstile.app.hooks import WaitingHook
from turnstile.app.job import Job
from turnstile.app.questions import JobServers, QuestionRouter
from turnstile.app.restrictions import LOOSE_TO_STRICT, Restrictions, stricter
from turnstile.audit.telemetry import Telemetry
from turnstile.base.clock import WorkClock
from turnstile.base.errors import UsageError
from turnstile.claude.definitions import convert
from turnstile.claude.model import Claude
from turnstile.claude.providers.choice import require_same_cloud
from turnstile.config.paths import state_dir, user_config
from turnstile.config.settings import Settings
from turnstile.core.choices import Mode
from turnstile.core.events import Emit, Event
from turnstile.core.gate.policy import Policy, Rule
from turnstile.core.ports import ApprovalRequest, Approve, Elicit, Question, Response
from turnstile.core.run import Ports
from turnstile.core.tools.built_in import BUILT_IN_TOOLS
from turnstile.core.tools.catalog import Catalog
from turnstile.mcp_client.pool import ServerPool
from turnstile.programs.local import LocalPrograms
from turnstile.store.conversations import Store

_log = logging.getLogger(__name__)


async def leave_waiting(request: ApprovalRequest) -> None:
    return None


async def decline(question: Question) -> Response:
    return Response("decline")


def ignore(event: Event) -> None:
    return None


class Host:
    """One set of servers, one connection to the model and one store, for any number of jobs at once.

    `async with` starts and closes it. Nothing connects before that, or before `start`.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        elicit: Elicit = decline,
        warn: Callable[[str], None] = _log.warning,
    ) -> None:
        """`warn` hears of a fault that belongs to no open job, such as a hook's."""
        self.settings = settings or Flags().settings()
        self._elicit = elicit
        self._questions = QuestionRouter(otherwise=elicit)
        self._telemetry = Telemetry(self.settings.privacy)
        self.store = Store(state_dir())
        self.servers = ServerPool(self._questions, self.flags.files)
        self.catalog = Catalog(self.servers, convert, BUILT_IN_TOOLS)
        self._use_skills()
        self.endpoint = Endpoint(lambda: self.settings)
        self._model = Claude(self.endpoint.api, lambda: self.settings)
        self._hook = WaitingHook(warn)
        self._jobs: set[Job] = set()
        self._started = False

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def flags(self) -> Flags:
        """Those that its settings were made with, as far as a run saves them."""
        return Flags.from_json(self.settings.launch)

    def start(self, *, model: bool = True) -> None:
        self._started = True
        self._apply_servers()
        if model:
            self.endpoint.connect()

    def open(
        self,
        conversation: str | None = None,
        *,
        fork: bool = False,
        before_prompt: int | None = None,
        new_id: str | None = None,
        save: bool = True,
        approve: Approve = leave_waiting,
        listen: Emit = ignore,
        elicit: Elicit | None = None,
        mode: Mode | None = None,
        rules: Sequence[Rule] = (),
        lift: Sequence[str] = (),
        patience: float | None = None,
    ) -> Job:
        """Opens a new conversation, a saved one or a copy of one.

        A saved one and its copies keep their model and their restrictions, but for the rules named in `lift` and, if
        `mode` is given, the mode. `rules` are added to the configured ones. `new_id` names a new one or a copy.
        """
        if mode and mode not in LOOSE_TO_STRICT:
            raise UsageError(f"There is no mode '{mode}'. Choose from: {', '.join(LOOSE_TO_STRICT)}.")
        conversation = conversation and self.store.resolve(conversation)
        kept = self._kept_restrictions(conversation).lifted(lift, mode_too=bool(mode))
        if save:
            journal, history = journals.saved(
                self.store, conversation, fork=fork, before_prompt=before_prompt, id=new_id
            )
        else:
            journal, history = journals.unsaved(self.store, conversation, id=new_id)

        def hear(event: Event) -> None:
            self._telemetry.observe(journal.id, event)
            listen(event)

        clock = WorkClock()
        mode = mode or stricter(self.settings.permissions.mode, kept.mode)
        ports = Ports(
            model=self._model,
            servers=JobServers(shared=self.servers, router=self._questions, elicit=elicit or self._elicit, clock=clock),
            catalog=self.catalog,
            programs=LocalPrograms(self.settings.folder),
            policy=Policy(mode, self.settings.rules, self.store.grants),
            approve=approve,
            listen=hear,
            clock=clock,
            patience=patience,
        )
        job = Job(
            ports=ports,
            settings=self.settings,
            journal=journal,
            history=history,
            own_rules=[*kept.rules, *rules],
            on_close=self._closed,
        )
        if self._telemetry.obstacle:
            job.notices.append(self._telemetry.obstacle)
        if own := job.conversation.last_run:  # The cache and the thinking belong to that model.
            flags = self.flags
            job.switch(name=flags.model or own.model, effort=flags.effort or own.effort)
            job.notices += _files_left_behind(Flags.from_json(own.launch), flags)
        if not job.waiting:  # Nobody expects less of a job that waits.
            job.notices += kept.beyond(self.settings)
        self._jobs.add(job)
        return job

    def reconfigure(self, settings: Settings) -> None:
        """Open jobs follow the new settings, and servers start, stop and restart to match."""
        if demo.is_in(settings) != demo.is_in(self.settings):
            self.endpoint.reset()
        self.settings = settings
        self._use_skills()
        for job in self._jobs:
            job.reconfigure(settings)
        if self._started:
            self._apply_servers()

    async def close(self) -> None:
        # A cancellation at this point must not leave servers behind.
        closing = asyncio.create_task(self._close())
        try:
            await asyncio.shield(closing)
        finally:
            await closing
        await self._hook.finish()

    async def _close(self) -> None:
        try:
            for job in list(self._jobs):
                job.close()
        finally:
            await self.endpoint.close()
            await self.servers.close()
            await self._telemetry.close()
            self.store.close()

    def _closed(self, job: Job) -> None:
        """Only now can anyone else answer the job, so only now are they told."""
        if job in self._jobs and job.has_news:
            self._hook.announce(job.result(), self.settings)
        self._jobs.discard(job)

    def _use_skills(self) -> None:
        self.catalog.use_skills(self.settings.guidance.skills.values(), disabled=self.settings.skills.disabled)

    def _apply_servers(self) -> None:
        self.servers.apply(self.settings.servers, self.settings.broken_servers, folder=self.settings.folder)

    def _kept_restrictions(self, conversation: str | None) -> Restrictions:
        if not (last_run := conversation and self.store.last_run(conversation)):
            return Restrictions()
        was_demo = Flags.from_json(last_run.launch).demo
        if demo.is_in(self.settings) and not was_demo:
            raise UsageError("That conversation was held with a real model, so the demo cannot go on with it.")
        if was_demo and not demo.is_in(self.settings):
            raise UsageError("That conversation is the demo's, so only the demo can go on with it.")
        require_same_cloud(last_run.launch.get("provider", "anthropic"), self.settings.model)
        files = [user_config(), *self.flags.config_files]
        return Restrictions.from_launch(last_run.launch).not_from([str(path) for path in files])


def _files_left_behind(before: Flags, now: Flags) -> list[str]:
    return [
        f"This conversation's last run also had {file}, whose servers and settings are not in use now."
        for file in before.files
        if file not in now.files
    ]
