"""What has to load before the person can type."""

import os
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from turnstile.cli.chat import Launch
from turnstile.cli.parser import parse

BUILDS_THE_APP = """
import sys
from argparse import Namespace
from turnstile.cli.chat import Launch
from turnstile.cli.parser import parse
parse([], args := Namespace())
Launch(args).app()
print(*sys.modules)
"""
LATER = ("turnstile.app", "turnstile.core.gate", "turnstile.core.events", "turnstile.config.settings", "markdown_it")


def test_neither_the_core_nor_the_settings_load_before_the_first_frame(home):
    loaded = subprocess.check_output([sys.executable, "-c", BUILDS_THE_APP], text=True).split()
    assert "turnstile.ui.chat.app" in loaded
    assert [module for module in loaded if module.startswith(LATER)] == []


def test_the_first_frame_follows_the_last_file_that_can_be_read(home, monkeypatch):
    monkeypatch.setenv("TEXTUAL_DISABLE_KITTY_KEY", "")
    home.configure(interface={"theme": "nord", "kitty_keys": False})
    Path("job.toml").write_text('interface.theme = "dracula"')
    Path("broken.toml").write_text("[interface")
    parse(["--config", "job.toml", "--config", "broken.toml", "--config", "absent.toml"], args := Namespace())
    assert Launch(args).app().theme == "dracula" and os.environ["TEXTUAL_DISABLE_KITTY_KEY"] == "1"


async def test_a_fault_in_the_settings_ends_the_chat_with_its_message(open_chat, home):
    home.configure(limits={"turns": "many"})
    async with open_chat(wait=False) as user:
        await user.until(lambda: user.app.failure)
    assert "limits.turns" in str(user.app.failure)
