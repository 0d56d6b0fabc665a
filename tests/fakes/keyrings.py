"""Keyrings for tests and their subprocesses: PYTHON_KEYRING_BACKEND=tests.fakes.keyrings.FileKeyring"""

import json
import os
import threading
from pathlib import Path

from filelock import FileLock
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked, PasswordDeleteError, PasswordSetError

WINDOWS_BYTES = 2560


def use(monkeypatch, backend):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", f"{__name__}.{backend.__name__}")


class FileKeyring(KeyringBackend):
    """A file under TURNSTILE_HOME, with the size limit of Windows. It is in hex, so a search for leaks passes it by."""

    priority = 1

    @property
    def path(self):
        return Path(os.environ["TURNSTILE_HOME"]) / "fake-keyring"

    def entries(self):
        return json.loads(bytes.fromhex(self.path.read_text())) if self.path.exists() else {}

    def get_password(self, service, username):
        return self.entries().get(f"{service}/{username}")

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > WINDOWS_BYTES:
            raise PasswordSetError("The stub received bad data")
        self._change(f"{service}/{username}", password)

    def delete_password(self, service, username):
        if self.get_password(service, username) is None:
            raise PasswordDeleteError("No such password")
        self._change(f"{service}/{username}", None)

    def _change(self, name, password):
        with FileLock(self.path.with_suffix(".lock")):
            entries = {key: value for key, value in (self.entries() | {name: password}).items() if value is not None}
            draft = self.path.with_suffix(".new")
            draft.write_text(json.dumps(entries).encode().hex())
            draft.replace(self.path)


class LockedKeyring(KeyringBackend):
    priority = 1

    def get_password(self, *_):
        raise KeyringLocked("Failed to unlock the collection!")

    set_password = delete_password = get_password


class HangingKeyring(KeyringBackend):
    """Waits for a prompt that nobody sees. In process, shorten turnstile.config.keyring_store.DEADLINE_SECONDS."""

    priority = 1

    def get_password(self, *_):
        threading.Event().wait()

    set_password = delete_password = get_password


class ForgetfulKeyring(FileKeyring):
    def set_password(self, service, username, password):
        pass


class PlaintextKeyring(FileKeyring):
    """Has the name and the priority of the one in keyrings.alt."""

    priority = 0.5
