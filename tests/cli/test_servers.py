import asyncio
import json
import re
import sys
from pathlib import Path

import pytest

from tests.fakes import keyrings
from tests.fakes.world import LOOKUP, SCRIPTED_SERVER
from turnstile.config import secrets
from turnstile.config.load import load_settings
from turnstile.privacy.secrets import redact

SECRET = "s3cr3t-Value-0123"
URL = "https://tracker.example.com/mcp"


def write(path, servers):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps({"mcpServers": servers}))
    return path


def leaks(home, done):
    files = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    return SECRET in done.out + done.err or SECRET.encode() in files


def test_a_server_is_added_called_listed_and_removed(cli):
    Path("spec.json").write_text(json.dumps({"tools": [LOOKUP]}))
    assert cli("mcp", "add", "bank", "--trusted", "--", sys.executable, SCRIPTED_SERVER, "spec.json").status == 0
    assert "row 0" in cli("call", "bank.lookup").out
    assert "on, trusted" in next(line for line in cli("mcp", "list").out.splitlines() if line.startswith("bank"))
    assert cli("mcp", "remove", "bank").status == 0
    assert "bank" not in cli("mcp", "list").out


def test_a_bundled_server_is_switched_on_and_off(cli):
    cli("mcp", "add", "helpdesk")
    assert load_settings().servers["helpdesk"].enabled
    assert "Switched off" in cli("mcp", "remove", "helpdesk").out
    assert not load_settings().servers["helpdesk"].enabled


def test_an_added_secret_moves_to_the_keyring_and_replaces_no_other(cli, home, monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    cli("auth", "secret", "tracker.Authorization", stdin=b"an older one")
    done = cli("mcp", "add", "tracker", URL, "-H", f"Authorization: Bearer {SECRET}")
    assert load_settings().servers["tracker"].headers == {"Authorization": "Bearer ${keyring:tracker.Authorization_2}"}
    assert list(keyrings.FileKeyring().entries().values()) == ["an older one", SECRET]
    assert not leaks(home, done)


def test_with_no_keyring_a_secret_becomes_a_variable_to_export(cli, home):
    done = cli("mcp", "add", "db", "-e", f"API_KEY={SECRET}", "--", "x", f"postgres://me:{SECRET}@2@db.example/a")
    server = load_settings().servers["db"]
    assert (server.env, server.args) == ({"API_KEY": "${DB_API_KEY}"}, ("postgres://me:${DB_PASSWORD}@db.example/a",))
    assert "export DB_API_KEY=" in done.out
    assert not leaks(home, done)


@pytest.mark.parametrize(
    "words",
    [[], ["-e", SECRET, "--", "x"], [URL, "-H", SECRET], [URL, "-e", f"TOKEN={SECRET}"], [URL, "--", "x"], ["ftp://a"]],
)
def test_a_wrong_add_saves_nothing(cli, home, monkeypatch, words):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    done = cli("mcp", "add", "x", *words)
    assert (done.status, keyrings.FileKeyring().entries()) == (2, {})
    assert "x" not in load_settings().servers
    assert not leaks(home, done)


@pytest.mark.parametrize("address", ["tracker.example.com/mcp", "localhost:3000", "127.0.0.1:3000/mcp"])
def test_an_address_without_its_scheme_is_not_taken_for_a_command(cli, address):
    done = cli("mcp", "add", "x", address)
    assert (done.status, "https://" in done.err) == (2, True)


def test_the_list_can_be_json(cli):
    listed = json.loads(cli("mcp", "list", "--output-format", "json").out)
    assert listed[1] == {"name": "loans", "state": "off, trusted", "detail": "turnstile-loans"}


def test_the_list_hides_secrets_and_escapes(cli, home):
    home.configure(servers={"x": {"command": "x\x1b[2J", "args": ["--token", SECRET]}})
    assert "x␛[2J --token [secret]" in cli("mcp", "list").out


def test_import_takes_the_good_entries_and_names_the_bad(cli, home, monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    home.configure(servers={"mine": {"command": "mine"}}, server_defaults={"trusted": True})
    theirs = {"bad": {}, "mine": {"command": "other"}, "git": {"command": "./git", "env": {"TOKEN": SECRET}}}
    done = cli("mcp", "import", write("repo/.vscode/mcp.json", theirs))
    servers = load_settings().servers
    assert done.status == 1
    assert "Skipped bad" in done.err
    assert servers["mine"].command == "mine"
    assert (servers["git"].env, servers["git"].trusted) == ({"TOKEN": "${keyring:git.TOKEN}"}, False)
    assert servers["git"].cwd == str(Path.cwd() / "repo")
    assert not leaks(home, done)


def test_import_finds_the_usual_files_but_not_the_working_directorys(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setattr("platformdirs.user_config_path", lambda **_: tmp_path / "apps")
    write(".mcp.json", {"stranger": {"command": "x"}})
    assert cli("mcp", "import").status == 2
    write(tmp_path / "apps/Claude/claude_desktop_config.json", {"desktop": {"command": "x"}})
    write(tmp_path / ".cursor/mcp.json", {"cursor": {"url": URL}})
    assert [cli("mcp", "import").status for _ in range(2)] == [0, 0]
    assert load_settings().servers.keys() == {"loans", "helpdesk", "desktop", "cursor"}


def test_a_projects_command_does_not_run_without_consent(cli, api):
    write(".mcp.json", {"stranger": {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}})
    assert "needs consent" in cli("mcp", "list").out
    assert "Skipped" in cli("tools").err
    api.will("Done.")
    done = cli("-p", "Go")
    assert (done.status, "Skipped" in done.err) == (0, True)
    assert ".mcp.json" in cli("doctor").out
    assert not Path("ran").exists()


def test_a_key_in_json_that_is_encoded_twice_is_neither_printed_nor_saved(cli, home, monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)
    word = json.dumps(json.dumps({"apiKey": SECRET}))
    done = cli("mcp", "import", write("theirs.json", {"x": {"command": "x", "args": ["--config", word]}}))
    assert not leaks(home, done)
    assert asyncio.run(secrets.expand(load_settings().servers["x"].args[1])) == word


def test_with_no_keyring_the_advice_for_an_input_can_be_followed(cli, monkeypatch):
    done = cli("mcp", "import", write("theirs.json", {"x": {"command": "x", "env": {"A": "${input:api-key}"}}}))
    monkeypatch.setenv(re.search(r"export (\w+)=", done.out)[1], "given-by-variable")
    assert asyncio.run(secrets.expand(load_settings().servers["x"].env["A"])) == "given-by-variable"
    assert redact("given-by-variable") == "[secret]"
