"""A conversation that is open on a host."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from turnstile.app import demo
from turnstile.app.flags import Flags, overruled
from turnstile.app.journals import OpenJournal
from turnstile.app.restrictions import Restrictions, stricter
from turnstile.app.result import LastRun, result_json
from turnstile.app.waiting import WaitingCall
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.claude.providers.choice import chosen_provider
from turnstile.config.machine import policy_paths
from turnstile.config.model_names import full_name
from turnstile.config.paths import own_folders
from turnstile.config.settings import Settings
from turnstile.core.events import Event, PromptSent, RunEnded
from turnstile.core.gate.own_files import OwnFiles
from turnstile.core.gate.policy import Rule
from turnstile.core.gate.waiting import approve_id
from turnstile.core.run import Ports
from turnstile.core.session import Session
from turnstile.core.tools.tool import Result, Tool
from turnstile.store.unsaved import UnsavedJournal


class Job(Session):
    """A session that saves its flags and restrictions with each run. Until it is closed, nobody else can write."""

    def __init__(
        self,
        *,
        ports: Ports,
        settings: Settings,
        journal: OpenJournal,
        history: Sequence[Event],
        own_rules: Sequence[Rule],
        on_close: Callable[[Job], None],
    ) -> None:
        super().__init__(ports, settings, journal, history)
        self._settings = settings
        self._own_rules = own_rules
        self._open_journal = journal
        self._on_close = on_close
        self.notices: list[str] = []
        """What the next run tells the person."""
        self._waited_before = {call.approve_id for call in self.waiting}
        self.last_run = LastRun()
        for event in history:
            self.last_run.apply(event)
        self.own_calls: list[Tool] = []
        """The tools that the person has called with no model, and that have yet to answer."""
        self.reconfigure(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_saved(self) -> bool:
        return not isinstance(self._open_journal, UnsavedJournal)

    @property
    def waiting(self) -> list[WaitingCall]:
        """The calls that someone can answer. In a job that is not saved, nobody can."""
        return WaitingCall.among(self.id, self.conversation.all_open_calls) if self.is_saved else []

    @property
    def approve_id(self) -> str | None:
        """For `turnstile approve`, if calls wait. It answers those calls and no others."""
        calls = [call.proposal for call in self.waiting]
        return approve_id(self.id, calls) if calls else None

    @property
    def has_news(self) -> bool:
        """Whether a call waits that did not wait, or not like this, when the job was opened."""
        return any(call.approve_id not in self._waited_before for call in self.waiting)

    def result(self, end: RunEnded | None = None) -> Json:
        """What `--output-format json` prints of the last run."""
        end = end or self.last_run.ending(waits=bool(self.waiting))
        return result_json(end, self.id, denied=self.last_run.denied, waiting=self.waiting)

    def emit(self, event: Event) -> None:
        self.last_run.apply(event)
        super().emit(event)

    async def run(self, prompt: str | PromptSent | None = None, *, schema: Json | None = None) -> RunEnded:
        """With a JSON Schema, the answer to the prompt comes back as data, in `structured_output`."""
        sent = PromptSent(prompt) if isinstance(prompt, str) else prompt
        if schema is not None:
            from turnstile.schema.given import check

            check(schema)
            if not sent:
                raise UsageError("A schema belongs to a prompt. A job that goes on keeps its own.")
            sent = replace(sent, schema=schema)
        self._note_launch()
        return await super().run(sent)

    async def compact(self, focus: str = "") -> RunEnded:
        self._note_launch()
        return await super().compact(focus)

    async def check_rules(self) -> None:
        """For a job that nobody watches, before its first request: raises if a deny or ask rule is misspelt."""
        if all(rule.action == "allow" for rule in self.ports.policy.all_rules):
            return
        await self.ports.servers.settle(self.options.limits.seconds)
        if unsafe := [str(mistake) for mistake in self.ports.mistakes() if mistake.unsafe]:
            raise UsageError(f"{' '.join(unsafe)} Nothing was run, since the rule would not hold. Mend it or drop it.")

    async def call(self, tool: Tool, arguments: Json) -> Result:
        self.own_calls.append(tool)
        try:
            return await super().call(tool, arguments)
        finally:
            self.own_calls.remove(tool)

    def switch(self, **model_options: Any) -> None:
        if "name" in model_options:
            model_options["name"] = full_name(model_options["name"])
        super().switch(**model_options)

    def warnings(self) -> list[str]:
        settings = self._settings
        return [*self.notices, *overruled(settings), *settings.guidance.problems, *super().warnings()]

    def reconfigure(self, settings: Settings) -> None:
        """The job keeps its model and its own rules. Its mode follows a change that tightens it, and no other."""
        policy = self.ports.policy
        if settings.permissions.mode != self._settings.permissions.mode:
            policy.mode = stricter(policy.mode, settings.permissions.mode)
        policy.rules = [*settings.rules, *(rule for rule in self._own_rules if rule not in settings.rules)]
        policy.machine = settings.machine
        policy.mode = policy.capped(policy.mode)
        own_paths = [*own_folders(), *policy_paths(), *Flags.from_json(settings.launch).files]
        policy.own_files = OwnFiles(own_paths, settings.folder)
        model = self.options.model
        self._settings = settings
        self.options = replace(settings, model=replace(settings.model, name=model.name, effort=model.effort))

    def close(self) -> None:
        """Lets another process take the conversation up. Calls that wait go on waiting."""
        self._open_journal.close()
        self._on_close(self)

    def _note_launch(self) -> None:
        policy = self.ports.policy
        launch = self._settings.launch | {"restrictions": Restrictions.in_force(policy, self._settings).to_json()}
        if launch.get("permission_mode", policy.mode) != policy.mode:  # The person has changed it since the start.
            del launch["permission_mode"]
        if not demo.is_in(self._settings):
            with suppress(UsageError):  # With no provider to be had, nothing is sent.
                launch["provider"] = chosen_provider(self._settings.model)
        self.launch = launch
