"""The chat's view of a host: one current conversation, and the changes that the person makes to the set-up."""

import logging
from dataclasses import replace

from turnstile.app import demo
from turnstile.app.flags import Flags
from turnstile.app.host import Host
from turnstile.app.inbox import Inbox
from turnstile.app.job import Job
from turnstile.app.restrictions import stricter
from turnstile.app.resuming import flags_to_resume
from turnstile.base.errors import TurnstileError
from turnstile.config import api_key, editing
from turnstile.config.settings import Settings
from turnstile.core.choices import Mode
from turnstile.core.events import Emit, Event, Noticed
from turnstile.core.gate.mistakes import Mistake
from turnstile.core.gate.policy import Policy
from turnstile.core.ports import Approve, Elicit
from turnstile.core.tools.catalog import ToolSnapshot

PATIENCE_SECONDS = 5


class ChatBackend:
    """Implements the interface's Backend. `begin` opens its first conversation."""

    session: Job

    def __init__(self, flags: Flags, *, approve: Approve, elicit: Elicit, listen: Emit) -> None:
        self._given = flags
        self.flags = flags
        """Those given, and those that the current conversation brought."""
        self._approve = approve
        self._listen = listen
        self.host = Host(flags.settings(), elicit=elicit, warn=self._warn)
        self.inbox = Inbox(self.host, self._warn)
        self.servers = self.host.servers
        self.store = self.host.store
        self.unconsented = flags.unconsented()

    @property
    def settings(self) -> Settings:
        return self.host.settings

    @property
    def demo(self) -> bool:
        return demo.is_in(self.settings)

    @property
    def policy(self) -> Policy:
        return self.session.ports.policy

    def begin(self, conversation: str | None, *, fork: bool, new_id: str | None, lift: list[str]) -> list[Event]:
        self.session = self._open(conversation, fork=fork, new_id=new_id, mode=self._given.permission_mode, lift=lift)
        return self._history(conversation)

    def open(
        self, conversation: str | None = None, *, fork: bool = False, before_prompt: int | None = None
    ) -> list[Event]:
        previous = self.session
        if conversation and not fork and self.store.resolve(conversation) == previous.id:
            return self._history(conversation)
        was_demo = self.demo
        self.session = self._open(conversation, fork=fork, before_prompt=before_prompt, lift=[])
        previous.close()
        mode = previous.ports.policy.mode
        self.set_mode(stricter(mode, self.policy.mode) if conversation else mode)
        if not self.session.conversation.last_run and was_demo == self.demo:
            self.session.switch(name=previous.options.model.name, effort=previous.options.model.effort)
        return self._history(conversation)

    def reload(self) -> None:
        self._use(self.flags)

    def set_mode(self, mode: Mode) -> None:
        self.policy.mode = mode

    def rule_mistakes(self) -> list[Mistake]:
        return self.session.ports.mistakes()

    def tool_snapshot(self) -> ToolSnapshot:
        return self.host.catalog.snapshot()

    async def context_window(self) -> int:
        return (await self.session.ports.model.describe(self.session.options.model.name)).window

    async def wait_for_servers(self) -> None:
        await self.servers.settle(PATIENCE_SECONDS)

    async def get_ready_to_switch(self, *, fork: bool) -> None:
        if self.session.own_calls:
            raise TurnstileError(f"That has to wait for the result of {self.session.own_calls[0].id}, which you ran.")
        await self.session.journal.flush()
        if fork:
            await self.store.until_writable()

    async def has_credentials(self) -> bool:
        return (await self.host.endpoint.api()).has_credentials

    async def model_names(self) -> list[str]:
        return await (await self.host.endpoint.api()).model_names()

    async def use_key(self, key: str) -> str | None:
        key = api_key.clean_key(key)
        self.host.endpoint.reset(key)
        try:
            await api_key.store_key(key, self.settings.model.base_url)
        except TurnstileError as error:
            return str(error)
        return None

    def use_endpoint(self, url: str, model: str) -> None:
        editing.set_values({("model", "base_url"): url, ("model", "name"): model})
        self.host.endpoint.reset()
        self.reload()
        self.session.switch(name=model)

    def use_demo(self) -> None:
        self._use(replace(self._given, demo=demo.new_scratch_database()))
        self.open()
        self.session.switch(name=self.settings.model.name)

    async def close(self) -> None:
        try:
            await self.inbox.close()
        finally:
            await self.host.close()

    def _warn(self, text: str) -> None:
        logging.getLogger(__name__).warning(text)
        self._listen(Noticed(text))

    def _open(
        self,
        conversation: str | None,
        *,
        fork: bool,
        before_prompt: int | None = None,
        new_id: str | None = None,
        mode: Mode | None = None,
        lift: list[str],
    ) -> Job:
        before = self.flags
        if conversation:
            flags = flags_to_resume(self.store, conversation, self._given, fork=fork)
        else:
            flags = replace(self._given, demo=before.demo)
        if flags != before:
            self._use(flags)
        try:
            return self.host.open(
                conversation,
                fork=fork,
                before_prompt=before_prompt,
                new_id=new_id,
                approve=self._approve,
                listen=self._listen,
                mode=mode,
                lift=lift,
                patience=PATIENCE_SECONDS,
            )
        except TurnstileError:
            if flags != before:
                self._use(before)
            raise

    def _use(self, flags: Flags) -> None:
        self.host.reconfigure(flags.settings())
        self.flags = flags
        self.unconsented = flags.unconsented()

    def _history(self, conversation: str | None) -> list[Event]:
        return self.store.history(self.session.id) if conversation else []
