import sys

import pytest
import tomlkit

from tests.fakes.api import call
from turnstile.app.flags import Flags
from turnstile.base.errors import UsageError

LOOSEST = ("--permission-mode", "allow-all", "--allow", "*")


@pytest.fixture
def policy(tmp_path, monkeypatch):
    monkeypatch.setattr("turnstile.config.machine.FIXED_FOLDERS", (str(tmp_path),))
    return lambda **tables: (tmp_path / "policy.toml").write_text(tomlkit.dumps(tables))


@pytest.mark.parametrize(
    ("tables", "flags", "status", "sent"),
    [
        ({"rules": [{"tool": "bank.pay", "action": "deny"}]}, LOOSEST, 0, ["lookup"]),
        ({"rules": [{"tool": "bank.pay", "action": "ask"}]}, LOOSEST, 4, ["lookup"]),
        ({"permissions": {"mode": "default"}}, LOOSEST[:2], 4, ["lookup"]),
        ({"permissions": {"mode": "read-only"}}, LOOSEST, 0, ["lookup"]),
        ({"permissions": {"mode": "ask-all"}}, ("--permission-mode", "read-only"), 4, []),
        ({"limits": {"turns": 1}}, (*LOOSEST, "--max-turns", "9"), 3, ["lookup", "pay"]),
    ],
)
def test_no_flag_loosens_it(cli, api, bank, policy, tables, flags, status, sent):
    policy(**tables)
    api.will([call("bank__lookup"), call("bank__pay", amount=1)], "Done")
    assert cli("-p", "Go", *flags).status == status
    assert [name for name, _ in bank.calls()] == sent


def test_a_flag_that_it_lowers_is_named(cli, api, policy):
    policy(permissions={"mode": "default"}, limits={"turns": 3, "usd": 2})
    api.will("Done")
    done = cli("-p", "Go", "--permission-mode", "allow-all", "--max-turns", "9", "--max-budget-usd", "1")
    assert done.err.splitlines() == [
        "This machine's policy lowers --max-turns to 3.",
        "This machine's policy lowers --permission-mode to default.",
    ]


def test_it_binds_a_job_that_was_paused_before_it_came(cli, api, bank, policy):
    api.will([call("bank__pay", amount=1)], "Done")
    command = cli("-p", "Go").err.partition("turnstile approve ")[2].split()[0]
    policy(permissions={"mode": "read-only"})
    cli("approve", command)
    assert bank.calls() == []


def test_limits_are_ceilings_and_a_price_cannot_lift_them(home, policy):
    policy(limits={"usd": 2, "turns": 99, "seconds": 60})
    home.configure(prices={"claude-opus-5-5": {"input": 0, "output": 0}})
    settings = Flags(max_budget_usd=100).settings()
    assert (settings.limits.usd, settings.limits.turns, settings.limits.seconds, settings.prices) == (2, 50, 60, {})


@pytest.mark.parametrize(
    ("allowed", "entry", "starts"),
    [
        ({"command": "npx", "args": ["pkg", "*"]}, {"command": "npx", "args": ["pkg", "/a", "/b"]}, True),
        ({"command": "npx", "args": ["pkg", "*"]}, {"command": "npx", "args": ["pkg"]}, True),
        ({"command": "npx", "args": ["pkg", "*"]}, {"command": "npx", "args": ["pkg2"]}, False),
        ({"command": "npx"}, {"command": "npx", "args": ["pkg"]}, False),
        ({"command": "*"}, {"url": "https://a.example.com"}, False),
        ({"url": "https://*.example.com/*"}, {"url": "https://a.example.com/mcp"}, True),
        ({"url": "https://*.example.com/*"}, {"url": "https://evil.invalid/.example.com/"}, False),
        ({"url": "https://*.example.com/*"}, {"url": "https://${HOST}.example.com/"}, False),
    ],
)
def test_a_server_is_allowed_by_its_name_and_what_it_is(home, policy, allowed, entry, starts):
    policy(servers={"mine": allowed})
    home.configure(servers={"mine": entry, "renamed": entry})
    settings = Flags().settings()
    assert ("mine" in settings.servers, "mine" in settings.broken_servers) == (starts, not starts)
    assert "renamed" not in settings.servers and "policy" in settings.broken_servers["renamed"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does the environment name the system's folder.")
def test_the_environment_can_add_a_policy_but_not_hide_one(policy, tmp_path, monkeypatch):
    policy(limits={"turns": 3})
    (tmp_path / "xdg" / "turnstile").mkdir(parents=True)
    (tmp_path / "xdg" / "turnstile" / "policy.toml").write_text("[limits]\nturns = 9\nusd = 1")
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "xdg"))
    limits = Flags().settings().limits
    assert (limits.turns, limits.usd) == (3, 1)


@pytest.mark.parametrize(
    "text", ["[limits", "[limit]\nusd = 1", '[[rules]]\ntool = "*"\naction = "allow"', "[servers.loans]"]
)
def test_a_faulty_policy_stops_the_program(policy, tmp_path, text):
    (tmp_path / "policy.toml").write_text(text)
    with pytest.raises(UsageError, match=r"policy\.toml.*this machine's policy"):
        Flags().settings()


def test_doctor_shows_it(cli, api, policy):
    policy(permissions={"mode": "default"}, limits={"usd": 2}, rules=[{"tool": "git.*", "action": "deny"}], servers={})
    done = cli("doctor")
    for term in ("policy.toml", "no mode looser than default", "limits.usd at most 2", "servers: none", "deny git.*"):
        assert term in done.out
    assert done.status == 0
