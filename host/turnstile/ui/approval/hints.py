"""The keys that the card names."""

from textual.content import Content

from turnstile.ui.approval.body import CardBody
from turnstile.ui.approval.waiting import WaitingCall
from turnstile.ui.widgets.dialog import key_hints

FOR_A_CALL = [
    ("y", "allow"),
    ("a", "always…"),
    ("e", "edit"),
    ("n", "deny"),
    ("r", "deny with reason"),
    ("l", "later"),
]
BORDER_COLUMNS = 6


def for_answering(body: CardBody, width: int, *, drafting: bool) -> Content:
    """In the card's border."""
    if not body.tabular:
        return key_hints(*FOR_A_CALL)
    # With a draft in the prompt, Enter sends that.
    for_a_table = [("→" if drafting else "Enter", "open"), ("Ctrl+Y", "allow all")]
    every = key_hints(*FOR_A_CALL, *for_a_table)
    if every.cell_length <= width - BORDER_COLUMNS:
        return every
    return key_hints(*(hint for hint in FOR_A_CALL if hint[0] not in "ar"), *for_a_table)


def for_viewing(call: WaitingCall, body: CardBody, *, several: bool) -> Content:
    """On a line of their own, where there is more to see."""
    if body.tabular:
        return Content()
    hints = []
    if call.places:
        hints.append(("s", "show the source"))
    if body.has_diff:
        hints.append(("v", "whole values" if body.diffs else "changes only"))
    if several:
        hints += [("↑↓", "other calls"), ("Esc", "table")]
    return key_hints(*hints)
