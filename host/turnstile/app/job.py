"""A conversation that is open on a host."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from turnstile.app.restrictions import Restrictions, stricter
from turnstile.config.settings import Settings
from turnstile.core.events import Event, PromptSent, RunEnded
from turnstile.core.gate.policy import Rule
from turnstile.core.run import Ports
from turnstile.core.session import Session
from turnstile.store.conversations import StoredJournal


class Job(Session):
    """A session that saves its flags and restrictions with each run. Until it is closed, nobody else can write."""

    def __init__(
        self,
        *,
        ports: Ports,
        settings: Settings,
        journal: StoredJournal,
        history: Sequence[Event],
        own_rules: Sequence[Rule],
        on_close: Callable[["Job"], None],
    ) -> None:
        super().__init__(ports, settings, journal, history, {})
        self._settings = settings
        self._own_rules = own_rules
        self._stored_journal = journal
        self._on_close = on_close
        self.notices: list[str] = []
        """What the next run tells the person."""
        self.reconfigure(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def run(self, prompt: str | PromptSent | None = None) -> RunEnded:
        self._note_launch()
        return await super().run(PromptSent(prompt) if isinstance(prompt, str) else prompt)

    async def compact(self, focus: str = "") -> RunEnded:
        self._note_launch()
        return await super().compact(focus)

    def warnings(self) -> list[str]:
        return [*self.notices, *super().warnings()]

    def reconfigure(self, settings: Settings) -> None:
        """The job keeps its model and its own rules. Its mode follows a change that tightens it, and no other."""
        policy = self.ports.policy
        if settings.permissions.mode != self._settings.permissions.mode:
            policy.mode = stricter(policy.mode, settings.permissions.mode)
        policy.rules = [*settings.rules, *(rule for rule in self._own_rules if rule not in settings.rules)]
        model = self.options.model
        self._settings = settings
        self.options = replace(settings, model=replace(settings.model, name=model.name, effort=model.effort))

    def close(self) -> None:
        """Lets another process take the conversation up. Calls that wait go on waiting."""
        self._stored_journal.close()
        self._on_close(self)

    def _note_launch(self) -> None:
        policy = self.ports.policy
        launch = self._settings.launch | {"restrictions": Restrictions.in_force(policy).to_json()}
        if launch.get("permission_mode", policy.mode) != policy.mode:  # The person has changed it since the start.
            del launch["permission_mode"]
        self.launch = launch
