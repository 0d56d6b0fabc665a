"""Calls that a server goes on with as tasks. A later run asks for their results in place of sending them again."""

from turnstile.core.calls import Call
from turnstile.core.conversation import Conversation
from turnstile.core.events import CallFinished, Event
from turnstile.core.ports import Servers


def open_tasks(conversation: Conversation) -> list[Call]:
    return [call for call in conversation.all_open_calls if call.task]


def why_out_of_reach(call: Call, servers: Servers) -> str:
    """Empty if the server that has its task can be asked."""
    assert call.proposal
    name = call.proposal.server
    info = next((info for info in servers.infos() if info.name == name), None)
    if not info or info.state != "ready":
        return f"The server {name} is not running. {info.error if info else ''}".strip()
    if any(tool.setup != call.proposal.setup for tool in info.tools):
        return f"The server {name} is not set up as it was when the task began."
    return ""


def cancel_if_given_up(event: Event, conversation: Conversation, servers: Servers) -> None:
    """Before the event is applied. A task whose result nobody will fetch should not go on."""
    if isinstance(event, CallFinished) and event.outcome == "unknown":
        for call in open_tasks(conversation):
            if call.id == event.call_id and call.proposal and call.task and not why_out_of_reach(call, servers):
                servers.cancel_task(call.proposal.server, call.task)
