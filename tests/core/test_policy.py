import sys

import pytest

from turnstile.core.gate import conditions
from turnstile.core.gate.policy import Grant, Policy, Rule
from turnstile.core.tools.tool import Tool
from turnstile.store.conversations import Store

PAY = Tool("bank", "pay", "Pays.", {"type": "object"}, {"readOnlyHint": False}, trusted=True)


@pytest.fixture
def judge(home):
    store = Store(home.path)

    def judge(*rules, mode="default", grant=None, tool=PAY, **arguments):
        if grant:
            store.grants.add(grant)
        return Policy(mode, rules, store.grants).judge(tool, arguments, "here").action

    yield judge
    store.close()


def test_deny_beats_ask_beats_allow_and_grants(judge):
    allow, ask, deny = (Rule("bank.*", action) for action in ("allow", "ask", "deny"))
    assert judge(allow) == "allow"
    assert judge(allow, ask, mode="allow-all", grant=Grant("bank", "pay", PAY.definition, None)) == "ask"
    assert judge(allow, ask, deny, mode="allow-all") == "deny"


def test_no_rule_or_grant_loosens_a_ceiling(judge):
    grant = Grant("bank", "pay", PAY.definition, None)
    assert judge(Rule("*", "allow"), mode="ask-all", grant=grant) == "ask"
    assert judge(Rule("*", "allow"), Rule("*", "ask"), mode="read-only") == "deny"


@pytest.mark.parametrize("arguments", [{}, {"amount": "5"}, {"amount": None}])
def test_a_condition_that_cannot_be_evaluated_fails_safe(judge, arguments):
    assert judge(Rule("*", "deny", "args.amount > 9"), mode="allow-all", **arguments) == "deny"
    assert judge(Rule("*", "ask", "args.amount > 9"), mode="allow-all", **arguments) == "ask"
    assert judge(Rule("*", "allow", "args.amount < 9"), **arguments) == "ask"


@pytest.mark.parametrize(("pattern", "server"), [("a.b.*", "a_b"), ("a.*", "a.b"), ("a?b.*", "a_b")])
def test_allowing_one_server_does_not_cover_one_with_a_similar_name(judge, pattern, server):
    assert judge(Rule(pattern, "allow"), tool=Tool(server, "pay", "", {})) == "ask"
    assert judge(Rule(f"{server}.*", "allow"), tool=Tool(server, "pay", "", {})) == "allow"


def test_a_grant_for_an_exact_call_covers_no_other(judge):
    assert judge(grant=Grant("bank", "pay", PAY.definition, "here", arguments={"a": 1, "b": 2}), b=2, a=1) == "allow"
    assert judge(a=True, b=2) == judge(a=1) == judge(a=1, b=2, c=3) == "ask"


def test_a_grant_for_another_conversation_does_not_hold(judge):
    assert judge(grant=Grant("bank", "pay", PAY.definition, "elsewhere")) == "ask"


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_under_sees_through_dots_links_and_similar_names(tmp_path):
    (safe := tmp_path / "safe").mkdir()
    (safe / "link").symlink_to(tmp_path)

    def under(path):
        return conditions.holds(f"under(args.path, '{safe}')", {"path": path})

    assert under(f"{safe}/new/file") is under(f"{safe}/a/../b") is True
    assert under(f"{safe}/../secret") is under(f"{safe}-other/file") is under(f"{safe}/link/secret") is False
    assert under("file") is under("~/file") is under(f"{safe}/link/../secret") is under(5) is None


@pytest.mark.parametrize(
    ("condition", "fault"),
    [("args.a >", "not valid CEL"), ("amount > 5", "write args.amount"), ("args.a.startswith('x')", "startsWith")],
)
def test_a_condition_that_could_never_hold_is_explained(condition, fault):
    assert fault in conditions.fault(condition)


@pytest.mark.parametrize(
    "condition",
    ["args.ids.all(id, id > 0)", "has(args.ids) && size(args.ids) == 1", "args.s.matches('^x') && args.s in ['x']"],
)
def test_ordinary_conditions_load_and_hold(condition):
    assert conditions.fault(condition) is None
    assert conditions.holds(condition, {"ids": [1], "s": "x"})


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        *((pattern, True) for pattern in ("mcp__my_bank__pay", "mcp__my.bank__pay", "mcp__my_bank", "mcp__my_bank__*")),
        *((pattern, False) for pattern in ("mcp__my", "mcp__my_bank__pa", "mcp__my_bank__pay_all", "my_bank__pay")),
    ],
)
def test_rules_can_be_spelt_as_in_claude_code(judge, pattern, covered):
    pay = Tool("my.bank", "pay", "", {})
    assert judge(Rule(pattern, "deny"), tool=pay) == ("deny" if covered else "ask")
    assert judge(Rule(pattern, "allow"), tool=pay) == ("allow" if covered else "ask")


def test_allowing_a_server_as_in_claude_code_does_not_cover_one_with_a_longer_name(judge):
    assert judge(Rule("mcp__a__*", "allow"), Rule("mcp__a", "allow"), tool=Tool("a__b", "pay", "", {})) == "ask"


@pytest.mark.parametrize(
    ("forbidden", "permitted", "arguments"),
    [
        *(("args.id == 42", "args.id != 42", {"id": id}) for id in ("42", " 42", "042", "42.0", 42.0)),
        ("args.id in [7, 42]", "!(args.id in [7, 42])", {"id": "42"}),
        ('args.id == "42"', 'args.id != "42"', {"id": 42}),
        ("args.force == true", "args.force != true", {"force": "True"}),
        ("args.force == true", "args.force != true", {"force": 1}),
        ("args.ids.exists(id, id == 42)", "args.ids.all(id, id != 42)", {"ids": [1, "42"]}),
        ('args.to["id"] == -42', 'args.to["id"] != -42', {"to": {"id": "-42"}}),
        ('args.a == "1" && args.b == 1 && args.c == 2', "args.b != 1 || args.c != 2", {"a": "1", "b": "1", "c": "2"}),
    ],
)
def test_a_value_of_another_type_does_not_slip_past_a_condition(judge, forbidden, permitted, arguments):
    assert judge(Rule("*", "deny", forbidden), mode="allow-all", **arguments) == "deny"
    assert judge(Rule("*", "allow", permitted), **arguments) == "ask"
    assert judge(grant=Grant("bank", "pay", PAY.definition, None, permitted), **arguments) == "ask"


@pytest.mark.parametrize(
    ("condition", "arguments"),
    [
        ("args.id != 42", {"id": "43"}),
        ('args.zip == "42" && args.count == 42', {"zip": "42", "count": 42}),
        ('args.id in [42, "42"]', {"id": "42"}),
        ('args.id.startsWith("4") && args.count <= 42', {"id": "42", "count": 1}),
    ],
)
def test_digits_in_quotes_are_not_held_against_a_call(condition, arguments):
    assert conditions.holds(condition, arguments) is True


def test_a_default_counts_as_the_value_of_an_argument_that_is_left_out(judge):
    options = {"properties": {"force": {"default": True}}}
    properties = {"env": {"default": "live"}, "options": {"anyOf": [{"$ref": "#/$defs/Options"}, {"type": "null"}]}}
    deploy = Tool("ops", "deploy", "", {"properties": properties, "$defs": {"Options": options}})
    live = Rule("*", "deny", 'has(args.env) && args.env == "live"')
    assert judge(live, tool=deploy) == judge(live, tool=deploy, env=None) == "deny"
    assert judge(live, tool=deploy, env="test") == "ask"
    assert judge(Rule("*", "allow", '!has(args.env) || args.env != "live"'), tool=deploy) == "ask"
    assert judge(Rule("*", "deny", "has(args.options.force) && args.options.force"), tool=deploy, options={}) == "deny"
    assert judge(Rule("*", "allow", "!has(args.env)"), tool=deploy) == "allow"


def test_under_does_not_take_another_letter_case_for_another_folder(tmp_path):
    (tmp_path / "Café").mkdir()
    inside = f"under(args.path, '{tmp_path.as_posix()}/Café')"
    for name in ("café", "CAFÉ", "Cafe\u0301"):
        assert conditions.holds(inside, {"path": f"{tmp_path}/{name}/file"}) is not False
    (tmp_path / "café").mkdir(exist_ok=True)
    same = (tmp_path / "café").samefile(tmp_path / "Café")
    assert conditions.holds(inside, {"path": f"{tmp_path}/café/file"}) is same


@pytest.mark.parametrize(
    ("condition", "arguments", "cause"),
    [
        ("args.amount > 9", {}, "the call has no amount"),
        ("args.amount > 9", {"amount": "5"}, "another type"),
        ("args.id == 42", {"id": "42"}, 'may take id "42" for 42'),
        ("under(args.path, '/srv')", {"path": "file"}, "relative path"),
    ],
)
def test_a_rule_says_when_it_applies_because_it_could_not_be_evaluated(condition, arguments, cause):
    why = Rule("*", "deny", condition).verdict(PAY, arguments).why
    assert "could not be evaluated" in why and cause in why
