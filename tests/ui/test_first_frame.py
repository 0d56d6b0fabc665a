"""What has to load before the person can type."""

import subprocess
import sys

from turnstile.config.first_frame import first_frame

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


def test_the_first_frame_follows_the_last_file_that_can_be_read(home, tmp_path):
    home.configure(interface={"theme": "nord", "kitty_keys": False})
    (job := tmp_path / "job.toml").write_text('interface.theme = "dracula"')
    (broken := tmp_path / "broken.toml").write_text("[interface")
    assert first_frame([job, broken, tmp_path / "absent.toml"]) == ("dracula", False)
