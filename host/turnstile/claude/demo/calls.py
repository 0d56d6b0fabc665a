"""The calls that the scenes make."""

from turnstile.base.wire import Json
from turnstile.claude.demo.replay import Call


def loan_call(tool: str, **arguments: object) -> Call:
    return Call(f"loans__{tool}", arguments)


def approval(figures: Json) -> Call:
    """For an assessment with no blockers."""
    return loan_call(
        "record_decision",
        application_id=figures["application_id"],
        decision="approve",
        amount=figures["amount"],
        reason=f"Cover of {figures['cover']} against a policy floor of {figures['cover_floor']}",
    )
