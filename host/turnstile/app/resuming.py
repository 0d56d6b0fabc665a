"""Under which flags a saved conversation goes on."""

from dataclasses import replace
from pathlib import Path

from turnstile.app.flags import Flags, is_inline
from turnstile.base.errors import UsageError
from turnstile.privacy.secrets import SECRET
from turnstile.store.conversations import Store


def flags_to_resume(store: Store, conversation: str, given: Flags, *, fork: bool = False) -> Flags:
    """A job that waits goes on as it was started, since its calls were shown for those servers.

    Any other conversation takes the flags that are given now. `Host.open` adds its restrictions.
    """
    conversation = store.resolve(conversation)
    if not (last_run := store.last_run(conversation)):
        return given
    own = Flags.from_json(last_run.launch)
    if given.demo and not own.demo:
        return given  # The host refuses this, and says why.
    if fork or not store.waiting(conversation):
        return replace(given, demo=own.demo)
    return replace(
        own,
        cwd=own.cwd if Path(own.cwd).is_dir() else given.cwd,
        config=_still_there(own.config, "--config", own.cwd, replaced=bool(given.config)),
        mcp_config=_still_there(own.mcp_config, "--mcp-config", own.cwd, replaced=bool(given.mcp_config)),
        model=None,  # The conversation keeps these two, and /model may have changed them.
        effort=None,
        deny=[],  # It keeps these as restrictions, which can be lifted.
    ).adding(given)


def _still_there(files: list[str], flag: str, folder: str, *, replaced: bool) -> list[str]:
    """Inline JSON is saved without its secrets, so with any it has to be given again, like a file that is gone."""
    gone = [file for file in files if (SECRET in file if is_inline(file) else not Path(folder, file).exists())]
    if gone and not replaced:
        cause = "whose secrets were not saved" if is_inline(gone[0]) else "which is gone"
        raise UsageError(f"This job was started with {flag} {gone[0]}, {cause}. Give it, or another, with {flag}.")
    return [file for file in files if file not in gone]
