"""Builds the adapters and joins them to the core, for every command that needs servers or a model."""

import asyncio
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.app import demo
from turnstile.audit.log import start_log
from turnstile.audit.telemetry import Telemetry
from turnstile.base import background
from turnstile.base.clock import WorkClock
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.claude.definitions import convert
from turnstile.claude.model import Claude
from turnstile.cli.flags import launch_of, settings_for
from turnstile.config import editing, project, secrets
from turnstile.config.paths import state_dir
from turnstile.config.settings import Settings
from turnstile.core.events import Emit, Event, RunStarted
from turnstile.core.gate.policy import Policy
from turnstile.core.ports import Approve, Elicit, Question, Response
from turnstile.core.session import Ports, Session
from turnstile.core.tools.built_in import BUILT_IN
from turnstile.core.tools.catalog import Catalog
from turnstile.mcp_client.pool import SDK_MODULES, ServerPool
from turnstile.store.conversations import Store, StoredJournal

if TYPE_CHECKING:
    from turnstile.claude.api import Api

MODEL_MODULES = ("turnstile.claude.api", "turnstile.claude.prices", "jsonschema")


class Host:
    """Implements the interface's Backend. Nothing connects until `start`, and `close` must follow that."""

    session: Session

    def __init__(
        self, args: Namespace, approve: Approve, elicit: Elicit, listen: Emit, patience: float | None = None
    ) -> None:
        self._args, self._elicit, self._listen = args, elicit, listen
        self._demo_data = demo.new_scratch_database() if args.demo else None
        self._key: str | None = None
        self._api: asyncio.Task[Api] | None = None
        self._journal: StoredJournal | None = None
        self._started = False
        self.project = project.find(Path.cwd())
        self.settings = self._read_settings()
        start_log(self.settings.privacy)
        self._telemetry = Telemetry(self.settings.privacy)
        self.store = Store(state_dir())
        self.servers = ServerPool(self._ask_person)
        self._ports = Ports(
            model=Claude(self.api, lambda: self.settings),
            servers=self.servers,
            catalog=Catalog(self.servers, convert, BUILT_IN),
            policy=Policy(self.settings.permissions.mode, self.settings.rules, self.store.grants),
            approve=approve,
            listen=self._heard,
            clock=WorkClock(),
            patience=patience,
        )

    @property
    def demo(self) -> bool:
        return self._demo_data is not None

    def open_requested(self) -> list[Event]:
        """Opens what --continue, --resume and --fork-session ask for."""
        args = self._args
        if args.fork_session and not (args.latest or args.resume is not None):
            raise UsageError("--fork-session needs --continue or --resume ID.")
        return self.open(args.resume or (self.store.latest() if args.latest else None), fork=args.fork_session)

    def open(
        self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None
    ) -> list[Event]:
        if conversation:
            conversation = self.store.resolve(conversation)
            conversation = self.store.fork(conversation, before_prompt) if fork else conversation
        if self._journal and conversation == self._journal.id:
            return self.store.events(self._journal.id)
        journal = self.store.open(conversation) if conversation else self.store.create()
        history = self.store.events(conversation) if conversation else []
        last_run = next((event for event in reversed(history) if isinstance(event, RunStarted)), None)
        if last_run and self._args.demo and "demo" not in last_run.launch:
            journal.close()
            raise UsageError("That conversation was held with a real model, so the demo cannot go on with it.")
        current = self.session.options.model if self._journal else self.settings.model
        if self._journal:
            self._journal.close()
        self._journal, was_demo = None, self.demo
        if last_run:
            self._use_demo_data(last_run.launch.get("demo"))
        self._journal = journal
        launch = launch_of(self._args) | ({"demo": self._demo_data} if self.demo else {})
        self.session = Session(self._ports, self.settings, journal, history, launch)
        if last_run:  # The cache and the thinking belong to that model.
            self.session.switch(name=self._args.model or last_run.model, effort=self._args.effort or last_run.effort)
        elif was_demo == self.demo:
            self.session.switch(name=current.name, effort=current.effort)
        return history

    def start(self, *, model: bool = True) -> None:
        self._started = True
        self.servers.apply(self.settings.servers, self.settings.broken_servers)
        if model:
            self._api = asyncio.create_task(self._connect())

    def reload(self) -> None:
        self.settings = self._read_settings()
        self._ports.policy.rules = self.settings.rules
        if self._journal:
            model = replace(self.settings.model, name=(was := self.session.options.model).name, effort=was.effort)
            self.session.options = replace(self.settings, model=model)
        if self._started:
            self.servers.apply(self.settings.servers, self.settings.broken_servers)

    async def api(self) -> "Api":
        self._api = self._api or asyncio.create_task(self._connect())
        return await asyncio.shield(self._api)

    async def has_credentials(self) -> bool:
        return (await self.api()).has_credentials

    async def model_names(self) -> list[str]:
        return await (await self.api()).model_names()

    async def use_key(self, key: str) -> str | None:
        self._key, self._api = secrets.clean_key(key), None
        try:
            await secrets.store_api_key(self._key, self.settings.model.base_url)
        except TurnstileError as error:
            return str(error)
        return None

    def use_endpoint(self, url: str, model: str) -> None:
        editing.set_values({("model", "base_url"): url, ("model", "name"): model})
        self._key = self._api = None
        self.reload()
        self.session.switch(name=model)

    def use_demo(self) -> None:
        self._use_demo_data(demo.new_scratch_database())
        self.open()
        self.session.switch(name=self.settings.model.name)

    def trust_project(self) -> None:
        if self.project:
            project.consent(self.project)
            self.project = project.find(Path.cwd())
            self.reload()

    async def close(self) -> None:
        if self._api:
            self._api.cancel()
            with suppress(asyncio.CancelledError, TurnstileError):
                await self._api
        await self.servers.close()
        await self._telemetry.close()
        if self._journal:
            self._journal.close()
        self.store.close()

    def _read_settings(self) -> Settings:
        settings = settings_for(self._args, self.project.path if self.project and self.project.consented else None)
        return demo.settings(settings, self._demo_data) if self._demo_data else settings

    def _use_demo_data(self, database: str | None) -> None:
        if database != self._demo_data:
            self._demo_data, self._api = database, None
            self.reload()

    async def _connect(self) -> "Api":
        # The servers' SDK comes first, so that they start while the other one loads.
        if any(server.enabled for server in self.settings.servers.values()):
            await background.load(*SDK_MODULES)
        await background.load(*MODEL_MODULES)
        from turnstile.claude.api import Api

        # Building a client loads the certificates, which would hold up a keystroke.
        if self.demo:
            return await background.in_thread(demo.api)
        base_url = self.settings.model.base_url
        key = self._key or await secrets.api_key(base_url)
        return await background.in_thread(lambda: Api(key, base_url))

    async def _ask_person(self, question: Question) -> Response:
        with self._ports.clock.paused():
            return await self._elicit(question)

    def _heard(self, event: Event) -> None:
        self._telemetry.observe(self.session.id, event)
        self._listen(event)
