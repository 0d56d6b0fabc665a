"""The chat. Only Textual and two settings load before the first frame."""

import asyncio
import gc
import os
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from turnstile.base import background
from turnstile.base.errors import UsageError
from turnstile.cli.terminal import in_terminal, outlast_hang_up
from turnstile.config.first_frame import first_frame
from turnstile.render.figures import dollars

if TYPE_CHECKING:
    from turnstile.app.chat_backend import ChatBackend
    from turnstile.core.events import Emit, Event
    from turnstile.core.ports import Approve, Elicit
    from turnstile.ui.chat.app import ChatApp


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
    """The app, and the backend that joins it after the first frame."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._picking = args.resume == "" and not args.latest
        self.backend: ChatBackend | None = None

    def app(self) -> ChatApp:
        # Textual reads these when it is imported. A key waits for the next frame, and an idle screen draws none.
        os.environ.setdefault("TEXTUAL_FPS", "200")
        look = first_frame(self._args.config or ())
        if not look.kitty_keys:
            os.environ["TEXTUAL_DISABLE_KITTY_KEY"] = "1"
        from turnstile.ui.chat.app import ChatApp

        args = self._args
        return ChatApp(
            self._connect,
            theme=look.theme,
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
        if not (backend := self.backend):
            return
        conversation = backend.session.conversation
        if conversation.last_run:
            from turnstile.cli.flags import resume_command
            from turnstile.cli.output import tell

            cost = "none, it was scripted" if backend.demo else dollars(conversation.spend.cost)
            waiting = " A call still waits for you." if conversation.waiting_calls else ""
            with suppress(OSError):  # After a hang-up there is no terminal.
                tell(f"Cost: {cost}.{waiting} To go on: {resume_command(backend.flags, backend.session.id)}")
        await backend.close()

    async def _connect(self, approve: Approve, elicit: Elicit, listen: Emit) -> tuple[ChatBackend, list[Event]]:
        # Textual makes tasks eager, but the loop must run as it does with -p.
        asyncio.get_running_loop().set_task_factory(None)
        await background.load("turnstile.app.chat_backend", "turnstile.cli.flags", "turnstile.cli.log")
        from turnstile.cli.flags import settings_for
        from turnstile.cli.log import start_log
        from turnstile.config.keyring_store import tell_of_wait
        from turnstile.core.events import Noticed

        start_log(settings_for(self._args).privacy)
        tell_of_wait.set(lambda text: listen(Noticed(text, "info")))
        self.backend, history = await start_backend(self._args, approve=approve, elicit=elicit, listen=listen)
        return self.backend, history


async def start_backend(
    args: Namespace, *, approve: Approve, elicit: Elicit, listen: Emit
) -> tuple[ChatBackend, list[Event]]:
    """Opens what --continue, --resume and --fork-session ask for, and starts the servers."""
    from turnstile.app.chat_backend import ChatBackend
    from turnstile.cli.flags import check_resuming, flags_to_start

    check_resuming(args)
    backend = ChatBackend(flags_to_start(args), approve=approve, elicit=elicit, listen=listen)
    try:
        conversation = args.resume or (backend.store.latest(backend.flags.cwd) if args.latest else None)
        history = backend.begin(conversation, fork=args.fork_session, new_id=args.session_id, lift=args.lift)
    except BaseException:
        await backend.close()
        raise
    backend.host.start()
    return backend, history
