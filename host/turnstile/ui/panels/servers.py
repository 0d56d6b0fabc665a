"""Servers and their tools: to look at, to switch and to try."""

from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from turnstile.base.errors import TurnstileError
from turnstile.core.ports import Question
from turnstile.core.tools.built_in import BUILT_IN_TOOLS
from turnstile.core.tools.catalog import Key
from turnstile.core.tools.tool import ServerInfo
from turnstile.ui.chat.backend import Backend
from turnstile.ui.forms.elicitation import elicit
from turnstile.ui.panels import switches
from turnstile.ui.panels.browser import BrowserScreen
from turnstile.ui.panels.inspector import InspectorScreen, Trial
from turnstile.ui.panels.inventory import Listed, inventory, server_details, server_line, summary
from turnstile.ui.panels.log import LogScreen
from turnstile.ui.panels.panel import REFRESH_SECONDS, Panel, Rows
from turnstile.ui.panels.traffic import TrafficScreen
from turnstile.ui.prompt.history import matches
from turnstile.ui.widgets.dialog import key_hints
from turnstile.ui.widgets.dialogs import Ask, line_input
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import reveal_line

ALL = ""
"""The key of the row that stands for all servers."""


class ServersScreen(Panel):
    """The servers beside their tools, above the details of whichever has the cursor."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "switch", "Switch on or off", show=False),
        Binding("a", "add", "Add a server", show=False),
        Binding("r", "restart", "Restart", show=False),
        Binding("R", "reload", "Reload the config", show=False),
        Binding("l", "show_log", "Log", show=False),
        Binding("t", "show_traffic", "Traffic", show=False),
        Binding("b", "browse", "Resources and prompts", show=False),
        Binding("s", "sign_in", "Sign in", show=False),
    ]
    DEFAULT_CSS = """
    ServersScreen {
        & #lists { height: 40%; }
        & #left { width: 25%; min-width: 23; margin-right: 2; }
        & .columns { height: 1; color: $foreground 65%; text-style: bold; }
        & Input, & Input:focus { display: none; padding: 0 1; background: $primary 20%; }
        & Sheet { height: 1fr; }
        & #keys { height: auto; }
    }
    """

    def __init__(self, backend: Backend, show_tools: bool = False) -> None:
        super().__init__("Servers and tools")
        self._backend = backend
        self._on_tools = show_tools
        self._servers = Rows[str]("servers")
        self._tools = Rows[Key]("tools")
        self._search = line_input("Search by name")
        self._columns = Static(classes="columns")
        self._details = Sheet().add_class("details")
        self._keys = Static(id="keys")
        self._infos: dict[str, ServerInfo] = {}
        self._listed: dict[Key, Listed] = {}
        self._described: object = None
        self.show_keys(("←→", "list"), ("/", "search"), ("a", "add a server"), ("R", "reload config"), ("Esc", "close"))

    def contents(self) -> ComposeResult:
        with Horizontal(id="lists"):
            yield Vertical(Static("Servers", classes="columns"), self._servers, id="left")
            yield Vertical(self._columns, self._search, self._tools)
        yield from (self._details, self._keys, self.outcome)

    def on_mount(self) -> None:
        self._stop_watching = self._backend.servers.watch(self._fill)
        self._fill()
        if not self._on_tools and self._infos:
            by_need = sorted(self._infos.values(), key=lambda info: (info.state == "off", info.state == "ready"))
            self._servers.go_to(by_need[0].name)
        self.set_focus(self._tools if self._on_tools else self._servers)
        self.set_interval(REFRESH_SECONDS, self._follow_log)

    def on_unmount(self) -> None:
        self._stop_watching()

    def _follow_log(self) -> None:
        if not self._on_tools:
            self._describe()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill_tools)

    def _fill(self) -> None:
        infos = self._backend.servers.infos()
        self._infos = {info.name: info for info in infos}
        snapshot = self._backend.tool_snapshot()
        self._listed = {(listed.server, listed.name): listed for listed in inventory(infos, snapshot)}
        self._servers.show([(ALL, Content("  all servers")), *((info.name, server_line(info)) for info in infos)])
        self._fill_tools()

    def _tools_of(self, server: str | None) -> list[Listed]:
        return [listed for listed in self._listed.values() if server in (ALL, listed.server)]

    def _fill_tools(self) -> None:
        if width := self._tools.size.width:
            server = self._servers.current
            query = self._search.value
            found = [listed for listed in self._tools_of(server) if matches(query, f"{listed.server}.{listed.name}")]
            self._tools.show([((each.server, each.name), each.line(width, with_server=not server)) for each in found])
            self._columns.update(f"{f'Tools ({len(found):,})':{max(0, width - 8)}}tokens")
        self._describe()

    @property
    def _tool(self) -> Listed | None:
        return self._listed.get(self._tools.current or ("", "")) if self._on_tools else None

    @property
    def _server(self) -> ServerInfo | None:
        return self._infos.get(self._tool.server if self._tool else self._servers.current or ALL)

    def _describe(self) -> None:
        if listed := self._tool:
            title = f"{listed.server}.{listed.name}"
            passages = listed.details()
            keys = [("Enter", "run it"), ("Space", "switch on" if listed.off else "switch off"), ("t", "traffic")]
        elif info := self._server:
            settings = self._backend.settings.servers.get(info.name)
            log = self._backend.servers.log(info.name)
            title = info.name
            passages = server_details(info, self._tools_of(info.name), bool(settings and settings.trusted), log)
            keys = [("Space", "on" if info.state == "off" else "off"), ("r", "restart"), ("l", "log"), ("t", "traffic")]
            keys += [("b", "browse")] if info.resources or info.templates or info.prompts else []
            keys += [("s", "sign in")] if settings and settings.url else []
        else:
            title = "all servers"
            passages = [Passage(summary(self._tools_of(ALL)), "tools")]
            keys = []
        self._details.border_title = Content(f" {reveal_line(title)} ")
        self._details.show(passages)
        self._keys.update(key_hints(*keys, ("Tab", "details")))
        if title != self._described:
            self._described = title
            self._details.scroll_to(y=0, animate=False)

    def on_descendant_focus(self) -> None:
        if self.focused is not self._details:
            self._on_tools = self.focused is not self._servers
            self._describe()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_list is self._servers:
            self._fill_tools()
        else:
            self._describe()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_list is self._servers:
            self._go_to_tools()
        elif listed := self._tool:
            if listed.off or not listed.tool:
                self.tell("Switch it on first." if listed.off else "This tool cannot be run.", failed=True)
            elif listed.tool in BUILT_IN_TOOLS:
                self.tell("Turnstile's own tools serve Claude only.")
            else:
                self.app.push_screen(InspectorScreen(Trial.of(listed.tool, self._backend.session)))

    def _go_to_tools(self) -> None:
        if self._tools.option_count:
            self.set_focus(self._tools)

    def on_input_changed(self) -> None:
        self._fill_tools()

    def on_input_submitted(self) -> None:
        self.set_focus(self._tools)

    def on_key(self, event: events.Key) -> None:
        if self.focused is self._search:
            if event.key == "down":
                self.set_focus(self._tools)
            elif event.is_printable and event.character:  # Typed before the box had the focus.
                event.stop()
                self._search.insert_text_at_cursor(event.character)
        elif event.key == "left":
            event.stop()
            self.set_focus(self._servers)
        elif event.key == "right":
            event.stop()
            self._go_to_tools()
        elif event.key == "slash":
            self._search.display = True
            self.set_focus(self._search)

    def action_close(self) -> None:
        if not self._search.display:
            self.close()
            return
        self.set_focus(self._tools)
        self._search.display = False
        self._search.value = ""

    def action_switch(self) -> None:
        listed = self._tool
        info = self._server
        with self.telling_failure():
            if listed and not (info and listed.tool):
                self.tell("This tool cannot be switched.")
            elif listed:
                switches.switch_tool(self._backend, listed.server, listed.name, listed.off)
                self.tell(f"{listed.server}.{listed.name} is {'on' if listed.off else 'off'}. Saved in your config.")
            elif info and not self._on_tools:
                switches.switch_server(self._backend, info.name, enabled := info.state == "off")
                self.tell(f"{info.name} is {'on' if enabled else 'off'}. Saved in your config.")

    def action_restart(self) -> None:
        if info := self._server:
            self._backend.servers.restart(info.name)
            self.tell("Switch it on with Space." if info.state == "off" else f"Restarted {info.name}.")

    def action_reload(self) -> None:
        with self.telling_failure():
            self._backend.reload()
            self.tell("Reloaded the config.")

    def action_show_log(self) -> None:
        if info := self._server:
            self.app.push_screen(LogScreen(info.name, partial(self._backend.servers.log, info.name)))

    def action_show_traffic(self) -> None:
        if info := self._server:
            self.app.push_screen(TrafficScreen(info.name, partial(self._backend.servers.traffic, info.name)))

    def action_browse(self) -> None:
        if info := self._server:
            self.app.push_screen(BrowserScreen(self._backend.servers, info))

    def action_add(self) -> None:
        def added(answers: list[str] | None) -> None:
            if answers:
                self._fill()
                self._servers.go_to(answers[0])
                self.set_focus(self._servers)
                self.tell(f"Added {answers[0]} to your config.")

        fields = {"Name": line_input("git"), "Command or URL": line_input("uvx mcp-server-git")}
        about = "A command runs on this computer with your rights. The new server's tools ask before they run."
        self.app.push_screen(Ask("Add a server", about, fields, partial(switches.add_server, self._backend)), added)

    def action_sign_in(self) -> None:
        if info := self._server:
            self.run_worker(self._sign_in(info.name), exclusive=True)

    async def _sign_in(self, name: str) -> None:
        async def open_url(url: str) -> None:
            if (await elicit(self.app, Question(name, "Sign in with your browser.", url=url))).action != "accept":
                raise TurnstileError("The sign-in was cancelled.")

        with self.telling_failure():
            self.tell(f"Signing in to {name}… Leaving this panel cancels that.")
            await self._backend.servers.login(name, open_url)
            self.tell(f"Signed in to {name}.")
