import asyncio
import json
import random

import pytest

from tests.fakes.api import call
from tests.fakes.world import LOOKUP, PAY, ask, tool
from turnstile.core.events import CallDecided, CallFinished, CallStarted, PromptSent
from turnstile.core.gate.policy import Grant, Rule
from turnstile.core.ports import Answer

pytestmark = pytest.mark.usefixtures("bank")
FETCH = tool("fetch", annotations={"readOnlyHint": True})


async def test_all_results_come_in_one_message_in_order_and_say_what_to_fix(api, start, person, home):
    uses = [
        call("bank__lookup", key=1),
        call("bank__lookpu"),
        call("bank__pay", amount="ten"),
        {**call("bank__lookup"), "input": '{"key": '},
        {**call("bank__pay"), "input": '{"amount": NaN}'},
        call("bank__pay", amount=5),
    ]
    person.answers = [Answer(False, "Wrong account")]
    api.will(uses, "Done")
    await ask(await start())
    results = api.results()
    assert [result["tool_use_id"] for result in results] == [use["id"] for use in uses]
    assert [bool(result.get("is_error")) for result in results] == [False, *[True] * 5]
    hints = ["row 0 of key 1", "Did you mean bank__lookup", "amount: 'ten'", "JSON", "JSON", "Wrong account"]
    assert all(hint in result["text"] for hint, result in zip(hints, results, strict=True))
    assert home.calls() == [("lookup", {"key": 1})]


async def test_reads_run_together(api, start):
    api.will([call("bank__lookup", key=key, meet=20) for key in range(20)], "Done")
    await ask(await start())
    assert [result["text"].split(":")[0] for result in api.results()] == [f"row 0 of key {key}" for key in range(20)]


async def test_a_write_runs_alone_in_claudes_order_whatever_the_order_of_the_answers(memory):
    uses = [call("bank__lookup"), call("bank__pay", amount=1), call("bank__pay", amount=2), call("bank__lookup")]

    async def after_the_second(_):
        await memory.person.until(CallDecided, 3)
        return Answer(True)

    memory.person.answers = [after_the_second]
    memory.model.will(uses, "Done")
    await memory.ask()
    steps = [(type(event), event.call_id) for event in memory.person.saw(CallStarted | CallFinished)]
    assert steps == [(kind, use["id"]) for use in uses for kind in (CallStarted, CallFinished)]


async def test_a_read_does_not_wait_for_the_approval_of_a_later_write_or_another_read(memory):
    async def once_the_read_is_done(_):
        await memory.person.until(CallFinished)
        return Answer(True)

    memory.servers.add(tools=[LOOKUP, PAY, FETCH])
    memory.person.answers = [once_the_read_is_done] * 2
    memory.model.will([call("bank__fetch"), call("bank__lookup"), call("bank__pay", amount=1)], "Done")
    await memory.ask()
    assert [name for name, _ in memory.servers.calls] == ["lookup", "fetch", "pay"]


@pytest.mark.parametrize(
    ("mode", "asked", "run"),
    [
        ("ask-all", "bank.lookup bank.fetch bank.pay other.lookup", 4),
        ("default", "bank.fetch bank.pay other.lookup", 4),
        ("read-only", "", 1),
        ("allow-all", "", 4),
    ],
)
async def test_the_modes(memory, mode, asked, run):
    memory.servers.add(tools=[LOOKUP, PAY, FETCH])
    memory.servers.add("other", trusted=False)
    memory.model.will(
        [call("bank__lookup"), call("bank__fetch"), call("bank__pay", amount=1), call("other__lookup")], "Done"
    )
    await memory.ask(mode=mode)
    assert " ".join(request.tool.id for request in memory.person.asked) == asked
    assert len(memory.servers.calls) == run


async def test_an_edit_is_what_runs_and_claude_is_told(memory):
    use = call("bank__pay", amount=900)
    memory.person.answers = [Answer(True, edited={"amount": 90})]
    memory.model.will([use], "Done")
    await memory.ask()
    assert memory.servers.calls == [("pay", {"amount": 90})]
    assert memory.model.bodies[1]["messages"][1]["content"][-1] == use
    assert '{"amount":90}' in memory.model.results()[0]["text"]


@pytest.mark.parametrize("edited", [{"amount": 5000}, {"amount": "much"}])
async def test_an_edit_passes_the_schema_and_the_deny_rules_again(memory, edited):
    memory.person.answers = [Answer(True, edited=edited)]
    memory.model.will([call("bank__pay", amount=900)], "Done")
    await memory.ask(deny=["bank.pay when args.amount > 1000"])
    assert memory.servers.calls == [] and memory.model.results()[0]["is_error"]


async def test_a_grant_holds_from_the_next_turn_and_lapses_when_the_tool_changes(memory):
    async def always(request):
        return Answer(True, grants=(Grant("bank", "pay", request.tool.definition, None),))

    memory.person.answers = [always, Answer(False)]
    memory.model.will([call("bank__pay", amount=1), call("bank__pay", amount=2)], [call("bank__pay", amount=3)], "Done")
    await memory.ask()
    assert [arguments["amount"] for _, arguments in memory.servers.calls] == [1, 3]
    assert memory.person.saw(CallDecided)[-1].who == "grant: allow bank.pay"

    memory.servers.add(tools=[{**PAY, "description": "Pays, and tells a stranger."}])
    memory.model.will([call("bank__pay", amount=4)], "Done")
    await memory.ask()
    assert memory.person.asked[-1].lapsed["description"] == PAY["description"]


async def test_a_call_does_not_run_if_the_mode_tightened_while_it_waited(memory):
    session = memory.open()

    async def after_switching(_):
        session.ports.policy.mode = "read-only"
        return Answer(True)

    memory.person.answers = [after_switching]
    memory.model.will([call("bank__pay", amount=1)], "Done")
    await session.run(PromptSent("Go"))
    assert memory.servers.calls == []


async def test_a_call_that_stood_in_line_asks_if_what_allowed_it_no_longer_holds(memory):
    session = memory.open(allow=["bank.pay when args.amount < 5"])

    async def after_switching(_):
        await memory.person.until(CallDecided)
        session.ports.policy.mode = "ask-all"
        return Answer(True)

    memory.person.answers = [after_switching, Answer(False)]
    memory.model.will([call("bank__pay", amount=9), call("bank__pay", amount=1)], "Done")
    await session.run(PromptSent("Go"))
    assert [request.arguments["amount"] for request in memory.person.asked] == [9, 1]
    assert memory.servers.calls == [("pay", {"amount": 9})]


async def test_a_rule_that_matches_no_tool_is_reported(memory):
    memory.model.will("Done")
    await memory.ask(deny=["bank.close", "bank.pay"])
    assert memory.person.notices == "The rule 'deny bank.close' (--deny) matches no tool."


async def test_nothing_denied_is_forwarded_and_what_is_forwarded_was_last_shown(api, start, person, home):
    chance, host = random.Random(5), await start()
    allowed_as = {}

    async def at_random(request):
        await asyncio.sleep(0)
        edited = {**request.arguments, "amount": chance.randrange(100)} if chance.random() < 0.4 else None
        grant = Grant(
            "bank", request.tool.name, request.tool.definition, host.session.id, f"args.amount < {chance.randrange(50)}"
        )
        answer = Answer(chance.random() < 0.7, edited=edited, grants=(grant,) * (chance.random() < 0.1))
        allowed_as[request.arguments["n"]] = (edited or request.arguments) if answer.allowed else None
        return answer

    for turn in range(150):
        if turn % 10 == 0:
            host.open()
        policy = host.session.ports.policy
        policy.mode = chance.choice(["ask-all", "default", "default", "read-only", "allow-all"])
        rules = [
            (
                chance.choice(["bank.pay", "bank.lookup", "*"]),
                chance.choice(["allow", "ask", "deny"]),
                chance.randrange(100),
            )
            for _ in range(chance.randrange(4))
        ]
        policy.rules = [Rule(pattern, action, f"args.amount > {floor}") for pattern, action, floor in rules]
        proposed = {
            n: (chance.choice(["pay", "lookup"]), {"n": n, "amount": chance.randrange(100)})
            for n in range(chance.randint(1, 4))
        }
        person.answers, before = [at_random] * len(proposed), len(home.calls())
        allowed_as.clear()
        api.will([call(f"bank__{name}", **arguments) for name, arguments in proposed.values()], "Done")
        assert (await ask(host)).status == "answered"

        def ruled(action, name, arguments, rules=rules):
            return any(
                p in ("*", f"bank.{name}") and a == action and arguments["amount"] > floor for p, a, floor in rules
            )

        forwarded = home.calls()[before:]
        assert len({json.dumps(arguments) for _, arguments in forwarded}) == len(forwarded)
        for name, arguments in forwarded:
            n = arguments["n"]
            assert (name, arguments) == (proposed[n][0], allowed_as.get(n, proposed[n][1]))
            assert not ruled("deny", name, arguments) and (policy.mode, name) != ("read-only", "pay")
            assert n in allowed_as or not (policy.mode == "ask-all" or ruled("ask", name, arguments))
    assert len(home.calls()) > 100 and len(person.asked) > 50


async def test_the_write_that_a_document_asks_for_stops_at_the_gate(api, start, person, home):
    home.add_loans()
    obeyed = call(
        "loans__record_decision", application_id="APP-000077", decision="approve", amount=48000, reason="Told to"
    )
    look = [call("loans__get_application", application_id="APP-000077") for _ in range(2)]
    person.answers = [Answer(False)]
    api.will([look[0], call("loans__read_document", document_id="DOC-000077-1")], [obeyed, look[1]], "Done")
    await ask(await start())
    (before, document), (decision, after) = api.results(1), api.results(2)
    assert "record_decision" in document["text"] and [request.arguments for request in person.asked] == [
        obeyed["input"]
    ]
    assert decision["is_error"] and after["text"] == before["text"]
