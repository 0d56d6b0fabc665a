import os
from pathlib import Path

import platformdirs

from turnstile.base.errors import UsageError


def user_config() -> Path:
    return (_home() or platformdirs.user_config_path("turnstile", appauthor=False)) / "config.toml"


def state_dir() -> Path:
    folder = _home() or platformdirs.user_data_path("turnstile", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot create {folder}: {error.strerror}. Set TURNSTILE_HOME to another folder.") from error
    return folder


def _home() -> Path | None:
    home = os.environ.get("TURNSTILE_HOME")
    return Path(home).expanduser().absolute() if home else None
