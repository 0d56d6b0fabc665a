"""The real chat under Pilot, over the real host, the fake API and scripted servers."""

import asyncio
import os
import re
from argparse import Namespace
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from textual import events

from turnstile.cli.chat import Launch
from turnstile.cli.parser import parse
from turnstile.ui.approval.card import ApprovalCard
from turnstile.ui.chat.welcome import Credentials
from turnstile.ui.widgets.dialog import UnaskedDialog

SNAPSHOTS = Path(__file__).with_name("snapshots")
PATIENCE_SECONDS = 60


class User:
    """Someone at the keyboard, who sees only the screen. `host` and `chat` are for checking what lies behind it."""

    def __init__(self, launch, pilot):
        self.launch, self.pilot, self.app = launch, pilot, pilot.app
        self.prompt = self.app.main.prompt

    @property
    def host(self):
        return self.launch.backend

    @property
    def chat(self):
        return self.app.chat

    @property
    def screen(self):
        """All that is drawn, dialogs included, as lines of text."""
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    async def until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not condition():
                    await asyncio.sleep(0.01)
        except TimeoutError:
            pytest.fail(f"Waited in vain. The screen:\n{self.screen}")

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        """In one burst, which is much quicker than a key at a time."""
        for character in text:
            self.app.post_message(events.Key(character if character != " " else "space", character))
        await self.pilot.pause()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def send(self, text):
        await self.type(text)
        await self.press("enter")

    async def ask(self, text):
        """Sends a prompt or a command, and waits until it has been dealt with."""
        await self.send(text)
        await self.idle()

    async def idle(self):
        await self.until(lambda: self.app.main.outbox.empty and not self.chat.runner.busy)
        await self.pilot.pause()

    async def answer(self, key):
        """Presses a key on the approval card, once that takes keys."""
        await self.until(lambda: self.chat.card.armed)
        await self.press(key)

    async def ready(self):
        await self.until(lambda: self.chat)
        await self.host.servers.settle()
        await self.until(lambda: self.chat.welcome.credentials is not Credentials.UNCHECKED)
        await self.pilot.pause()


@pytest.fixture
def open_chat(api, monkeypatch):
    """`async with open_chat(*flags) as user`. Leaving the block quits, as Ctrl+Q does."""
    monkeypatch.setattr(ApprovalCard, "PAUSE", 0.05)
    monkeypatch.setattr(UnaskedDialog, "PAUSE", 0.05)

    @asynccontextmanager
    async def open_chat(*argv, size=(80, 24), wait=True):
        parse(argv, args := Namespace())
        launch = Launch(args)
        try:
            async with launch.app().run_test(size=size, notifications=True) as pilot:
                user = User(launch, pilot)
                try:
                    if wait:
                        await user.ready()
                    yield user
                finally:
                    pilot.app.workers.cancel_all()
        finally:
            await launch.close()

    return open_chat


@pytest.fixture
def snapshot(request):
    """Compares a screen with the one saved for this test. UPDATE_SNAPSHOTS=1 saves it instead."""

    def steady(line):
        # A duration differs from run to run, and with its width so does the gap before it.
        return re.sub(r" {2,}(?=.*‹time›)", "  ", re.sub(r"\d+ ms|\d+\.\d s", "‹time›", line))

    def compare(screen):
        text = "\n".join(map(steady, screen.split("\n"))) + "\n"
        file = SNAPSHOTS / (re.sub(r"\W+", "_", request.node.name.removeprefix("test_")).strip("_") + ".txt")
        if os.environ.get("UPDATE_SNAPSHOTS"):
            file.write_text(text, encoding="utf-8")
        assert text == file.read_text(encoding="utf-8")

    return compare
