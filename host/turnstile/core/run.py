"""What the parts of the core share while they work on one prompt."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from turnstile.base.clock import WorkClock
from turnstile.core.conversation import Conversation
from turnstile.core.events import Emit
from turnstile.core.gate.mistakes import Mistake, find_mistakes
from turnstile.core.gate.policy import Policy
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.limits import Budget
from turnstile.core.options import Options
from turnstile.core.ports import Approve, Journal, Model, Servers
from turnstile.core.tools.catalog import Catalog
from turnstile.core.tools.program_port import Programs

if TYPE_CHECKING:  # It is loaded only if it is switched on.
    from turnstile.core.hiding.values import HiddenValues


@dataclass(kw_only=True)
class Ports:
    """A session's ways to the world outside the core."""

    model: Model
    servers: Servers
    catalog: Catalog
    programs: Programs
    policy: Policy
    approve: Approve
    listen: Emit
    clock: WorkClock
    patience: float | None = None
    """Seconds to wait for starting servers before the first request; None for their own deadlines."""

    def mistakes(self) -> list[Mistake]:
        """In the rules, by what the servers offer now."""
        infos, tools = self.servers.infos(), list(self.catalog.snapshot().tools.values())
        # The machine's rules are for everyone's servers, so most of them match nothing here.
        machines = (mistake for mistake in find_mistakes(self.policy.machine_rules, infos, tools) if mistake.unsafe)
        return [*machines, *find_mistakes(self.policy.rules, infos, tools)]


@dataclass(frozen=True, kw_only=True)
class Run:
    """The work on one prompt, with that of its subagents and programs."""

    ports: Ports
    options: Options
    journal: Journal
    conversation: Conversation
    provenance: Provenance
    hidden: HiddenValues | None
    budget: Budget
    emit: Emit
    """Saves an event, folds it into the conversation and tells the listener."""
