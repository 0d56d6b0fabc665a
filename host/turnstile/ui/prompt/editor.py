"""Writing a prompt in the person's own editor."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from textual.app import App, SuspendNotSupported

from turnstile.base import background
from turnstile.base.errors import TurnstileError

WINDOWS = os.name == "nt"


async def edit(app: App[None], text: str) -> str:
    editor = (
        os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or ("notepad" if WINDOWS else "vi")
    )
    with tempfile.TemporaryDirectory(prefix="turnstile-") as folder:
        file = Path(folder, "prompt.md")
        file.write_text(text, encoding="utf-8")
        try:
            # A run goes on meanwhile, and the batch keeps it from drawing over the editor.
            with app.batch_update(), app.suspend():
                failure = await background.in_thread(lambda: _run(editor, file))
        except SuspendNotSupported as error:
            raise TurnstileError("An editor cannot be opened in this terminal.") from error
        if failure:
            raise TurnstileError(f"The editor ({editor}) {failure}. The draft is as it was; $EDITOR names another.")
        return file.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")


def command_words(editor: str) -> list[str]:
    """The program and its arguments. A path with spaces may be quoted or, if it stands alone, bare."""
    if shutil.which(editor):
        words = [editor]
    else:
        lexer = shlex.shlex(editor, posix=True)
        lexer.whitespace_split = True
        lexer.commenters = ""
        if WINDOWS:  # There a backslash parts folders.
            lexer.escape = ""
        words = list(lexer)
    program, *arguments = words
    # Windows finds `code.cmd` for `code` only if it is looked up first.
    return [shutil.which(program) or program, *arguments]


def _run(editor: str, file: Path) -> str:
    """Returns what went wrong: an exception would leave the app suspended."""
    try:
        status = subprocess.call([*command_words(editor), str(file)])
    except (OSError, ValueError) as error:
        return f"could not be started: {getattr(error, 'strerror', error)}"
    return f"ended with status {status}" if status else "" if file.exists() else "removed the file"
