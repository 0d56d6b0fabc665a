"""`turnstile sessions list | show | delete | export`. They load no SDK and no interface."""

import shutil
import sys
import time
from argparse import Namespace
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from turnstile.base.wire import shorten
from turnstile.cli.output import print_json, tell
from turnstile.config.paths import state_dir
from turnstile.config.settings import Settings
from turnstile.render.figures import dollars
from turnstile.render.safe import one_line, visible
from turnstile.store.conversations import Store, Summary

ROW = "{:{width}}  {:16}  {:>7}  {:>8}  {}"
NARROWEST_TITLE = 20


def show_all(args: Namespace) -> int:
    search = " ".join([*args.search, *args.after_dashes])
    with closing(Store(state_dir())) as store:
        summaries = store.list(search)
    if args.json or args.output_format != "text":
        print_json([vars(s) | {"updated": datetime.fromtimestamp(s.updated, UTC).isoformat()} for s in summaries])
    elif summaries:
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
        row = partial(ROW.format, width=max(len(summary.id) for summary in summaries))
        room = max(NARROWEST_TITLE, columns - len(row(*[""] * 5)))
        print(
            "\n".join([row("ID", "UPDATED", "PROMPTS", "COST", "TITLE"), *(row(*_cells(s, room)) for s in summaries)])
        )
    else:
        tell("No conversation holds all of those words." if search else "There are no conversations yet.")
    return 0


def show(args: Namespace) -> int:
    from turnstile.audit.markdown import markdown

    with closing(Store(state_dir())) as store:
        events = store.events(store.resolve(args.id))
    sys.stdout.write(visible(markdown(events, result=None)))
    return 0


def delete(args: Namespace) -> int:
    with closing(Store(state_dir())) as store:
        store.delete(id := store.resolve(args.id))
    tell(f"Deleted {id}, with its results, trace and grants.")
    return 0


async def export(args: Namespace) -> int:
    from turnstile.audit import exports
    from turnstile.cli.flags import settings_for

    settings = settings_for(args)
    if args.format in exports.MASKED:
        await learn_secrets(settings)
    with closing(Store(state_dir())) as store:
        id = store.resolve(args.id)
        text = exports.export(store.events(id), args.format, settings.privacy, partial(store.result, id))
    sys.stdout.buffer.write(text.encode())  # The locale's encoding could lose characters.
    return 0


async def learn_secrets(settings: Settings) -> None:
    """Reads the servers' secrets from the keyring, since what has been read is masked."""
    from turnstile.config import keyring_store, references

    try:
        for name in references.keyring_names(settings.servers):
            await keyring_store.get(name)
    except keyring_store.NoKeyring as error:
        tell(f"{error} So your servers' secrets in it are masked only where they look like secrets.")


def _cells(summary: Summary, room: int) -> tuple[object, ...]:
    updated = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.updated))
    title = ("[waiting] " if summary.waiting else "") + one_line(summary.title)
    return summary.id, updated, summary.prompts, dollars(summary.cost), shorten(title, room)
