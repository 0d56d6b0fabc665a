"""What the server panel says about servers and tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from textual.content import Content

from turnstile.base.wire import Json, shorten, tokens
from turnstile.core.tools.catalog import Entry, ToolSnapshot
from turnstile.core.tools.prefix import definition, name_for
from turnstile.core.tools.tool import ServerInfo, Tool
from turnstile.render import safe
from turnstile.render.figures import count, duration
from turnstile.ui.chat.bars import STATES
from turnstile.ui.panels.panel import MUTED
from turnstile.ui.widgets.sheet import Passage
from turnstile.ui.widgets.symbols import as_json, reveal, reveal_line

LOG_LINES = 8
HINTS = {
    "readOnlyHint": ("read-only", "changes data"),
    "destructiveHint": ("destructive", ""),
    "idempotentHint": ("idempotent", ""),
    "openWorldHint": ("open world", ""),
}


@dataclass(frozen=True)
class Listed:
    """A tool in any state. One that is malformed has only its name."""

    server: str
    name: str
    tool: Tool | None
    entry: Entry | None = None
    withheld: str = ""

    @property
    def off(self) -> bool:
        return not (self.entry or self.withheld)

    @cached_property
    def definition(self) -> Json | None:
        return definition(name_for(self.entry.tool), self.entry) if self.entry else None

    @cached_property
    def tokens(self) -> int:
        return tokens([self.definition]) if self.definition else 0

    def line(self, width: int, *, with_server: bool) -> Content:
        name = reveal_line(f"{self.server}.{self.name}" if with_server else self.name)
        mark, look = ("●", "$text-success") if self.entry else ("○", MUTED) if self.off else ("✗", "$text-error")
        note = f"{count(self.tokens):>5} " if self.entry else "  off " if self.off else "withheld "
        hints = hints_of(self.tool) if self.tool and not self.withheld else ""
        hint_width = min(40, width // 4) + 6 - len(note)
        return Content.assemble(
            (f"{mark} ", look),
            Content(name).truncate(max(8, width - hint_width - len(note) - 4), ellipsis=True, pad=True),
            (f" {shorten(hints if width > 100 else hints.partition(',')[0], hint_width):{hint_width}}{note}", MUTED),
        )

    def details(self) -> list[Passage]:
        passages = []
        if self.withheld:
            passages.append(Passage(f"! Withheld from Claude: {safe.one_line(self.withheld)}", look="warning"))
        elif self.off:
            passages.append(Passage("Switched off.", look="warning"))
        if self.tool:
            believed = "" if self.tool.trusted else " (not believed: the server is not trusted)"
            passages.append(Passage(hints_of(self.tool) + believed, "hints"))
            passages.append(Passage(reveal(self.tool.description.strip()), "about"))
        if self.definition:
            passages.append(Passage(f"about {self.tokens:,} tokens", "cost"))
            passages.append(Passage(reveal(as_json(self.definition, indent=2)), "Claude gets", "literal"))
        elif self.tool:
            passages.append(Passage(reveal(as_json(self.tool.schema, indent=2)), "schema", "literal"))
        if self.tool and self.tool.output_schema:
            passages.append(Passage(reveal(as_json(self.tool.output_schema, indent=2)), "outputSchema", "literal"))
        return passages


def inventory(infos: Sequence[ServerInfo], snapshot: ToolSnapshot) -> list[Listed]:
    tools = snapshot.tools | {(tool.server, tool.name): tool for info in infos for tool in info.disabled_tools}
    hidden = {key for key, tool in tools.items() if tool.only_for_programs}
    return [
        Listed(*key, tools.get(key), snapshot.entries.get(key), snapshot.withheld.get(key, ""))
        for key in sorted((tools.keys() | snapshot.withheld.keys()) - hidden)
    ]


def hints_of(tool: Tool) -> str:
    given = [words[not tool.hints[hint]] for hint, words in HINTS.items() if isinstance(tool.hints.get(hint), bool)]
    return ", ".join(filter(None, given)) or "no hints"


def server_line(info: ServerInfo) -> Content:
    mark, state, look = STATES[info.state]
    note = str(info.tool_count) if info.state == "ready" else state
    return Content.assemble((f"{mark} ", look), reveal_line(info.name), (f"  {note}", MUTED))


def summary(tools: Sequence[Listed]) -> str:
    offered = [listed for listed in tools if listed.entry]
    off = sum(listed.off for listed in tools)
    withheld = sum(bool(listed.withheld) for listed in tools)
    text = f"{len(offered):,} offered, about {sum(listed.tokens for listed in offered):,} tokens"
    return text + f", {off} off" * bool(off) + f", {withheld} withheld" * bool(withheld)


def server_details(info: ServerInfo, tools: Sequence[Listed], trusted: bool, log: Sequence[str]) -> list[Passage]:
    state = [STATES[info.state][1], "trusted" if trusted else "not trusted"]
    state += [f"protocol {safe.one_line(info.protocol)}"] if info.protocol else []
    state += [] if info.latency is None else [f"latency {duration(info.latency)}"]
    offers = {"resources": len(info.resources) + len(info.templates), "prompts": len(info.prompts)}
    offers["skills"] = len(info.skills)
    passages = [
        Passage(" · ".join(state), "state", "strong"),
        Passage(readable(info.error), "error" if info.state != "ready" else "last error", "removed"),
        Passage(readable(info.warning), "warning", "warning"),
        Passage(reveal_line(info.origin), "from"),
        Passage(readable(info.confinement), "sandbox"),
        Passage(summary(tools) if tools else "", "tools"),
        Passage(", ".join(f"{kind}: {number}" for kind, number in offers.items() if number), "also"),
        Passage(readable("\n".join(log[-LOG_LINES:])), "log", "muted"),
        Passage(readable(info.instructions), "guidance"),
    ]
    return [passage for passage in passages if passage.text]


def readable(text: str) -> str:
    return safe.visible(text.strip()).expandtabs(4)
