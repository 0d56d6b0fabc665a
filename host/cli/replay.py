"""`turnstile sessions replay`. It reads the store, and starts no model and no server."""

from argparse import Namespace
from contextlib import closing
from functools import partial

from host.cli.flags import settings_for
from host.cli.terminal import in_terminal
from host.config.paths import state_dir
from host.core.errors import UsageError
from host.store.conversations import Store


def replay(args: Namespace) -> int:
    with closing(Store(state_dir())) as store:
        id = store.resolve(args.id)
        if not in_terminal():
            raise UsageError(f"A replay needs a terminal. `turnstile sessions show {id}` prints the conversation.")
        from host.ui.replay import ReplayApp

        app = ReplayApp(id, store.events(id), partial(store.result, id), settings_for(args).interface.theme)
        app.run()
    return app.return_code or 0
