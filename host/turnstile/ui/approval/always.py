"""Turns a call into a grant, as narrow as the person likes."""

from collections.abc import Sequence
from enum import Enum, auto

from textual import events, on
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll

from turnstile.base import background
from turnstile.core.gate import conditions
from turnstile.core.gate.policy import Grant
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.offers import combine, offers
from turnstile.ui.approval.waiting import WaitingCall
from turnstile.ui.widgets.chooser import Chooser
from turnstile.ui.widgets.dialog import Dialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal_line
from turnstile.ui.widgets.text_box import TextBox

SPANS = ("for this conversation", "for good")
GUARD = "A later call still asks if text that someone else wrote could have chosen what it acts on."
NO_GUARD = "! Text that someone else wrote could make Claude use this too."


class Scope(Enum):
    """What a grant covers."""

    EXACT_CALL = auto()
    CONDITION = auto()
    GUARDED = auto()
    ANY_ARGUMENTS = auto()
    READS = auto()


class AlwaysDialog(Dialog[tuple[Grant, ...]]):
    """Shows the grants that a choice would save, and dismisses with them."""

    DEFAULT_CSS = """
    AlwaysDialog {
        & #when { display: none; margin: 1 0 0 0; }
        & VerticalScroll { height: auto; max-height: 25vh; scrollbar-size-vertical: 1; }
        & TextBox { max-height: 3; }
        & #span { margin-top: 1; }
        & Sheet { max-height: 30vh; margin: 1 0 0 1; }
    }
    """

    def __init__(self, call: WaitingCall, server_tools: Sequence[Tool]) -> None:
        tool = call.request.tool
        super().__init__(f"Always allow {tool.id}?")
        self._call = call
        self._reads = [other for other in server_tools if other.claims_read_only and not other.harmless]
        """The harmless ones run anyway."""
        self._offers = offers(call.arguments)
        self._typed = ""
        """The person's own part of the condition."""
        self._ticked = ""
        """The whole condition, as last put together from the ticks."""
        labels = {
            Scope.EXACT_CALL: "this exact call",
            Scope.CONDITION: "this tool, when chosen arguments hold",
            Scope.GUARDED: "this tool, guarded: for targets from you or the server's own records",
            Scope.ANY_ARGUMENTS: "this tool, with any arguments",
        }
        if self._reads:
            verb = "are" if tool.trusted else "claim to be"
            labels[Scope.READS] = f"the tools of {tool.server} that {verb} read-only ({len(self._reads)})"
        self._scopes = list(labels)
        self._scope = Chooser(list(labels.values()), [self._scopes.index(Scope.GUARDED)], column=True)
        self._span = Chooser(SPANS, [0])
        self._span.id = "span"
        self._ticks = Chooser(self._offers, several=True, column=True)
        self._condition = TextBox(placeholder="a condition in CEL, such as args.amount <= 100")
        self._preview = Sheet()

    def contents(self) -> ComposeResult:
        yield self._scope
        with VerticalGroup(id="when"):
            if self._offers:
                yield VerticalScroll(self._ticks, can_focus=False)
            yield self._condition
        yield self._span
        yield self._preview

    def on_mount(self) -> None:
        self._show_rule()

    def on_descendant_focus(self) -> None:
        keys = [("Tab", "next")]
        if self.focused is self._ticks:
            keys = [("Space", "tick"), ("Tab", "edit")]
        elif self.focused is self._scope:
            keys = [("↑↓", "what"), ("←→", "how long"), ("Tab", "next")]
        self.show_keys(("Enter", "save and allow"), *keys, ("Esc", "back"))

    @property
    def _chosen(self) -> Scope:
        return self._scopes[self._scope.chosen[0]]

    def _grants(self) -> tuple[Grant, ...]:
        scope = self._chosen
        request = self._call.request
        for_good = self._span.chosen == [1]
        return tuple(
            Grant(
                server=tool.server,
                tool=tool.name,
                definition=tool.definition,
                conversation=None if for_good else request.conversation,
                when=self._condition.value.strip() if scope is Scope.CONDITION else None,
                arguments=self._call.arguments if scope is Scope.EXACT_CALL else None,
                guarded=scope is Scope.GUARDED,
            )
            for tool in (self._reads if scope is Scope.READS else [request.tool])
        )

    def _fault(self) -> str | None:
        if (when := self._grants()[0].when) is None:
            return None
        if not when:
            return "Tick a condition or write one."
        if fault := conditions.fault(when):
            return f"The condition {fault}"
        if conditions.holds(when, self._call.arguments) is None:
            return "The condition gives neither true nor false for this call. Check its names and types."
        return None

    def _show_rule(self) -> None:
        if fault := self._fault():
            self._preview.show([Passage(f"✗ {reveal_line(fault)}", look="removed")])
            return
        grants = self._grants()
        passages = [remark] if (remark := self._remark(grants)) else []
        passages += [Passage(reveal_line(str(grant)), "saves", "strong") for grant in grants]
        passages.append(Passage(f"{SPANS[self._span.chosen[0]]}, unless the tool changes or you revoke it", "holds"))
        self._preview.show(passages)

    def _remark(self, grants: Sequence[Grant]) -> Passage | None:
        call = self._call
        if not any(grant.tool == call.request.tool.name and grant.matches(call.arguments) for grant in grants):
            return Passage("! This does not cover the waiting call, which is allowed once.", look="warning")
        if self._chosen is Scope.GUARDED and (objection := reveal_line(call.evidence.objection)):
            return Passage(f"! The guard would ask again for this very call: {objection}", look="warning")
        if self._chosen is Scope.GUARDED:
            return Passage(GUARD, look="muted")
        return Passage(NO_GUARD, look="warning") if self._chosen is Scope.ANY_ARGUMENTS else None

    def on_chooser_changed(self, event: Chooser.Changed) -> None:
        if event.chooser is self._ticks:
            self._ticked = combine([self._typed, *(self._offers[place] for place in self._ticks.chosen)])
            self._condition.value = self._ticked
        self.query_one("#when").display = self._chosen is Scope.CONDITION
        if self._chosen is Scope.CONDITION:
            self.run_worker(background.load("cel"))
        self._show_rule()

    def on_text_area_changed(self, event: TextBox.Changed) -> None:
        event.stop()
        if self._condition.value != self._ticked:
            self._typed = self._condition.value
            self._ticks.chosen = []
            self._ticks.refresh()
        self._show_rule()

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.stop()
            self._save()
        elif event.key in ("left", "right") and self.focused is not self._condition:
            self._span.move(1)
        elif event.is_printable:
            # The "a" was the start of a sentence, and the Enter that ends it must not save a grant.
            self.close()

    @on(TextBox.Submitted)
    def _save(self) -> None:
        if not self._fault():
            self.close(self._grants())
        elif self.focused is self._scope:
            self.focus_next()


class NoGrantDialog(Dialog[None]):
    """Says why there is no "always" for a call."""

    def __init__(self, why: str) -> None:
        super().__init__("“Always” would not hold")
        self._why = why

    def contents(self) -> ComposeResult:
        yield prose(f"This call asks because of: {self._why}")
        yield prose(
            "\nAn ask rule, the ask-all mode and a call that was left waiting all ask whatever is granted. "
            "/permissions shows the mode, and where each rule comes from.",
            "muted",
        )
        self.show_keys(("Esc", "back"))

    def key_enter(self) -> None:
        self.close()
