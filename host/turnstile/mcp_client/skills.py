"""The skills that a server offers. The SDK checks each entry, and each file against its entry."""

import base64
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from mcp.extensions.skills.client import SkillVerificationError, verify_file
from mcp.extensions.skills.types import Skill
from pydantic import ValidationError

from turnstile.base.wire import Json
from turnstile.mcp_client.failures import ServerError


def described(listed: list[object]) -> tuple[Json, ...]:
    return tuple(
        {"name": skill.name, "description": skill.description, "files": list(files), "frontmatter": skill.frontmatter}
        for skill, files in _usable(listed)
    )


async def read_file(listed: list[object], name: str, path: str, read: Callable[[str], Awaitable[Json]]) -> bytes:
    for skill, files in _usable(listed):
        if skill.name == name and path in files:
            data = _content(await read(files[path]))
            try:
                verify_file(skill, path, data)
            except SkillVerificationError as error:
                raise ServerError(f"The server's file is not the one that it listed: {error}.") from None
            return data
    raise ServerError(f"The server lists no file {path} in a skill '{name}'.")


def _usable(listed: list[object]) -> Iterator[tuple[Skill, dict[str, str]]]:
    """Each with its files' addresses by their paths. A dynamic skill lists no files that could be checked."""
    for entry in listed:
        with suppress(ValidationError):
            skill = Skill.model_validate(entry, by_name=False)
            if skill.resources != "dynamic":
                root = skill.uri.removesuffix("SKILL.md")
                yield skill, {unquote(file.uri.removeprefix(root)): file.uri for file in skill.resources}


def _content(raw: Json) -> bytes:
    match raw.get("contents"):
        case [{"text": str(text)}]:
            return text.encode()
        case [{"blob": str(blob)}]:
            with suppress(ValueError):
                return base64.b64decode(blob)
    raise ServerError("The server did not answer with one file.")
