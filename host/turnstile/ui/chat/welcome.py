"""The empty chat: the servers, and things to try with one key."""

import textwrap
from dataclasses import dataclass
from enum import Enum, auto

from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from turnstile.base.wire import shorten
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS
from turnstile.core.tools.tool import ServerInfo
from turnstile.render.safe import one_line
from turnstile.ui.chat.backend import Backend
from turnstile.ui.chat.bars import STATES, badge
from turnstile.ui.chat.screen import ChatScreen
from turnstile.ui.prompt.box import INVITATION
from turnstile.ui.widgets.dialog import key_hints

MOST_SERVERS = 4
FOR_ANY_SERVER = (
    "What can you do with the tools that you have? Give three examples.",
    "Using only tools that read, give me an overview of what you can reach.",
)
DEMO = "A script stands in for Claude. The calls, approvals and data are real, on a scratch database."
DEMO_INVITATION = f"Press 1 to {len(SUGGESTED_PROMPTS)} for the prompts that the script knows"
CLOUDS = "     For Bedrock, Vertex or Foundry, set model.provider in your config."
WAYS = {
    "login": "Paste an API key",
    "endpoint": "Name an Anthropic-compatible endpoint",
    "demo": "Take the offline demo, with a script in Claude's place",
}
"""The ways on with no credentials, by their commands."""


class Credentials(Enum):
    """Whether there is a way to reach a model. Finding out takes the keyring and the SDK, so it comes late."""

    UNCHECKED = auto()
    MISSING = auto()
    FOUND = auto()


@dataclass(frozen=True)
class Offer:
    """A numbered thing to try."""

    text: str
    command: str = ""
    """Runs at once. Without one, the text goes into the prompt."""


class Welcome(Static):
    """Stands in the transcript's place until something has been sent."""

    DEFAULT_CSS = """
    Welcome {
        display: none;
        max-height: 90%;
        padding: 1 1 0 2;
        link-style: none;
        link-color: $foreground;
    }
    """

    def __init__(self, backend: Backend, screen: ChatScreen) -> None:
        super().__init__()
        self.credentials = Credentials.UNCHECKED
        self._backend = backend
        self._chat_screen = screen
        self._offers: list[Offer] = []

    @property
    def invitation(self) -> str:
        """What the empty prompt says."""
        return DEMO_INVITATION if self._backend.demo else INVITATION

    def shortcut(self, character: str) -> str | None:
        """What a character stands for in the empty prompt; nothing, if it has done its work already."""
        lasting = map(Offer, SUGGESTED_PROMPTS if self._backend.demo else ())
        offers = self._offers if self.display else lasting
        numbered = {str(number): offer for number, offer in enumerate(offers, 1)}
        if not (offer := (numbered | {"?": Offer("", "help")}).get(character)):
            return None
        if offer.command:
            self._chat_screen.action_command(offer.command)
            return ""
        return offer.text

    def action_take(self, number: int) -> None:
        if text := self.shortcut(str(number)):
            self._chat_screen.prompt.rewrite(text)
        self._chat_screen.focus_prompt()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if not self.display:
            return
        backend = self._backend
        servers = [info for info in backend.servers.infos() if info.state != "off"]
        self._offers = []
        sections = [[Content.styled(DEMO, "$text-warning")]] if backend.demo else []
        sections.append(_servers(servers))
        if self.credentials is Credentials.MISSING:
            ways = [Offer(text, command) for command, text in WAYS.items()]
            sections.append(self._offer("There is no API key yet", "press a number", ways))
            sections[-1].append(Content.styled(CLOUDS, "dim"))
        elif servers and (backend.demo or self.credentials is Credentials.FOUND):  # A number must keep its meaning.
            texts = SUGGESTED_PROMPTS if any(info.name == "loans" for info in servers) else FOR_ANY_SERVER
            sections.append(self._offer("Try", "press a number, then Enter", [Offer(text) for text in texts]))
        if (found := backend.unconsented) and self.credentials is not Credentials.UNCHECKED:
            if found.guidance:
                heading, text = f"This folder has {', '.join(found.names)}", "Read them, and decide whether to use them"
            else:
                heading = "This folder's .mcp.json names servers"
                text = "See their commands, and decide whether they may start"
            sections.append(self._offer(heading, "", [Offer(text, "project")]))
        sections.append([key_hints(("@", "attach"), ("/", "commands"), ("Shift+Tab", "mode"), ("Ctrl+Q", "quit"))])
        self.update(Content("\n\n").join(Content("\n").join(lines) for lines in sections))

    def _offer(self, heading: str, how: str, offers: list[Offer]) -> list[Content]:
        lines = [_heading(heading, how)]
        for offer in offers:
            self._offers.append(offer)
            number = len(self._offers)
            click = Style.from_meta({"@click": f"take({number})"})
            for row, text in enumerate(textwrap.wrap(offer.text, max(20, self.screen.size.width - 8))):
                key = "     " if row else f"  {number}  "
                lines.append(Content.assemble((key, "bold $text-accent"), Content(text).stylize(click)))
        return lines


def _heading(text: str, note: str) -> Content:
    return Content.assemble((text, "bold"), (f"   {note}", "dim"))


def _servers(servers: list[ServerInfo]) -> list[Content]:
    if not servers:
        return [_heading("No server is on", "F2 adds one, as does `turnstile mcp add NAME -- COMMAND`")]
    lines = [_heading("Servers", "F2 inspects them and runs tools, with no key")]
    shown = sorted(servers, key=lambda info: info.state in ("ready", "starting"))[:MOST_SERVERS]
    width = min(20, max(len(info.name) for info in shown))
    for info in shown:
        counts = {
            "tool": info.tool_count,
            "resource": len(info.resources + info.templates),
            "prompt": len(info.prompts),
        }
        detail = " · ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in counts.items() if n or kind == "tool")
        if info.state != "ready":
            detail = shorten(one_line(": ".join(filter(None, [STATES[info.state][1], info.error]))), 120)
        name = shorten(one_line(info.name), 20).ljust(width)
        lines.append(Content.assemble("  ", badge(info.state, f" {name}  "), (detail, "dim")))
    if len(servers) > len(shown):
        lines.append(Content.styled(f"     and {len(servers) - len(shown)} more", "dim"))
    return lines
