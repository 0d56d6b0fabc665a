"""What -p is given beside its flags: a pipe, the files that its prompt mentions, and a schema for the answer."""

import asyncio
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from turnstile.app import mentions
from turnstile.app.host import Host
from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.base.reading import LARGEST_INPUT, decode, is_workbook, read_file
from turnstile.base.wire import Json, parse_object, well_formed
from turnstile.cli.output import tell
from turnstile.core.events import PromptSent

QUIET_SECONDS = 3
PIPED = "the piped input"
SURELY_A_PATH = re.compile(
    r"^[.~/\\]|^\w:[/\\]|://|\.(txt|md|log|[ct]sv|jsonl?|ya?ml|toml|xml|html?|xlsx?|ods|docx?|pdf|png|jpe?g|py|sql)$",
    re.IGNORECASE,
)
"""Unlike @pytest.fixture or @types/node, which a prompt may well hold."""


async def read_prompt(typed: str, schema: Json | None) -> PromptSent | None:
    """Piped input is data for the prompt. With none typed it stands for one, but never as the person's own words."""
    data = await _piped()
    piped = await background.in_thread(partial(mentions.attachments_of, data, PIPED)) if data else []
    piped = [block for block in piped if block["type"] != "text" or block["text"].strip()]
    match piped:
        case [] if not typed.strip():
            return None
        case [{"text": text}] if not typed.strip() and not is_workbook(data):
            return PromptSent(text, pasted=[text], schema=schema)
    return PromptSent(well_formed(typed), piped, schema=schema)


async def with_mentions(prompt: PromptSent, host: Host) -> PromptSent:
    if prompt.pasted:
        return prompt
    found = await mentions.find(prompt.text, folder=host.settings.folder, servers=host.servers, patience=None)
    for name in dict.fromkeys(mention.name for mention in found if not mention.source):
        if SURELY_A_PATH.search(name):
            raise UsageError(f"There is no file or resource {name}. To keep @{name} as text, put it in `backticks`.")
        tell(f"There is no file or resource {name}, so @{name} stays text.")
    for mention in found:
        # Scripts build prompts from what others wrote, and nobody watches. Keys are kept in such files.
        if isinstance(mention.source, Path) and _is_hidden(mention.source, host.settings.folder):
            raise UsageError(f"With -p, @ attaches no hidden file, such as {mention.name}. Pipe it in instead.")
    if names := dict.fromkeys(mention.name for mention in found if mention.source):
        tell(f"Attaching {', '.join(names)}.")
    return replace(prompt, attachments=[*await mentions.read(found, host.servers), *prompt.attachments])


def read_schema(given: str | None) -> Json | None:
    """--json-schema holds the JSON itself, or names a file with it."""
    if given is None:
        return None
    from turnstile.schema.given import check

    in_file = not given.lstrip().startswith("{") and given.lower().endswith(".json")
    try:
        schema = parse_object(decode(read_file(Path(given)), given) if in_file else given)
    except ValueError as error:
        raise UsageError(f"--json-schema takes a JSON object or a .json file, and cannot read this: {error}.") from None
    check(schema)
    return schema


def _is_hidden(file: Path, folder: Path) -> bool:
    """Also if it lies in a hidden folder, unless the job does too."""
    file, folder = file.resolve(), folder.resolve()
    return any(path.name.startswith(".") for path in (file, *file.parents) if not folder.is_relative_to(path))


async def _piped() -> bytes:
    if not sys.stdin or sys.stdin.isatty():
        return b""
    reminder = asyncio.get_running_loop().call_later(
        QUIET_SECONDS, tell, "Waiting for piped input to end. If there is none, add </dev/null."
    )
    data = await background.in_thread(lambda: sys.stdin.buffer.read(LARGEST_INPUT + 1))
    reminder.cancel()
    return data
