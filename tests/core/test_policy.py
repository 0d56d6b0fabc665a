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
