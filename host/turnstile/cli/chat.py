"""The chat. Only Textual and the settings load before the first frame."""

import asyncio
import gc
import os
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.cli.flags import resume_command, settings_for
from turnstile.cli.terminal import in_terminal, outlast_hang_up
from turnstile.render.figures import dollars

if TYPE_CHECKING:
    from turnstile.cli.wiring import Host
    from turnstile.core.events import Emit, Event
    from turnstile.core.ports import Approve, Elicit
    from turnstile.ui.chat.app import ChatApp

PATIENCE_SECONDS = 5


async def chat(args: Namespace) -> int:
    gc.disable()  # Until the first frame.
    try:
        launch = Launch(args)
        if not in_terminal():
            raise UsageError('The chat needs a terminal. In a script or a pipe, use `turnstile -p "PROMPT"`.')
        outlast_hang_up()
        return await launch.run()
    finally:
        gc.enable()


class Launch:
    """The app, and the host that joins it after the first frame."""

    def __init__(self, args: Namespace) -> None:
        self._args, self._settings = args, settings_for(args)
        self._picking = args.resume == "" and not args.latest
        self.host: Host | None = None

    def app(self) -> "ChatApp":
        # Textual reads these when it is imported. A key waits for the next frame, and an idle screen draws none.
        os.environ.setdefault("TEXTUAL_FPS", "200")
        if not self._settings.interface.kitty_keys:
            os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
        from turnstile.ui.chat.app import ChatApp

        args = self._args
        return ChatApp(
            self._settings,
            self._connect,
            demo=args.demo,
            first_prompt=args.prompt,
            pick=("fork" if args.fork_session else "resume") if self._picking else None,
        )

    async def run(self) -> int:
        app = self.app()
        # Textual swallows a cancellation, and with it the exit status of a signal.
        running = asyncio.create_task(app.run_async())
        try:
            await asyncio.shield(running)
        finally:
            try:
                if not running.done():
                    app.exit()
                    await running
            finally:
                await self.close()
        if app.failure:
            raise app.failure
        return app.return_code or 0

    async def close(self) -> None:
        if not (host := self.host):
            return
        session = getattr(host, "session", None)  # There is none if opening it failed.
        if session and session.conversation.prompts:
            from turnstile.cli.report import tell

            cost = "none, it was scripted" if host.demo else dollars(session.conversation.spend.cost)
            waiting = " A call still waits for you." if session.conversation.waiting_calls else ""
            with suppress(OSError):  # After a hang-up there is no terminal.
                tell(f"Cost: {cost}.{waiting} To go on: {resume_command(self._args, session.id)}")
        # A signal at this point must not leave servers behind.
        closing = asyncio.create_task(host.close())
        try:
            await asyncio.shield(closing)
        finally:
            await closing

    async def _connect(self, approve: "Approve", elicit: "Elicit", listen: "Emit") -> "tuple[Host, list[Event]]":
        # Textual makes tasks eager on Python 3.12 and later; the loop must run as it does with -p.
        asyncio.get_running_loop().set_task_factory(None)
        await background.load("turnstile.cli.wiring")
        from turnstile.cli.wiring import Host

        self.host = host = Host(self._args, approve, elicit, listen, patience=PATIENCE_SECONDS)
        history = host.open() if self._picking else host.open_requested()
        host.start()
        return host, history
