import errno

from tests.fakes import keyrings
from tests.fakes.api import Handler, Reply
from tests.fakes.world import LOOKUP, tool


def marked(done, mark):
    return {line[6:].partition("  ")[0]: line for line in done.out.splitlines() if line.startswith(mark)}


def test_a_sound_set_up_passes_and_costs_nothing(cli, api, bank):
    bank.configure(rules=[{"tool": "bank.pay", "action": "ask"}, {"tool": "loans.*", "action": "deny"}])
    done = cli("doctor")
    assert done.status == 0
    assert str(bank.path / "config.toml") in done.out
    assert marked(done, "ok").keys() == {"config", "state", "key", "endpoint", "model", "server bank", "rule"}
    assert api.bodies == []


def test_what_a_library_logs_goes_to_the_log(cli, api, home, monkeypatch):
    def sign_in_page(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_chunks([b"Sign in"], Reply(headers={"content-type": "text/html"}))

    monkeypatch.setattr(Handler, "do_POST", sign_in_page)
    home.configure(servers={"portal": {"url": f"{api.url}/mcp", "transport": "http"}})
    assert "text/html" in marked(cli("doctor"), "FAIL")["server portal"]
    assert "text/html" in (home.path / "turnstile.log").read_text()


def test_each_failure_comes_with_its_fix_and_stops_no_other_check(cli, api, home, monkeypatch):
    keyrings.use(monkeypatch, keyrings.LockedKeyring)
    (home.path / "conversations.db").write_text("not a database" * 100)
    home.add_server(tools=[LOOKUP, tool("odd", inputSchema="nonsense")])
    home.configure(
        model={"name": "claude-opus-55"},
        servers={"gone": {"command": "no-such-command"}, "unset": {"command": "${NOT_SET}"}, "typo": {"comand": "x"}},
        rules=[{"tool": "bank.lokup", "action": "deny"}],
    )
    done = cli("doctor")
    fixes = {
        "state": "Move it away",
        "keyring": "Unlock",
        "model": "try claude-opus-5-5",
        "server gone": "no-such-command",
        "server unset": "NOT_SET",
        "server typo": "'command'",
        "tool bank.odd": "disabled_tools",
        "rule": "Did you mean bank.lookup?",
    }
    failed = marked(done, "FAIL")
    assert (done.status, failed.keys()) == (1, fixes.keys())
    assert [subject for subject, fix in fixes.items() if fix not in failed[subject]] == []
    assert "server bank" in marked(done, "ok")


def test_a_broken_config_leaves_the_checks_that_do_not_need_it(cli, api, home):
    home.configure(limits={"turn": 1})
    done = cli("doctor")
    assert (done.status, list(marked(done, "FAIL")), list(marked(done, "ok"))) == (1, ["config"], ["state"])


def test_a_missing_key_fails(cli):
    assert "ANTHROPIC_API_KEY" in marked(cli("doctor"), "FAIL")["key"]


def test_an_endpoint_that_lists_no_models_is_not_a_failure(cli, api):
    api.models = []
    done = cli("doctor")
    assert done.status == 0
    assert "untried" in marked(done, "note")["endpoint"]


def test_an_endpoint_that_is_down_fails(cli, api):
    api.close()
    assert "model.base_url" in marked(cli("doctor"), "FAIL")["endpoint"]


def test_an_endpoint_that_is_something_else_fails(cli, api, monkeypatch):
    monkeypatch.setattr(Handler, "do_GET", lambda handler: handler.send_json({"data": [1]}))
    assert "base_url" in marked(cli("doctor"), "FAIL")["endpoint"]


def test_a_refused_key_fails(cli, api, monkeypatch):
    monkeypatch.setattr(Handler, "do_GET", lambda handler: handler.send_json({}, 401))
    assert "auth login" in marked(cli("doctor"), "FAIL")["endpoint"]


def test_a_state_folder_that_cannot_be_written_fails(cli, api, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # Permissions would not hold root back.
    assert "Read-only file system" in marked(cli("doctor"), "FAIL")["state"]


def test_a_missing_certificate_file_fails(cli, api, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert list(marked(cli("doctor"), "FAIL")) == ["certificates"]
