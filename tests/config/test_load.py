import re
from contextlib import suppress
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.errors import UsageError
from turnstile.config.load import Layer, defaults, load_settings, settings_from
from turnstile.core.gate.policy import Rule

BANK = """
[servers.bank]
command = "npx"
args = ["bank"]
env = { PIN = "${PIN}" }
trusted = true
disabled_tools = ["pay"]
"""


def extra(text):
    (path := Path("extra.toml")).write_text(text)
    return path


def test_layers_merge_key_by_key_and_rules_add_up(config):
    config.write_text('[limits]\nturns = 7\nusd = 1\n[[rules]]\ntool = "a.*"\naction = "deny"')
    path = extra('[limits]\nusd = 2\ntokens = 1e6\n[[rules]]\ntool = "b.*"\naction = "ask"')
    flags, rules = {"--x": (("limits", "tokens"), 0)}, [Rule("c.*", "allow", source="--allow")]
    settings = load_settings(path, flags=flags, rules=rules)
    assert (settings.limits.turns, settings.limits.usd, settings.limits.tokens) == (7, 2.0, 0)
    assert settings.limits.repeats == defaults().values["limits"]["repeats"]
    assert [(r.tool, r.source) for r in settings.rules] == [
        ("a.*", str(config)),
        ("b.*", str(path)),
        ("c.*", "--allow"),
    ]


def test_a_config_in_the_working_directory_is_not_read():
    Path("config.toml").write_text("[limits]\nturns = 1")
    assert load_settings().limits.turns != 1


def test_every_example_in_the_reference_loads(config):
    text = Path(defaults().source).read_text()
    config.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))
    settings = load_settings()
    assert (settings.broken_servers, settings.servers["tracker"].oauth.client_id) == ({}, "turnstile")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[limits]\nturn = 3", "limits.turn is not a setting. Did you mean 'turns'?"),
        ("[limit]\nturns = 3", "Did you mean 'limits'?"),
        ("turns = 3", "Put it under [limits]."),
        ('model = "claude"', "model must be a table"),
        ('[model]\neffort = "hgh"', "model.effort cannot be 'hgh'. Did you mean 'high'?"),
        ("[model]\nmax_tokens = 0", "must be more than 0"),
        ('[model]\nname = " "', "model.name is empty"),
        ('[model]\nbase_url = "localhost:8080"', "model.base_url must be an address"),
        ("[limits]\nusd = nan", "limits.usd must be 0 or more"),
        ("[limits]\nusd = inf", "at most"),
        ("[limits]\nturns = -1", "limits.turns must be 0 or more"),
        ("[limits]\nturns = 1.5", "whole number"),
        ("[limits]\nturns = true", "must be a number"),
        ('[privacy]\npatterns = ["ok", "("]', "privacy.patterns[2] is not a valid regular expression"),
        ('[prices."m.1"]\ninput = 1', 'prices."m.1".output is missing'),
        ('[server_defaults]\ncommand = "x"', "server_defaults.command is not a setting"),
        ('[rules]\ntool = "a.b"', "[[rules]]"),
        ('[[servers]]\nname = "a"', "[servers.NAME]"),
        ('[[rules]]\ntool = "a.b"', "rules[1].action is missing"),
        ('[[rules]]\ntool = "a.b"\naction = "allow"\nwhen = ""', "rules[1].when is empty"),
        ('[[rules]]\ntool = "a.b"\naction = "deny"\nwhen = "amount > 1"', "write args.amount"),
        ('[[rules]]\ntool = "a.b"\naction = "deny"\nsource = "x"', "rules[1].source is not a setting"),
        ("[model]\nname = x", "line 2"),
        ('[model]\nname = "C:\\Users"', "single quotes"),
        ("[limits]\nturns =\u00a03", "no-break space"),
        ("[model]\nname = \u201cx\u201d", "curly quote"),
        ("```toml\n[limits]\n```", "Remove the ```"),
        ('{"mcpServers": {}}', "--mcp-config"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_way_out(config, text, said):
    config.write_text(text, encoding="utf-8")
    with pytest.raises(UsageError) as error:
        load_settings(extra("[interface]\nbell = false"))
    assert str(error.value).startswith(str(config))
    assert said in str(error.value)


def test_an_error_names_the_flag():
    with pytest.raises(UsageError, match=r"^--max-turns: limits\.turns"):
        load_settings(flags={"--max-turns": (("limits", "turns"), -1)})
    with pytest.raises(UsageError, match=r"^--deny: .*not valid CEL"):
        load_settings(rules=[Rule("a.b", "deny", "args.x >", "--deny")])


@pytest.mark.parametrize("data", [b"\xef\xbb\xbf[limits]\r\nturns = 3\r\n", b"[limits]\rturns = 3"])
def test_a_byte_order_mark_and_other_line_ends_are_read(config, data):
    config.write_bytes(data)
    assert load_settings().limits.turns == 3


def test_a_named_file_must_exist():
    with pytest.raises(UsageError, match=r"Cannot read gone\.toml"):
        load_settings(Path("gone.toml"))


@pytest.mark.parametrize(
    ("name", "entry", "said"),
    [
        ("bad", {"comand": "x"}, "Did you mean 'command'?"),
        ("bad", {"command": "x", "url": "http://a.example"}, "both"),
        ("bad", {"command": "x", "args": "-y"}, "must be a list"),
        ("bad", {"command": "x", "headers": {"A": "b"}}, "only for a server with a url"),
        ("bad", {"url": "a.example/mcp"}, "https://"),
        ("bad", {"url": "https://a.example", "headers": {"Key": "${MY-TOKEN}"}}, "headers.Key has a ${...}"),
        ("bad", {"url": "https://a.example/${A:-${B}}"}, "url has a ${...}"),
        ("bad", "x", "as a table"),
        ("bad", {}, "needs a command or a url"),
        ("lons", {"enabled": False}, "Did you mean 'loans'?"),
        ("turnstile", {"command": "x"}, "own tools"),
    ],
)
def test_a_bad_server_fails_alone(config, name, entry, said):
    config.write_text(tomlkit.dumps({"servers": {name: entry}}))
    settings = load_settings()
    assert list(settings.broken_servers) == [name]
    assert said in settings.broken_servers[name]
    assert str(config) in settings.broken_servers[name]
    assert list(settings.servers) == ["loans", "helpdesk"]


@pytest.mark.parametrize("other", ['command = "uvx"', 'url = "https://a.example"', 'command = "npx"\nargs = ["x"]'])
def test_another_server_under_the_same_name_inherits_only_restrictions(config, other):
    config.write_text(BANK)
    bank = load_settings(extra(f"[servers.bank]\n{other}")).servers["bank"]
    assert (bank.trusted, bank.env, bank.disabled_tools) == (False, {}, ("pay",))
    assert "bank" not in bank.args


def test_the_same_server_merges(config):
    config.write_text(BANK)
    bank = load_settings(extra('[servers.bank]\ncommand = "npx"\nenv = { B = "1" }')).servers["bank"]
    assert (bank.trusted, bank.args, bank.env) == (True, ("bank",), {"PIN": "${PIN}", "B": "1"})


TABLES = ["model", "limits", "servers", "rules", "prices", "privacy", "server_defaults", "loans", "env", "oauth"]
NAMES = st.sampled_from([*TABLES, "name", "effort", "turns", "command", "url", "args", "tool", "patterns", "enabled"])
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, VALUES, max_size=2), st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_values_load_or_get_a_plain_error(values, entry):
    with suppress(UsageError):
        assert settings_from([defaults(), Layer("mine", values)]).model.name
    settings = settings_from([defaults(), Layer("mine", {"servers": {"loans": entry}})])
    assert ("loans" in settings.servers) != ("loans" in settings.broken_servers)
