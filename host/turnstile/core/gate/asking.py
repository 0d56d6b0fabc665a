"""Putting a call to the person."""

import time
from dataclasses import replace
from functools import partial

from turnstile.base import background
from turnstile.base.account import account_name
from turnstile.base.wire import Json, dumps
from turnstile.core.events import CallDecided, CallEdited, CallWaiting, Emit, Noticed
from turnstile.core.gate import guard
from turnstile.core.gate.evidence import Evidence
from turnstile.core.gate.policy import Verdict
from turnstile.core.gate.proposal import Proposal
from turnstile.core.ports import ApprovalRequest
from turnstile.core.run import Run


async def ask(run: Run, proposal: Proposal, verdict: Verdict, emit: Emit) -> CallDecided | None:
    """None if the call goes on waiting."""
    call, request = proposal.call, _request(run, proposal, verdict, emit)
    emit(CallWaiting(call.id, verdict.why, request.evidence.sources_as_json()))
    asked = time.monotonic()
    with run.ports.clock.paused():
        answer = await run.ports.approve(request)
    if not answer:
        return None
    if answer.allowed and proposal.obstacle:
        emit(Noticed(f"{proposal.tool.id} was not sent, and goes on waiting. {proposal.obstacle}"))
        return None
    edited = answer.edited if dumps(answer.edited) != dumps(proposal.arguments) else None
    decision = CallDecided(
        call_id=call.id,
        allowed=answer.allowed,
        by="person",
        who=account_name(),
        reason=answer.reason,
        edited=edited,
        waited=time.monotonic() - asked,
        sources=(request.evidence if edited is None else request.examine(edited)).sources_as_json(),
    )
    emit(decision)
    for grant in answer.grants:
        await background.in_thread(partial(run.ports.policy.grants.add, grant))
    return decision


def _request(run: Run, proposal: Proposal, verdict: Verdict, emit: Emit) -> ApprovalRequest:
    call, tool = proposal.call, proposal.tool

    def why_refused(arguments: Json) -> str:
        refusal = run.ports.policy.refusal(tool, arguments)
        return refusal.why if refusal else ""

    def examine(arguments: Json) -> Evidence:
        found = proposal.evidence if arguments is proposal.arguments else None
        found = found or guard.examine(run.provenance, tool, arguments, proposal.arguments)
        replaced = proposal.replaced or partial(run.provenance.visits.earlier, tool)
        leaving = run.hidden.leaving(tool, arguments) if run.hidden else []
        return replace(found, sources=(*leaving, *found.sources), earlier=replaced(arguments))

    return ApprovalRequest(
        conversation=run.journal.id,
        call_id=call.id,
        tool=tool,
        arguments=proposal.arguments,
        why=verdict.why,
        grantable=verdict.grantable,
        lapsed=verdict.lapsed,
        proposer=proposal.turn.proposer,
        changed=proposal.changed,
        obstacle=proposal.obstacle,
        draft=call.draft,
        save_draft=lambda arguments: emit(CallEdited(call.id, arguments)),
        refusal=why_refused,
        evidence=examine(proposal.arguments),
        examine=examine,
    )
