"""`turnstile sessions replay`. It reads the store, and starts no model and no server."""

from argparse import Namespace
from contextlib import closing
from functools import partial

from turnstile.base.errors import UsageError
from turnstile.cli.flags import settings_for
from turnstile.cli.terminal import in_terminal
from turnstile.config.paths import state_dir
from turnstile.store.conversations import Store


def replay(args: Namespace) -> int:
    with closing(Store(state_dir())) as store:
        id = store.resolve(args.id)
        if not in_terminal():
            raise UsageError(f"A replay needs a terminal. `turnstile sessions show {id}` prints the conversation.")
        from turnstile.ui.transcript.replay import ReplayApp

        app = ReplayApp(id, store.history(id), partial(store.result, id), settings_for(args).interface.theme)
        app.run()
    return app.return_code or 0
