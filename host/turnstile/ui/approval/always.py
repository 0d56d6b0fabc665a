"""Turns a call into a grant, as narrow as the person likes."""

from collections.abc import Sequence

from textual import events, on
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll

from turnstile.base import background
from turnstile.base.wire import Json
from turnstile.core.gate import conditions
from turnstile.core.gate.policy import Grant
from turnstile.core.tools.tool import Tool
from turnstile.ui.approval.offers import combine, offers
from turnstile.ui.widgets.chooser import Chooser
from turnstile.ui.widgets.dialog import Dialog, prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal_line
from turnstile.ui.widgets.text_box import TextBox

EXACT_CALL, CONDITION, TOOL, READS = range(4)
SPANS = ("for this conversation", "for good")


class AlwaysDialog(Dialog[tuple[Grant, ...]]):
    DEFAULT_CSS = """
    AlwaysDialog {
        & #when { display: none; margin: 1 0 0 0; }
        & VerticalScroll { height: auto; max-height: 25vh; scrollbar-size-vertical: 1; }
        & TextBox { max-height: 3; }
        & #span { margin-top: 1; }
        & Sheet { max-height: 25vh; margin: 1 0 0 1; }
    }
    """

    def __init__(self, tool: Tool, arguments: Json, conversation: str, server_tools: Sequence[Tool]) -> None:
        super().__init__(f"Always allow {tool.id}?")
        self._tool, self._arguments, self._conversation = tool, arguments, conversation
        self._reads = [other for other in server_tools if other.claims_read_only and not other.harmless]
        """The harmless ones run anyway."""
        self._offers = offers(arguments)
        self._typed = self._ticked = ""
        """The person's own part of the condition, and the whole as last put together from the ticks."""
        scopes = ["this exact call", "this tool, when chosen arguments hold", "this tool"]
        if self._reads:
            verb = "are" if tool.trusted else "claim to be"
            scopes.append(f"the tools of {tool.server} that {verb} read-only ({len(self._reads)})")
        self._scope, self._span = Chooser(scopes, [TOOL], column=True), Chooser(SPANS, [0])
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

    def _grants(self) -> tuple[Grant, ...]:
        [scope], conversation = self._scope.chosen, None if self._span.chosen[0] else self._conversation
        when = self._condition.value.strip() if scope == CONDITION else None
        arguments = self._arguments if scope == EXACT_CALL else None
        tools = self._reads if scope == READS else [self._tool]
        return tuple(Grant(tool.server, tool.name, tool.definition, conversation, when, arguments) for tool in tools)

    def _fault(self) -> str | None:
        if (when := self._grants()[0].when) is None:
            return None
        if not when:
            return "Tick a condition or write one."
        if fault := conditions.fault(when):
            return f"The condition {fault}"
        if conditions.holds(when, self._arguments) is None:
            return "The condition gives neither true nor false for this call. Check its names and types."
        return None

    def _show_rule(self) -> None:
        if fault := self._fault():
            self._preview.show([Passage(f"✗ {reveal_line(fault)}", look="removed")])
            return
        grants, passages = self._grants(), []
        if not any(grant.tool == self._tool.name and grant.matches(self._arguments) for grant in grants):
            passages.append(Passage("! This does not cover the waiting call, which is allowed once.", look="warning"))
        passages += [Passage(reveal_line(str(grant)), "saves", "strong") for grant in grants]
        passages.append(Passage(f"{SPANS[self._span.chosen[0]]}, unless the tool changes or you revoke it", "holds"))
        self._preview.show(passages)

    def on_chooser_changed(self, event: Chooser.Changed) -> None:
        if event.chooser is self._ticks:
            self._ticked = combine([self._typed, *(self._offers[place] for place in self._ticks.chosen)])
            self._condition.value = self._ticked
        self.query_one("#when").display = conditional = self._scope.chosen == [CONDITION]
        if conditional:
            self.run_worker(background.load("cel"))
        self._show_rule()

    def on_text_area_changed(self, event: TextBox.Changed) -> None:
        event.stop()
        if self._condition.value != self._ticked:
            self._typed, self._ticks.chosen = self._condition.value, []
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
