import pytest

from turnstile.core.gate.mistakes import find_mistakes
from turnstile.core.gate.policy import Rule
from turnstile.core.tools.tool import ServerInfo, Tool

PROPERTIES = {
    "application_id": {},
    "amount": {},
    "decision": {"enum": ["approve", "decline"]},
    "terms": {"properties": {"months": {}}},
    "labels": {"type": "object"},
}
DECIDE = Tool("loans", "record_decision", "", {"properties": PROPERTIES})
TOOLS = (DECIDE, Tool("loans", "pay", "", {}), Tool("db1", "write", "", {}), Tool("github", "git_pull", "", {}))
SERVERS = [
    ServerInfo("loans", "ready", tools=TOOLS[:2], disabled_tools=(Tool("loans", "record_decisions_all", "", {}),)),
    ServerInfo("db1", "ready", tools=TOOLS[2:3]),
    ServerInfo("github", "ready", tools=TOOLS[3:]),
    ServerInfo("loan5", "off"),
]


def mistakes(pattern, when=None, action="deny"):
    return find_mistakes([Rule(pattern, action, when, "--deny")], SERVERS, TOOLS)


@pytest.mark.parametrize(
    "pattern",
    [
        *("loans.record_decison", "loans.recrod_decision", "loans.record-decision", "loans.recordDecision"),
        *("loan.record_decision", "Loans.record_decision", "laons.*", "loans", "record_decision", "loans.decision"),
        *("loans/record_decision", "loans:record_decision", "loans__record_decision", "loans_record_decision"),
        *(
            "mcp__loans__record_descision",
            "mcp__loan",
            "mcp_loans_record_decision",
            "loans.recrod_*",
            "*.record_decison",
        ),
    ],
)
def test_a_misspelt_tool_is_unsafe_unless_the_rule_allows(pattern):
    [mistake] = mistakes(pattern)
    assert mistake.unsafe and DECIDE in mistake.meant and "Did you mean loans.record_decision" in str(mistake)
    assert not mistakes(pattern, action="allow")[0].unsafe


@pytest.mark.parametrize(
    "pattern",
    [
        "loans.delete_*",
        "github.git_push",
        "loans.say",
        "db1.unwrite",
        "LS",
        "gitlab.git_pull",
        "db2.write",
        "loan5.pay",
        "Write",
        "Bash(rm:*)",
        "mail.*",
    ],
)
def test_a_rule_for_a_tool_that_is_not_here_is_only_idle(pattern):
    [mistake] = mistakes(pattern)
    assert not mistake.unsafe and "matches no tool" in str(mistake)


@pytest.mark.parametrize(
    ("when", "meant"),
    [
        ("has(args.amout) && args.amout > 5", "amount"),
        ('"Amount" in args', "amount"),
        ('args["applicationId"] == "A"', "application_id"),
        ("args.terms.month > 5", "months"),
        ('args.decision in ["approve", "declined"]', '"decline"'),
    ],
)
def test_a_misspelt_argument_is_unsafe(when, meant):
    [mistake] = mistakes("loans.*", when, "ask")
    assert mistake.unsafe and f"Did you mean {meant}?" in str(mistake)


def test_sound_rules_have_no_mistakes():
    when = 'args.application_id.startsWith("A") && args.labels.any == 1 && args.decision.startsWith("declin")'
    assert mistakes("loans.*", when) == mistakes("loans.record_decisions_all") == mistakes("mcp__loans") == []
    [unknown] = mistakes("loans.record_decision", "has(args.colour)")
    assert not unknown.unsafe and "colour" in str(unknown)
