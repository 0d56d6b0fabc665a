"""The question before "allow all" covers a call that the person has not seen, or that has a warning."""

from collections.abc import Sequence

from turnstile.ui.approval.waiting import WaitingCall
from turnstile.ui.widgets.dialogs import Choice, Picker


def confirm_all(calls: Sequence[WaitingCall], seen: Sequence[WaitingCall]) -> Picker[list[WaitingCall]]:
    """It dismisses with the calls to allow. Enter alone allows none."""
    unwarned = [call for call in calls if not call.warns]
    judged = [call for call in seen if not call.warns]
    warned = len(calls) - len(unwarned)
    unseen = len(calls) - len(seen)

    facts = []
    if warned:
        facts.append(f"{warned:,} {'has' if warned == 1 else 'have'} a warning.")
    if unseen:
        facts.append(f"{unseen:,} {'has' if unseen == 1 else 'have'} not been on screen, or only in part.")
    choices = [Choice[list[WaitingCall]]([], "Go back")]
    if judged:
        choices.append(Choice(judged, f"Allow the {len(judged):,} that I have seen, with no warning"))
    if len(judged) < len(unwarned) < len(calls):
        choices.append(Choice(unwarned, f"Allow the {len(unwarned):,} with no warning, seen or not"))
    choices.append(Choice(list(calls), f"Allow all {len(calls):,}, {'warnings and all' if warned else 'seen or not'}"))
    return Picker(f"Allow all {len(calls):,} calls?", choices, about=" ".join(facts))
