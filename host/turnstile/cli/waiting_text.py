"""Waiting calls in plain text, for whoever answers them from a shell."""

from collections.abc import Sequence

from turnstile.app.waiting import WaitingCall
from turnstile.base.wire import dumps
from turnstile.core.gate.evidence import Source
from turnstile.core.gate.waiting import approve_id
from turnstile.render.safe import exact


def describe_calls(calls: Sequence[WaitingCall]) -> str:
    lines = ["Waiting for approval:"]
    for call in calls:
        lines += ["", describe_call(call, before="  ", after=f"  (call {call.proposal.call_id})")]
    return "\n".join(lines)


def how_to_answer(calls: Sequence[WaitingCall]) -> str:
    """For the calls of one conversation."""
    bound = approve_id(calls[0].conversation, [call.proposal for call in calls])
    one = " [--call CALL]" if len(calls) > 1 else ""
    return f"Answer with one of:\n  turnstile approve {bound}{one}\n  turnstile deny {bound}{one} [--reason TEXT]"


def describe_call(call: WaitingCall, *, before: str, after: str) -> str:
    """A heading, then each argument whole with its sources. Nothing in them can start a line of its own."""
    proposal = call.proposal
    sources = [Source(**source) for source in call.sources]
    lines = [f"{before}{proposal.server}.{proposal.tool} · {call.why}{after}"]
    for name, value in proposal.arguments.items():
        lines.append(f"    {dumps(name)}: {dumps(value)}")
        lines += [f"        {source}" for source in sources if source.argument == name]
    return "\n".join(exact(line).replace("\n", "␊") for line in lines)
