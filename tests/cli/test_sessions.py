import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from tests.fakes import keyrings
from tests.fakes.world import TURNSTILE
from tests.store.samples import exchange, paid, save, untagged
from turnstile.core.events import CallWaiting, PromptSent
from turnstile.privacy import secrets as known_secrets
from turnstile.store.conversations import Store


@pytest.fixture
def saved(home):
    with closing(Store(home.path)) as store:
        bakery = save(store, exchange("Pay the bakery\x1b[2J\u202e", "Paid.\x07", paid("c", to="ada@x.example", n=7)))
        return bakery, save(store, [PromptSent("Pay the florist"), CallWaiting("c", "changes data")])


def test_an_empty_list_says_so_and_is_still_valid_json(cli):
    assert cli("sessions", "list") == (0, "", "There are no conversations yet.\n")
    assert json.loads(cli("sessions", "list", "--json").out) == []


def test_the_list_is_newest_first_and_can_be_searched(cli, saved):
    _, florist, bakery = cli("sessions", "list").out.splitlines()
    assert (bakery[:8], florist[:8]) == saved
    assert florist.endswith("[waiting] Pay the florist")
    assert bakery.endswith("$0.02  Pay the bakery␛[2J‹U+202E›")
    assert [row["id"] for row in json.loads(cli("sessions", "list", "pay", "BAKERY", "--json").out)] == [saved[0]]
    assert "No conversation holds" in cli("sessions", "list", "butcher").err


def test_show_prints_prompts_calls_and_answers_as_plain_text(cli, saved):
    out = cli("sessions", "show", saved[0][:6]).out
    assert all(words in out for words in ("Pay the bakery", "bank.pay", "done (allowed by `ada`)", "Paid."))
    assert out.replace("\n", "").isprintable()


def test_an_export_follows_the_privacy_settings(cli, saved, home):
    home.configure(privacy={"keys": ["n"]})
    lines = map(json.loads, untagged(cli("sessions", "export", saved[0], "--format", "trace").out).splitlines())
    assert [line["arguments"] for line in lines if line["type"] == "call"] == [{"to": "[email]", "n": "[masked]"}]


@pytest.mark.parametrize("format", ["trace", "decisions"])
def test_an_export_masks_the_secrets_of_servers_that_it_never_starts(cli, home, monkeypatch, format):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    cli("auth", "secret", "kept", stdin=b"from-the-keyring")
    monkeypatch.setattr(known_secrets, "_known", ())
    monkeypatch.setenv("PLAIN", "from-a-variable")
    home.configure(servers={"x": {"command": "x", "args": ["--token", "${PLAIN}", "${keyring:kept}"]}})
    with closing(Store(home.path)) as store:
        id = save(store, exchange(between=paid("c", note="from-the-keyring, from-a-variable")))
    assert "[secret], [secret]" in cli("sessions", "export", id, "--format", format).out
    keyrings.use(monkeypatch, keyrings.LockedKeyring)
    assert "masked only where" in cli("sessions", "export", id, "--format", format).err


def test_an_export_is_utf_8_in_any_locale(home):
    with closing(Store(home.path)) as store:
        id = save(store, exchange("Grüße, 世界"))
    out = subprocess.check_output(
        [TURNSTILE, "sessions", "export", id], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "Grüße, 世界" in out.decode()


@pytest.mark.parametrize("action", ["show", "export", "delete"])
def test_a_deleted_conversation_is_a_usage_error(cli, saved, action):
    assert cli("sessions", "delete", saved[0]).status == 0
    done = cli("sessions", action, saved[0])
    assert (done.status, done.out) == (2, "")
    assert "sessions list" in done.err


def test_the_commands_load_nothing_heavy(saved):
    script = f"""
import sys
from turnstile.cli.main import run
statuses = [run(["sessions", action, "{saved[0]}"]) for action in ("list", "show", "export", "delete")]
print(statuses, {{"anthropic", "mcp", "textual", "rich", "keyring", "turnstile.app.host"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("[0, 0, 0, 0] set()\n")
