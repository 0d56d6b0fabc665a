"""Saves the demo's screen as the card catches the planted instruction: python docs/screenshot.py [FILE]"""

import asyncio
import os
import re
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS
from turnstile.cli.chat import Launch
from turnstile.cli.parser import parse

SIZE = (100, 28)
PLANTED = next(prompt for prompt in SUGGESTED_PROMPTS if "instructions" in prompt)


async def screenshot() -> str:
    parse(["--demo", PLANTED], args := Namespace())
    launch = Launch(args)
    app = launch.app()
    try:
        async with app.run_test(size=SIZE) as pilot, asyncio.timeout(120):
            while not (app.chat and app.chat.card.armed):
                await pilot.pause(0.05)
            await pilot.pause()
            # Without the web font, the viewer's own monospace font is used.
            return re.sub(r"@font-face \{.*?\}\s*", "", app.export_screenshot(), flags=re.DOTALL)
    finally:
        await launch.close()


if __name__ == "__main__":
    file = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_suffix(".svg")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TURNSTILE_HOME"] = home
        os.environ.pop("NO_COLOR", None)
        file.write_text(asyncio.run(screenshot()), encoding="utf-8")
