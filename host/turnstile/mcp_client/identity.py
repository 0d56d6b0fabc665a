"""Which server this really is, without its secrets: what grants and answers are tied to."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from turnstile.config.references import REFERENCE, from_environment
from turnstile.config.settings import ServerSettings
from turnstile.mcp_client.environment import DAEMONS
from turnstile.mcp_client.launch_spec import Address, Command, LaunchSpec, from_home
from turnstile.mcp_client.server_cache import digest
from turnstile.privacy.entry_secrets import map_named_texts, without_secrets
from turnstile.privacy.secrets import SECRET

# Counts as a path before it exists, since a server often creates its file on the first start.
RELATIVE_FILE = re.compile(r"\.\.?[/\\].*|\w[\w ./\\-]*\.(db|sqlite3?|duckdb|jsonl?|ya?ml|toml|csv|txt|log)")
OPTION = re.compile(r"(--?[\w-]+=)?(.*)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What a server's tools carry of it. The fields are explained at `Tool`."""

    origin: str = ""
    first_origin: str = field(default="", repr=False)
    setup: dict[str, str] = field(default_factory=dict)


def origin_of(settings: ServerSettings) -> str:
    """The command or address as it is written."""
    return _written(settings, **without_secrets({"words": _words(settings), "url": settings.url}))


def identify(settings: ServerSettings, spec: LaunchSpec) -> Identity:
    entry = {"words": _words(settings), "url": settings.url, "env": settings.env, "headers": settings.headers}
    if isinstance(spec, Command):
        entry["env"] = {name: spec.env[name] for name in DAEMONS if name in spec.env} | settings.env
    shown = without_secrets(map_named_texts(entry, lambda text, _: REFERENCE.sub(_unless_secret, text)))
    if isinstance(spec, Address):
        real, first_real = shown["url"].strip(), spec.url
        setup = {"address": real} | {f"header {name.lower()}": value for name, value in shown["headers"].items()}
    else:
        folder = str(spec.cwd) if settings.cwd else None
        words = [_pinned(from_home(word), spec.cwd) for word in shown["words"]]
        first_words = [str(spec.cwd / word) if _exists(word, spec.cwd) else word for word in spec.words]
        real, first_real = _spelled(words, folder), _spelled(first_words, folder)
        setup = {"command": shlex.join(words)} | ({"folder": folder} if folder else {})
        setup |= {f"variable {name}": _pinned(value, spec.cwd) for name, value in shown["env"].items()}
        if spec.sandbox:
            setup["sandbox"] = str(spec.sandbox)
    return Identity(
        origin=_marked(origin_of(settings), real),
        first_origin=_marked(_written(settings, _words(settings), settings.url), first_real),
        setup=setup,
    )


def _unless_secret(reference: re.Match[str]) -> str:
    if not reference["variable"]:
        return SECRET
    name = reference["variable"]
    return str(without_secrets({"env": {name: from_environment(reference) or ""}})["env"][name])


def _pinned(word: str, folder: Path) -> str:
    """With a relative path made absolute, since from another folder it would mean another file."""
    option, value = OPTION.findall(word)[0]
    return f"{option}{folder / value}" if _exists(value, folder) or RELATIVE_FILE.fullmatch(value) else word


def _exists(word: str, folder: Path) -> bool:
    return bool(word) and os.path.lexists(folder / word)


def _marked(written: str, real: str) -> str:
    return written if real == written else f"{written} #{digest(real)[:8]}"


def _words(settings: ServerSettings) -> list[str]:
    return [settings.command or "", *settings.args]


def _written(settings: ServerSettings, words: Sequence[str], url: str | None) -> str:
    return url or _spelled(words, settings.cwd)


def _spelled(words: Sequence[str], cwd: str | None) -> str:
    return shlex.join(words) + (f" (in {cwd})" if cwd else "")
