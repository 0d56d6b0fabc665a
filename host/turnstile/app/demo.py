"""The demo's surroundings: a scratch database, settings that reach nothing else, and the scripted model."""

import shutil
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, dumps
from turnstile.config.api_key import ApiKey
from turnstile.config.paths import state_dir
from turnstile.config.settings import Price, ServerSettings, Settings

if TYPE_CHECKING:
    from turnstile.claude.api import Api

MODEL = "scripted-demo"
KEPT_SECONDS = 7 * 24 * 3600


def new_scratch_database(batch: Json | None = None) -> str:
    """The loan server creates the file. Each has a folder of its own, for SQLite's side files.

    All runs of one batch get the same.
    """
    parent = state_dir() / "demo"
    folder = parent / f"run-{(uuid.uuid5(uuid.NAMESPACE_URL, dumps(batch)) if batch else uuid.uuid4()).hex[:16]}"
    try:
        _prune(parent)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot write to {parent}: {error.strerror}. Set TURNSTILE_HOME to another folder."
        ) from error
    return str(folder / "loans.db")


def settings(settings: Settings, database: str) -> Settings:
    loans = ServerSettings(
        enabled=True,
        trusted=True,
        startup_timeout=60,
        timeout=120,
        max_call_seconds=3600,
        command="turnstile-loans",
        args=("--db", database),
    )
    absent = {*settings.servers, *settings.broken_servers} - {"loans"}
    return replace(
        settings,
        model=replace(settings.model, name=MODEL, base_url=None, context_window=None, fallback=None, server_tools=()),
        subagent=replace(settings.subagent, model=None),
        prices={MODEL: Price(0, 0)},
        servers={"loans": loans},
        broken_servers={},
        rules=tuple(rule for rule in settings.rules if rule.tool.partition(".")[0] not in absent),
    )


def is_in(settings: Settings) -> bool:
    return "demo" in settings.launch


def api() -> Api:
    import httpx2

    from turnstile.claude.api import Api
    from turnstile.claude.demo import respond
    from turnstile.claude.providers.direct import Direct

    return Api(
        Direct("http://demo.invalid", ApiKey("scripted-demo-key", "the demo"), transport=httpx2.MockTransport(respond))
    )


def _prune(parent: Path) -> None:
    for folder in parent.glob("run-*"):
        with suppress(OSError):  # Another demo may be pruning too.
            if time.time() - max(path.stat().st_mtime for path in (folder, *folder.iterdir())) > KEPT_SECONDS:
                shutil.rmtree(folder)
