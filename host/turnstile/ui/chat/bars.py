"""The header and the status line. Both give up detail as the terminal narrows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from turnstile.base.wire import shorten
from turnstile.core.choices import Mode
from turnstile.render.figures import count, dollars
from turnstile.render.safe import one_line
from turnstile.ui.chat.backend import Backend

if TYPE_CHECKING:
    from turnstile.core.session import Session
    from turnstile.core.tools.tool import ServerInfo, ServerState

STATES: dict[ServerState, tuple[str, str, str]] = {
    "ready": ("●", "ready", "$text-success"),
    "starting": ("◌", "starting", "dim"),
    "retrying": ("↻", "retrying", "$text-warning"),
    "needs_login": ("!", "needs login", "$text-warning"),
    "failed": ("✗", "failed", "$text-error"),
    "off": ("○", "off", "dim"),
}
MODES: dict[Mode, Content] = {
    "default": Content("default"),
    "read-only": Content.styled("read-only", "bold $text-success"),
    "ask-all": Content.styled("ask-all", "bold $text-primary"),
    "allow-all": Content.styled(" ALLOW-ALL: nothing asks ", "bold reverse $text-error"),
}
DEMO = Content.styled(" scripted demo ", "bold reverse $text-warning")
READING_KEYS = "Enter unfold   c copy   s save table   p plot"
HIDING = Content.styled("placeholders", "bold $text-success")
GAP, DOT = Content("   "), Content.styled(" · ", "dim")


class Bar(Widget):
    """One line, which fills when there is a backend."""

    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.backend: Backend | None = None

    def fitted(self, layouts: Iterable[tuple[Content, Content]]) -> Content:
        """The first pair that fits, at the two ends of the line. In the last one, the left side is cut."""
        for left, right in layouts:
            room = self.size.width - right.cell_length - bool(right) * GAP.cell_length
            if left.cell_length <= room:
                break
        return Content.assemble(left.truncate(max(room, 1), ellipsis=True, pad=True), GAP if right else "", right)


class TopBar(Bar):
    """Shows the model and the servers."""

    DEFAULT_CSS = "TopBar { background: $panel; }"

    def __init__(self, *, demo: bool) -> None:
        super().__init__()
        self._demo = demo

    def render(self) -> Content:
        backend = self.backend
        about = Content()
        if backend.demo if backend else self._demo:
            about = DEMO + Content.styled("  not Claude", "dim")
        elif backend:
            model = backend.session.options.model
            about = Content.assemble(one_line(model.name), (f" · {model.effort}", "dim"))
        left = Content.assemble(("Turnstile", "bold"), GAP, about)
        servers = [info for info in backend.servers.infos() if info.state != "off"] if backend else []
        return self.fitted((left, right) for right in _summaries(servers))

    async def on_click(self) -> None:
        await self.run_action("screen.command('mcp')")


class StatusLine(Bar):
    """Shows the mode, what the latest prompt has used, and the keys of what has the focus."""

    reading = reactive(False)
    """Whether the focus is in the transcript."""

    def render(self) -> Content:
        if not self.backend:
            return Content()
        session = self.backend.session
        states = [MODES[self.backend.policy.mode]]
        figures = [Content.styled(text, "dim") for text in _figures(session)]
        hints = ["F2 servers   / commands   ? help", "/ commands   ? help", "? help", ""]
        if session.hiding or session.options.hiding.on:
            states.append(HIDING)
            hints = ["F3 as Claude got it   F2 servers   ? help", "F3 as Claude got it", "F3 as sent", ""]
        layouts = [(shown, READING_KEYS) for shown in (figures, figures[2:3])] if self.reading else []
        layouts += [(figures, hint) for hint in hints]
        # The cost goes last, since it is the one that a person must not lose sight of.
        layouts += [(figures[:4], ""), (figures[:3], ""), (figures[2:3], "")]
        return self.fitted((DOT.join([*states, *shown]), Content.styled(hint, "dim")) for shown, hint in layouts)


def badge(state: ServerState, text: str) -> Content:
    mark, _, colour = STATES[state]
    return Content.assemble((mark, colour), " ", text)


def _summaries(servers: Sequence[ServerInfo]) -> Iterable[Content]:
    def named(info: ServerInfo) -> Content:
        detail = info.tool_count if info.state == "ready" else STATES[info.state][1]
        return badge(info.state, f"{shorten(one_line(info.name), 20)} {detail}")

    states = Counter(info.state for info in servers)
    counted = {state: badge(state, f"{states[state]} {STATES[state][1]}") for state in STATES if states[state]}
    yield GAP.join(map(named, servers))
    if "ready" in counted:
        yield GAP.join([counted["ready"], *(named(info) for info in servers if info.state != "ready")])
    yield GAP.join(counted.values())
    yield Content("  ").join(badge(state, str(states[state])) for state in counted)


def _figures(session: Session) -> list[str]:
    """Cost and turn are those of the latest prompt, as the limits are."""
    conversation, spend = session.conversation, session.budget.spend
    if not conversation.last_run:
        return []
    used = conversation.context_tokens()
    context = f"{max(used / session.window, 0.01):.0%}" if session.window else count(used)
    cost = "cost unknown" if spend.unpriced else f"{dollars(spend.cost)} of {dollars(session.options.limits.usd)}"
    figures = [f"context {context}", f"cache {conversation.spend.cache_hit_rate:.0%}", cost]
    if spend.turns:
        figures.append(f"turn {spend.turns}")
    total = dollars(conversation.spend.cost)
    return figures if total == dollars(spend.cost) else [*figures, f"{total} in all"]
