"""The two settings that the chat needs before its first frame. Loading them all would delay that by a fifth."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from turnstile.base.errors import UsageError
from turnstile.config import files
from turnstile.config.paths import user_config


class FirstFrame(NamedTuple):
    """How the chat starts. With no theme named, it is Textual's own."""

    theme: str
    kitty_keys: bool


def first_frame(configs: Sequence[str]) -> FirstFrame:
    """Passes over what is wrong with a file, since the full reading that follows reports it."""
    given: dict[str, object] = {}
    for path in (user_config(), *map(Path, configs)):
        with suppress(UsageError):
            if isinstance(interface := files.read_toml(path).get("interface"), dict):
                given |= interface
    return FirstFrame(theme=str(given.get("theme", "")), kitty_keys=given.get("kitty_keys") is not False)
