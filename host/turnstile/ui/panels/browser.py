"""A server's resources and prompts, to look through and to read."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from turnstile.base.wire import Json
from turnstile.core.tools.tool import Result, ServerInfo
from turnstile.mcp_client import uri_templates
from turnstile.mcp_client.pool import ServerPool
from turnstile.ui.commands.server_prompts import ServerPrompt
from turnstile.ui.panels.inspector import InspectorScreen, Trial
from turnstile.ui.panels.panel import MUTED, Panel, Rows
from turnstile.ui.widgets.sheet import Passage, Sheet
from turnstile.ui.widgets.symbols import as_json, reveal, reveal_line


@dataclass(frozen=True, kw_only=True)
class Offering:
    """A resource, a template for resources or a prompt."""

    kind: str
    name: str
    listed: Json
    """As the server lists it."""
    schema: Callable[[], Json]
    """Of the values that reading it takes."""
    read: Callable[[Json], Awaitable[list[Json]]]


def offerings(servers: ServerPool, info: ServerInfo) -> Iterator[Offering]:
    async def read(uri: str, _: Json) -> list[Json]:
        return await servers.read_resource(info.name, uri)

    async def read_filled(template: str, values: Json) -> list[Json]:
        return await servers.read_resource(info.name, uri_templates.expand(template, values))

    for listed in sorted(info.resources, key=lambda resource: str(resource.get("uri"))):
        uri = str(listed.get("uri"))
        yield Offering(kind="resource", name=uri, listed=listed, schema=dict, read=partial(read, uri))
    for listed in info.templates:
        template = str(listed.get("uriTemplate"))
        schema = partial(_template_schema, template)
        yield Offering(
            kind="template", name=template, listed=listed, schema=schema, read=partial(read_filled, template)
        )
    for listed in info.prompts:
        name = str(listed.get("name"))
        schema = partial(_schema, ServerPrompt(info.name, listed).arguments)
        get = partial(servers.get_prompt, info.name, name)
        yield Offering(kind="prompt", name=name, listed=listed, schema=schema, read=get)


def _template_schema(template: str) -> Json:
    return _schema({name: {"required": needed} for name, needed in uri_templates.variables(template).items()})


def _schema(arguments: dict[str, Json]) -> Json:
    return {
        "properties": {
            name: {"type": "string", "description": argument.get("description")} for name, argument in arguments.items()
        },
        "required": [name for name, argument in arguments.items() if argument.get("required")],
        "additionalProperties": {"type": "string"},
    }


class BrowserScreen(Panel):
    """Lists what a server offers beside its tools. Nothing that is read here goes to Claude."""

    DEFAULT_CSS = "BrowserScreen Sheet { height: 50%; }"

    def __init__(self, servers: ServerPool, info: ServerInfo) -> None:
        super().__init__(f"Resources and prompts of {info.name}")
        self._offerings = list(offerings(servers, info))
        self._rows = Rows[int]("offerings")
        self._details = Sheet([Passage("This server lists none.", look="muted")]).add_class("details")
        self.show_keys(("↑↓", "move"), ("Enter", "read"), ("Tab", "details"), ("Esc", "back"))

    def contents(self) -> ComposeResult:
        yield from (self._rows, self._details, self.outcome)

    def on_mount(self) -> None:
        self._rows.show([(place, _line(offering)) for place, offering in enumerate(self._offerings)])

    def on_option_list_option_highlighted(self) -> None:
        if (place := self._rows.current) is not None:
            self._details.show([Passage(reveal(as_json(self._offerings[place].listed, indent=2)), look="literal")])
            self._details.scroll_to(y=0, animate=False)

    def on_option_list_option_selected(self) -> None:
        offering = self._offerings[self._rows.current or 0]

        async def read(values: Json) -> Result:
            return Result(await offering.read(values))

        with self.telling_failure():
            trial = Trial(
                verb="read",
                name=offering.name,
                about=str(offering.listed.get("description") or ""),
                schema=offering.schema(),
                run=read,
            )
            self.app.push_screen(InspectorScreen(trial, at_once=not trial.schema.get("properties")))


def _line(offering: Offering) -> Content:
    about = offering.listed.get("title") or offering.listed.get("description") or ""
    return Content.assemble(
        (f"{offering.kind:10}", MUTED), reveal_line(offering.name), (f"  {reveal_line(str(about)[:200])}", MUTED)
    )
