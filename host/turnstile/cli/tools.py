"""`turnstile tools` and `turnstile call`: servers, with no model."""

import difflib
import sys
from argparse import Namespace

from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import Json, parse_object, shorten, text_of, tokens
from turnstile.claude.features import Features
from turnstile.cli.columns import print_columns
from turnstile.cli.flags import flags_to_start
from turnstile.cli.output import print_json, print_text, tell
from turnstile.cli.unattended import open_host
from turnstile.core.conversation import Conversation
from turnstile.core.tools.catalog import ToolSnapshot
from turnstile.core.tools.prefix import PrefixBuilder
from turnstile.core.tools.tool import Tool
from turnstile.render.safe import one_line


async def show(args: Namespace) -> int:
    async with open_host(flags_to_start(args)) as host:
        job = host.open()
        host.start(model=False)
        await host.servers.settle()
        ports = job.ports
        snapshot, model = ports.catalog.snapshot(), host.settings.model
        info = Features.of(model.name, {"max_input_tokens": model.context_window}).info()
        prefix = PrefixBuilder(Conversation()).prefix(snapshot, info, host.settings)
        for warning in job.warnings():
            tell(warning)
        definitions = [tool for tool in prefix.tools if tool["name"] in prefix.routes]
        if args.json or args.output_format != "text":
            print_json(definitions, indent=2)
            return 0
        rows = [("TOOL", "CLAUDE'S NAME", "GATE", "TOKENS")]
        for definition in definitions:
            server, name, _ = prefix.routes[definition["name"]]
            tool = snapshot.tools[server, name]
            conditional = any((rule.when or rule.guarded) and rule.covers(tool) for rule in ports.policy.all_rules)
            verdict = "by rule" if conditional else ports.policy.judge(tool, {}, job.id).action
            size = f"{tokens([definition])}{' on demand' if definition.get('defer_loading') else ''}"
            rows.append((shorten(one_line(tool.id), 60), definition["name"], verdict, size))
        print_columns(rows)
    return 0


async def call(args: Namespace) -> int:
    arguments = _arguments(sys.stdin.read() if args.arguments == "-" else args.arguments)
    async with open_host(flags_to_start(args)) as host:
        job = host.open()
        servers = {name: server for name, server in host.settings.servers.items() if args.tool.startswith(f"{name}.")}
        host.servers.apply(servers, host.settings.broken_servers, folder=host.settings.folder)
        await host.servers.settle()
        for info in host.servers.infos():
            if args.tool.startswith(f"{info.name}.") and info.why_not_running:
                raise TurnstileError(info.why_not_running)
        if not servers:
            names = ", ".join(host.settings.servers)
            raise UsageError(f"'{args.tool}' is not SERVER.TOOL for any of your servers: {names}.")
        result = await job.call(_find(args.tool, job.ports.catalog.snapshot()), arguments)
        done = result.outcome == "done"
        if args.output_format != "text":
            structured = {} if result.structured is None else {"structured_content": result.structured}
            print_json({"outcome": result.outcome, "is_error": not done, "content": result.content} | structured)
        elif done:
            print_text(text_of(result.content))
            if media := sum(block["type"] != "text" for block in result.content):
                tell(f"Left out {media} image or document blocks; --output-format json has them.")
        else:
            tell(text_of(result.content))
    return 0 if done else 1


def _arguments(text: str) -> Json:
    try:
        return parse_object(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise UsageError(f"""The arguments must be a JSON object, such as '{{"name": "value"}}': {error}.""") from error


def _find(name: str, snapshot: ToolSnapshot) -> Tool:
    tools = {tool.id: tool for tool in snapshot.tools.values()}
    if name not in tools:
        close = difflib.get_close_matches(name, tools, n=1)
        raise UsageError(
            f"There is no tool {name}. " + (f"Did you mean {close[0]}?" if close else "See `turnstile tools`.")
        )
    return tools[name]
