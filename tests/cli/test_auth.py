import time

import pytest

from tests.fakes import keyrings

KEY = "sk-ant-dummy-22222222222222222222"


def test_a_stored_key_is_used_until_logout(cli, api, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    assert cli("auth", "login", stdin=f"\ufeff{KEY}\r\n".encode()).status == 0
    assert keyrings.FileKeyring().entries() == {f"turnstile/api-key:{api.url}": KEY}
    assert cli("auth", "status").out == f"The key for {api.url} comes from the keyring.\n"
    assert "Removed" in cli("auth", "logout").out
    assert keyrings.FileKeyring().entries() == {}


def test_status_names_the_variable_and_not_its_value(cli, api):
    assert cli("auth", "status").out == f"The key for {api.url} comes from ANTHROPIC_API_KEY.\n"


def test_status_fails_without_a_key(cli):
    done = cli("auth", "status")
    assert done.status == 1
    assert "export ANTHROPIC_API_KEY" in done.err


def test_login_with_no_keyring_offers_the_variable_and_writes_no_file(cli, home):
    done = cli("auth", "login", stdin=KEY.encode())
    assert done.status == 1
    assert "export ANTHROPIC_API_KEY" in done.err
    assert [path.name for path in home.path.iterdir()] == ["config.toml"]


def test_a_secret_is_stored_and_deleted(cli, monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    assert "${keyring:tracker}" in cli("auth", "secret", "tracker", stdin=b"two\nlines\n").out
    assert keyrings.FileKeyring().entries() == {"turnstile/tracker": "two\nlines"}
    cli("auth", "secret", "tracker", "--delete")
    assert keyrings.FileKeyring().entries() == {}


@pytest.mark.parametrize(("name", "value"), [("a", b"\n"), ("a:b", b"x"), ("a", b"\xff"), ("a", b"x" * 100_001)])
def test_an_unusable_secret_is_refused(cli, name, value):
    assert cli("auth", "secret", name, stdin=value).status == 2


@pytest.mark.parametrize("backend", [keyrings.PlaintextKeyring, keyrings.LockedKeyring, keyrings.HangingKeyring])
def test_a_job_on_an_endpoint_that_needs_no_key_runs_whatever_the_keyring_does(cli, api, monkeypatch, backend):
    keyrings.use(monkeypatch, backend)
    monkeypatch.setattr("turnstile.config.keyring_store.DEADLINE_SECONDS", 0.05)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    api.will("Done.")
    assert cli("-p", "Go")[:2] == (0, "Done.\n")


def test_status_tells_a_locked_keyring_from_a_missing_key(cli, monkeypatch):
    assert "There is no API key" in cli("auth", "status").err
    keyrings.use(monkeypatch, keyrings.LockedKeyring)
    assert "No key can be read for https://api.anthropic.com. The keyring is locked." in cli("auth", "status").err


def test_a_slow_keyring_is_named_and_its_key_used(cli, api, monkeypatch):
    def read_slowly(*_):
        time.sleep(0.2)
        return KEY

    keyrings.use(monkeypatch, keyrings.FileKeyring)
    monkeypatch.setattr(keyrings.FileKeyring, "get_password", read_slowly)
    monkeypatch.setattr("turnstile.config.keyring_store.NOTICE_SECONDS", 0.01)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "\r")
    api.will("Done.")
    assert "for the keyring" in cli("-p", "Go").err and KEY in api.exchanges[0].headers["authorization"]
