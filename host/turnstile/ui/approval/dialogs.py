"""The answers that take a dialog."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.widget import Widget

from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.always import AlwaysDialog, NoGrantDialog
from turnstile.ui.approval.waiting import WaitingCall
from turnstile.ui.forms.form import FormDialog
from turnstile.ui.widgets.dialog import Dialog
from turnstile.ui.widgets.dialogs import Choice, Picker


class CardDialogs:
    """Opens one dialog at a time over the card, and applies what the person chooses in it."""

    def __init__(self, card: Widget, tools_of: Callable[[str], Sequence[Tool]], on_close: Callable[[], None]) -> None:
        self._card = card
        self._tools_of = tools_of
        self._on_close = on_close
        self._dialog: Dialog[Any] | None = None

    @property
    def is_open(self) -> bool:
        return self._dialog is not None

    def edit(self, call: WaitingCall) -> None:
        tool = call.request.tool
        form = FormDialog(f"Edit {tool.id}", tool.schema, call.arguments, "review on the card", objection=call.refusal)
        self._open(form, call.edit)

    def always(self, call: WaitingCall) -> None:
        if call.request.grantable:
            self._open(AlwaysDialog(call, self._tools_of(call.request.tool.server)), call.allow)
        else:
            self._open(NoGrantDialog(call.request.why), lambda _: None)

    def allow_all(self, calls: Sequence[WaitingCall], seen: Sequence[WaitingCall]) -> None:
        """It asks first if a call has not been seen, or has a warning."""
        if len(seen) == len(calls) and not any(call.warns for call in calls):
            _allow(calls)
        else:
            self._open(_confirmation(calls, seen), _allow)

    def withdraw(self) -> None:
        if self._dialog:
            self._dialog.withdraw()

    def _open[T](self, dialog: Dialog[T], use: Callable[[T], None]) -> None:
        def closed(result: T | None) -> None:
            self._dialog = None
            if result is not None:
                use(result)
            self._on_close()

        self._dialog = dialog
        self._card.app.push_screen(dialog, closed)


def _allow(calls: Sequence[WaitingCall]) -> None:
    for call in calls:
        call.allow()


def _confirmation(calls: Sequence[WaitingCall], seen: Sequence[WaitingCall]) -> Picker[list[WaitingCall]]:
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
