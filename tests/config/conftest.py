import pytest

from tests.fakes import keyrings
from turnstile.config import keyring_store
from turnstile.privacy import secrets


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())


@pytest.fixture
def keyring(monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    return keyrings.FileKeyring()


@pytest.fixture
def hanging_keyring(monkeypatch):
    keyrings.use(monkeypatch, keyrings.HangingKeyring)
    monkeypatch.setattr(keyring_store, "DEADLINE_SECONDS", 0.05)


@pytest.fixture
def config(home):
    """The user's file, empty."""
    (path := home.path / "config.toml").write_text("")
    return path
