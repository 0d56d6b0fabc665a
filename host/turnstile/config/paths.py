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


def own_folders() -> list[Path]:
    """Those in use, and the usual ones, which a start without TURNSTILE_HOME would read."""
    usual = (platformdirs.user_config_path, platformdirs.user_data_path)
    return [user_config().parent, *(path("turnstile", appauthor=False) for path in usual)]


def _home() -> Path | None:
    home = os.environ.get("TURNSTILE_HOME")
    return Path(home).expanduser().absolute() if home else None
