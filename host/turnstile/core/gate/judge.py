"""The verdict on a call."""

from dataclasses import replace

from turnstile.core.gate.mistakes import Mistake
from turnstile.core.gate.policy import Verdict
from turnstile.core.gate.proposal import Proposal
from turnstile.core.run import Run


class Judge:
    """Goes by the policy, but asks where an answer is owed or a rule was meant to hold the call back."""

    def __init__(self, run: Run) -> None:
        self._ports = run.ports
        self._conversation = run.journal.id
        self._hidden = run.hidden
        self._reviewed: object = None
        self._unsafe: list[Mistake] = []

    def verdict(self, proposal: Proposal) -> Verdict:
        if proposal.obstacle:
            return Verdict("ask", "mode", "its server is not running")
        tool = proposal.tool
        objection = proposal.evidence.objection if proposal.evidence else ""
        verdict = self._ports.policy.judge(tool, proposal.arguments, self._conversation, objection)
        if verdict.action == "deny":
            return verdict
        if self._hidden and (leaving := self._hidden.why_it_asks(tool, proposal.arguments)):
            return Verdict("ask", "mode", leaving)
        if proposal.changed:
            return replace(verdict, action="ask", why=f"since it was shown, {proposal.changed}")
        if proposal.must_ask:
            return Verdict("ask", "mode", proposal.must_ask)
        for mistake in self._unsafe_rules():
            if any(meant.id == tool.id for meant in mistake.meant):
                return Verdict("ask", "rule", f"misspelt rule: {mistake.rule}")
        if verdict.action == "allow" and proposal.call.waiting:
            return Verdict("ask", verdict.by, "was waiting for an answer")
        return verdict

    def _unsafe_rules(self) -> list[Mistake]:
        current = (self._ports.catalog.snapshot(), self._ports.policy.rules)
        if current != self._reviewed:
            self._reviewed = current
            self._unsafe = [mistake for mistake in self._ports.mistakes() if mistake.unsafe]
        return self._unsafe
