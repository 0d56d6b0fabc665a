"""What could come next in the prompt: commands and their arguments, resources and files."""

import heapq
import os
import re
from collections.abc import Callable, Sequence
from functools import partial

from turnstile.app import mentions
from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.core.tools.tool import ServerInfo
from turnstile.mcp_client.pool import ServerPool
from turnstile.ui.commands.command import Command
from turnstile.ui.prompt.menu import MOST_SHOWN, Suggestion

LONGEST = 1000
OPEN_MENTION = re.compile(rf'{mentions.START}(?:"([^"\n]*)|([^\s"]*))\Z')
VARIABLE = re.compile(r"\{[+#]?(\w+)\*?\}")


async def suggest(commands: Callable[[], list[Command]], servers: ServerPool, text: str) -> Sequence[Suggestion]:
    """`text` is what stands before the cursor."""
    if typed := re.fullmatch(r"/(\S*)(?: +(.*))?", text[: LONGEST + 1]):
        return await _command(commands(), typed) if len(text) <= LONGEST else ()
    if mention := OPEN_MENTION.search(text, max(0, len(text) - LONGEST)):
        start, name = mention.start(), mention[1] or mention[2] or ""
        return [*await _resources(servers, start, name), *await background.in_thread(partial(_files, start, name))]
    return ()


async def _command(commands: list[Command], typed: re.Match[str]) -> list[Suggestion]:
    name = typed[1].lower()
    if typed[2] is None:
        fitting = [each for each in commands if any(map(_starting(name), [each.name, each.name.partition(":")[2]]))]
        return [
            Suggestion(
                0, f"/{each.name}{' ' * bool(each.arguments)}", each.usage, each.summary, not each.needs_argument
            )
            for each in sorted(fitting, key=lambda each: each.name.lower() != name)
        ]
    command = next((each for each in commands if each.name.lower() == name), None)
    try:
        return await command.complete(typed.start(2), typed[2]) if command and command.complete else []
    except TurnstileError:
        return []


async def _resources(servers: ServerPool, start: int, name: str) -> list[Suggestion]:
    infos = servers.infos()
    found: list[Suggestion] = []

    def offer(info: ServerInfo, uri: str, label: str, about: object, end: str = " ") -> None:
        address = uri if mentions.holders(uri, infos) == [info.name] else f"{info.name}:{uri}"
        found.append(Suggestion(start, _mention(address, end), label, f"{info.name} · {about or 'resource'}"))

    for info in infos:
        wanted = name.removeprefix(f"{info.name}:") if not name.startswith(f"{info.name}://") else name
        for resource in info.resources:
            uri = str(resource.get("uri"))
            if len(found) < MOST_SHOWN and _like(wanted, uri, str(resource.get("name")), info.name):
                offer(info, uri, uri, resource.get("description") or resource.get("name"))
        for template in info.templates:
            pattern, about = str(template.get("uriTemplate")), template.get("description") or template.get("name")
            head = pattern.partition("{")[0]
            if head and wanted.startswith(head):
                for uri, whole in await _filled(servers, info.name, pattern, wanted):
                    offer(info, uri, uri, about, " " * whole)
            elif len(found) < MOST_SHOWN and _like(wanted, head, str(template.get("name")), info.name):
                offer(info, head, pattern, about, "")
    return sorted(found, key=lambda each: each.text.strip() != f"@{name}")


async def _filled(servers: ServerPool, server: str, template: str, typed: str) -> list[tuple[str, bool]]:
    """The server's values for the variable that is being typed, each as an address and whether that is whole."""
    head, *rest = VARIABLE.split(template)
    value, context = typed.removeprefix(head), dict[str, str]()
    for place, (variable, after) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
        if after and after in value:
            context[variable], _, value = value.partition(after)
            continue
        reference = {"type": "ref/resource", "uri": template}
        values = await servers.complete(server, reference, variable, value, context)
        before, tail = typed[: len(typed) - len(value)], after.partition("{")[0]
        return [(before + each + tail, place == len(rest) // 2) for each in values[:MOST_SHOWN]]
    return []


def _files(start: int, name: str) -> list[Suggestion]:
    folder, slash, stem = name.rpartition("/")
    try:
        with os.scandir(mentions.expanded(folder + slash)) as entries:
            shown = (e for e in entries if _starting(stem)(e.name) and (stem or not e.name.startswith(".")))
            first = heapq.nsmallest(MOST_SHOWN, shown, key=lambda entry: (entry.name != stem, entry.name.lower()))
            paths = [folder + slash + entry.name + "/" * entry.is_dir() for entry in first]
    except OSError, ValueError:
        return []
    return [Suggestion(start, _mention(path, "" if path.endswith("/") else " "), path) for path in paths]


def _mention(name: str, end: str) -> str:
    """With no `end` there is more to type, so a quote stays open."""
    if not re.search(r"\s", name):
        return f"@{name}{end}"
    return f'@"{name}"{end}' if end else f'@"{name}'


def _starting(start: str) -> Callable[[str], bool]:
    return lambda text: text.lower().startswith(start.lower())


def _like(typed: str, uri: str, *names: str) -> bool:
    """Only from the start of a part, so that a handle or a file's name seldom brings up a resource."""
    return any(map(_starting(typed), [uri, *names, *uri.split("/")]))
