"""The mode, the rules and the grants, each with its source."""

import re
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from turnstile.base import background
from turnstile.base.wire import shorten
from turnstile.core.gate.policy import Grant, Rule
from turnstile.ui.approval.comparisons import definition_changes
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.modes import MEANINGS
from turnstile.ui.panels.panel import MUTED, Panel, Rows
from turnstile.ui.widgets.dialog import prose
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal_line

ORDER = ("deny", "ask", "allow")
NOTHING = "No rules or grants yet. Press a on an approval card, or add [[rules]] to your config."


class PermissionsScreen(Panel):
    """Lists rules and grants in the order in which they are checked, and revokes grants."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x,delete", "revoke", "Revoke", show=False),
        Binding("u", "undo", "Undo", show=False),
    ]
    DEFAULT_CSS = """
    PermissionsScreen {
        & Rows { margin-top: 1; }
        & Sheet { height: 40%; }
    }
    """

    def __init__(self, backend: Backend) -> None:
        super().__init__("Permissions")
        self._backend = backend
        self._policy = backend.policy
        self._rows = Rows[Rule | Grant]("rows")
        self._details = Sheet().add_class("details")
        self._revoked: list[Grant] = []
        self._mistakes: dict[Rule, str] = {}

    def contents(self) -> ComposeResult:
        yield prose(f"Mode {self._policy.mode}: {MEANINGS[self._policy.mode]}.")
        for machine in self._policy.machine:
            terms = "; ".join(machine.terms) or "only the rules below"
            yield prose(reveal_line(f"This machine's policy ({machine.source}): {terms}."))
        yield prose("Checked in this order: deny, ask and allow rules, grants, the mode.", "muted")
        yield from (self._rows, self._details, self.outcome)

    def on_mount(self) -> None:
        self._stop_watching = self._backend.servers.watch(self._fill)
        self._fill()

    def on_unmount(self) -> None:
        self._stop_watching()

    def _fill(self) -> None:
        self._tools = self._backend.tool_snapshot().tools
        self._mistakes = {mistake.rule: mistake.problem for mistake in self._backend.rule_mistakes()}
        items: list[Rule | Grant] = [*sorted(self._policy.all_rules, key=lambda rule: ORDER.index(rule.action))]
        with self.telling_failure():
            items += self._policy.grants.list(self._backend.session.id)
        self._rows.show([(item, self._line(item)) for item in items])
        self.on_option_list_option_highlighted()

    def _trouble(self, item: Rule | Grant) -> str:
        if isinstance(item, Rule):
            return self._mistakes.get(item, "")
        if not (tool := self._tools.get((item.server, item.tool))):
            return "tool not available"
        return "" if tool.is_defined_as(item.definition) else "lapsed"

    def _line(self, item: Rule | Grant) -> Content:
        trouble = self._trouble(item)
        return Content.assemble(
            ("rule   " if isinstance(item, Rule) else "grant  ", MUTED),
            (f"! {reveal_line(_first_clause(trouble))}: " if trouble else "", "bold $text-warning"),
            reveal_line(shorten(str(item), 200)),
            (f"  · {reveal_line(_source(item))}", MUTED),
        )

    def on_option_list_option_highlighted(self) -> None:
        item = self._rows.current
        revoke, undo = [("x", "revoke")] * isinstance(item, Grant), [("u", "undo")] * bool(self._revoked)
        self.show_keys(("↑↓", "move"), *revoke, *undo, ("Tab", "details"), ("Esc", "close"))
        self._details.show(self._describe(item) if item else [Passage(NOTHING, look="muted")])

    def _describe(self, item: Rule | Grant) -> list[Passage]:
        passages = [
            Passage(reveal_line(str(item)), "rule" if isinstance(item, Rule) else "grant", "strong"),
            Passage(reveal_line(_source(item)), "source"),
        ]
        trouble = self._trouble(item)
        if trouble and isinstance(item, Grant) and (tool := self._tools.get((item.server, item.tool))):
            passages.append(Passage("! Lapsed: the tool has changed, so its calls ask again.", look="warning"))
            passages += definition_changes(item.definition, tool.definition)
        elif trouble and isinstance(item, Rule):
            passages.append(Passage(f"! It {reveal_line(trouble)}", look="warning"))
        elif trouble:
            passages.append(Passage("! No connected server offers such a tool now. See /tools.", look="warning"))
        return passages

    async def action_revoke(self) -> None:
        if isinstance(item := self._rows.current, Rule):
            self.tell(f"Only grants can be revoked here. This rule comes from {item.source}.")
        elif item:
            with self.telling_failure():
                await background.in_thread(partial(self._policy.grants.revoke, item))
                self._revoked.append(item)
                self.tell(f"Revoked: {shorten(str(item), 200)}")
            self._fill()

    async def action_undo(self) -> None:
        if self._revoked:
            with self.telling_failure():
                await background.in_thread(partial(self._policy.grants.add, self._revoked[-1]))
                self.tell(f"Granted again: {shorten(str(self._revoked.pop()), 200)}")
            self._fill()


def _first_clause(sentence: str) -> str:
    return shorten(re.split(r"[.:,](?: |$)", sentence)[0], 40)


def _source(item: Rule | Grant) -> str:
    if isinstance(item, Rule):
        return item.source
    return "you, for good" if item.conversation is None else "you, for this conversation"
