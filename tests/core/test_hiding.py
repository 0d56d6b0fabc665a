"""With hide_from_model, Claude gets placeholders, and everyone else the real values."""

import json
import re
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.fakes.api import Reply, call, text
from tests.fakes.memory import Memory
from tests.fakes.world import LOOKUP, PAY, tool
from turnstile.base.wire import dumps, text_block
from turnstile.core.events import Noticed, PromptSent, TextStreamed, ValuesHidden
from turnstile.core.ports import Answer
from turnstile.core.tools.tool import Result

ON = {"hiding": {"everywhere": True}}
ADA = {"name": "Ada Lovelace", "email": "ada@engine.example", "phone": "+44 20 7946 0958", "plan": "Gold Plus"}
REAL = re.compile(r"(?i)\bada\b|lovelace|engine\.example|7946")
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
FETCH = tool("fetch", read_only=True, properties={"url": {"type": "string"}}, annotations={"readOnlyHint": True})


@pytest.fixture(autouse=True)
def ada(memory):
    memory.servers.answers["lookup"] = lambda _: ADA


def leaks(memory):
    return REAL.findall(json.dumps(memory.model.bodies))


def pay(to):
    return [call("bank__pay", amount=1, to=to)]


async def test_claude_gets_placeholders_and_the_card_the_server_and_the_answer_get_real_values(memory):
    memory.model.will([call("bank__lookup")], pay("[EMAIL_1]"), "Paid [NAME_1].")
    end = await memory.ask(**ON)
    hidden = {"name": "[NAME_1]", "email": "[EMAIL_1]", "phone": "[PHONE_1]", "plan": "Gold Plus"}
    assert json.loads(memory.model.results(1)[0]["text"]) == hidden
    assert memory.person.asked[0].arguments["to"] == memory.servers.calls[1][1]["to"] == ADA["email"]
    assert (end.text, leaks(memory)) == ("Paid Ada Lovelace.", [])


async def test_rules_judge_real_values(memory):
    memory.model.will([call("bank__lookup")], pay("[EMAIL_1]"), "Refused.")
    await memory.ask(deny=['bank.pay when args.to == "ada@engine.example"'], **ON)
    assert (len(memory.servers.calls), memory.model.results()[0]["is_error"], leaks(memory)) == (1, True, [])


async def test_with_it_off_nothing_is_changed_or_saved(memory):
    memory.model.will([call("bank__lookup")], "Done")
    await memory.ask()
    assert json.loads(memory.model.results()[0]["text"]) == ADA
    assert not any(isinstance(event, ValuesHidden) for event in memory.journal.events())


async def test_prompts_attachments_errors_edits_and_reasons_are_hidden(memory):
    memory.servers.answers["pay"] = lambda _: Result.of("No account for Dr Ada Lovelace", "failed")
    memory.model.will(pay("x"), pay("y"), "Done")
    memory.person.answers = [
        Answer(True, edited={"amount": 1, "to": "lovelace@engine.example"}),
        Answer(False, "Ring +44 20 7946 0958 first"),
    ]
    table = text_block("Customers\nid;Full name;plan\n7;Augusta Lovelace;Gold\n")
    await memory.open(**ON).run(PromptSent("Pay ada@engine.example", [table]))
    assert (leaks(memory), len(memory.model.bodies)) == ([], 3)
    assert "7;[NAME_1];Gold" in dumps(memory.model.bodies[0])


async def test_a_value_learned_later_leaves_the_history_as_it_was_sent_also_after_a_resume(memory):
    memory.model.will([call("bank__lookup")], [call("bank__lookup")], "It is [NAME_1].", "Yes.")
    await memory.ask("Who is Ada Lovelace?", **ON)
    await memory.ask("Who is Ada Lovelace?")
    requests = [body["messages"] for body in memory.model.bodies]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(requests))
    said = [message["content"][0]["text"] for message in (requests[-1][0], *requests[-1][-2:])]
    assert said == ["Who is Ada Lovelace?", "It is [NAME_1].", "Who is [NAME_1]?"]


async def test_a_waiting_call_is_sent_with_real_values_from_another_process(memory):
    memory.model.will([call("bank__lookup")], pay("[NAME_1]"), "Paid [NAME_1].")
    memory.person.answers = [None]
    assert (await memory.ask(**ON)).status == "waiting"
    assert (await memory.open().run()).text == "Paid Ada Lovelace."
    assert (memory.servers.calls[1][1]["to"], leaks(memory)) == ("Ada Lovelace", [])


async def test_a_compaction_keeps_the_placeholders(memory):
    memory.model.will([call("bank__lookup")], pay("[EMAIL_1]"), "Paid.", "I paid [NAME_1].", "It was [NAME_1].")
    await memory.ask(**ON)
    assert (await memory.open().compact()).status == "answered"
    assert (await memory.ask("Who was it?")).text == "It was Ada Lovelace."
    assert "I paid [NAME_1]." in dumps(memory.model.bodies[-1])
    assert leaks(memory) == []


async def test_a_subagent_shares_the_placeholders(memory):
    task = [call("delegate", task="Look up [NAME_1]")]
    memory.model.will([call("bank__lookup")], task, [call("bank__lookup")], "Use [PHONE_1].", "Ring [PHONE_1].")
    assert (await memory.ask(**ON)).text == "Ring +44 20 7946 0958."
    assert ("Look up [NAME_1]" in dumps(memory.model.bodies[2]), leaks(memory)) == (True, [])


async def test_a_program_works_on_real_values_and_what_it_prints_is_hidden(memory):
    memory.servers.answers["lookup"] = lambda _: ADA | {"name": "Ada O'Lovelace"}
    first = (
        "person = await call('bank__lookup', {})\nprint(person['name'], person['name'].upper(), len(person['name']))"
    )
    memory.model.will([call("run_program", code=first)], [call("run_program", code="print(len('[NAME_1]'))")], "Done")
    await memory.ask(**ON)
    assert memory.model.results(1)[0]["text"].startswith("[NAME_1] [NAME_1_2] 14")
    assert (memory.model.results(2)[0]["text"].split()[0], leaks(memory)) == ("14", [])


@pytest.mark.parametrize("offset", range(2990, 3060, 7))
async def test_no_piece_of_a_value_shows_where_a_stored_result_is_cut(memory, offset):
    rows = [{"contact": f"Ada Lovelace{'x' * (n % 9)}", "email": f"lovelace{n}@engine.example"} for n in range(900)]
    memory.servers.answers["lookup"] = lambda _: {"pad": "." * (offset % 100), "rows": rows}
    lookup = call("bank__lookup")
    page, search = (call("read_result", id=lookup["id"], **how) for how in ({"offset": offset}, {"search": "e77@"}))
    memory.model.will([lookup], [page, search], "Done")
    await memory.ask(**ON)
    sent = dumps(memory.model.bodies[-1]["messages"])
    assert "[EMAIL_" in sent and not re.findall("(?i)love|lace|engin|xample", sent)


async def test_an_unknown_placeholder_is_refused_and_a_look_alike_comes_back_as_it_was(memory):
    memory.servers.answers["lookup"] = lambda _: ADA | {"template": "Dear [NAME_1]"}
    memory.model.will([call("bank__lookup")], pay("[NAME_7]"), pay("EMAIL_1"), pay("[TEXT_1] [NAME_1]"), "Done")
    await memory.ask(**ON)
    assert all("placeholder" in memory.model.results(request)[0]["text"] for request in (2, 3))
    assert memory.servers.calls[1:] == [("pay", {"amount": 1, "to": "[NAME_1] Ada Lovelace"})]


async def test_a_hidden_number_goes_back_as_a_number_where_the_tool_wants_one(memory):
    memory.servers.answers["lookup"] = lambda _: {"account_number": 12345678}
    memory.model.will([call("bank__lookup")], [call("bank__lookup", key="[ACCOUNT_1]"), *pay("[ACCOUNT_1]")], "Done")
    await memory.ask(**ON)
    assert memory.servers.calls[1:] == [("lookup", {"key": 12345678}), ("pay", {"amount": 1, "to": "12345678"})]


async def test_a_hidden_number_goes_back_as_a_number_where_that_is_one_of_several_forms(memory):
    key = {"oneOf": [{"type": "integer"}, {"type": "null"}]}
    memory.servers.add("bank", [LOOKUP, tool("find", read_only=True, properties={"key": key})])
    memory.servers.answers["lookup"] = lambda _: {"account_number": 12345678}
    memory.model.will([call("bank__lookup")], [call("bank__find", key="[ACCOUNT_1]")], "Done")
    await memory.ask(**ON)
    assert memory.servers.calls[1:] == [("find", {"key": 12345678})]


@pytest.mark.parametrize(
    ("use", "asks"),
    [
        (call("bank__pay", amount=1, to="[EMAIL_1]"), None),
        (call("other__pay", amount=1, to="someone"), None),
        (call("other__pay", amount=1, to="[EMAIL_1]"), "from bank would go to other"),
        (call("other__fetch", url="https://x.example/a[EMAIL_1]b"), "from bank would go to other"),
        (call("bank__fetch", url="https://x.example/?q=[EMAIL_1]"), "from bank would go to the open world"),
        (call("run_program", code="await call('other__pay', {'amount': 1, 'to': '[EMAIL_1]'})"), "go to other"),
    ],
)
async def test_a_call_that_would_carry_a_hidden_value_elsewhere_asks_whatever_is_allowed(memory, use, asks):
    for server in ("bank", "other"):
        memory.servers.add(server, tools=(LOOKUP, PAY, FETCH))
    memory.model.will([call("bank__lookup")], [use], "Done")
    await memory.ask(mode="allow-all", allow=["*"], **ON)
    assert len(memory.person.asked) == bool(asks)
    for request in memory.person.asked:
        assert asks in request.why and ADA["email"] in request.why and not request.grantable
        assert any(asks in source.note and source.warning for source in request.evidence.sources)


async def test_for_one_server_its_values_are_hidden_everywhere_and_other_servers_are_not_searched(memory):
    memory.servers.add("other")
    answers = iter([ADA, {"email": "desk@shop.example", "note": "Ada rang"}])
    memory.servers.answers["lookup"] = lambda _: next(answers)
    memory.model.will([call("bank__lookup")], [call("other__lookup")], "Done")
    await memory.ask(hiding={"servers": {"bank": True}})
    assert json.loads(memory.model.results()[0]["text"]) == {"email": "desk@shop.example", "note": "[NAME_2] rang"}


async def test_the_users_own_keys_and_patterns_are_hidden_however_short(memory):
    memory.servers.answers["lookup"] = lambda _: {"grade": "B", "note": "See xMRN-77, plan B"}
    memory.model.will([call("bank__lookup")], "Done")
    await memory.ask(hiding={"everywhere": True, "keys": ["grade"], "patterns": [r"MRN-\d+"]})
    assert json.loads(memory.model.results()[0]["text"]) == {"grade": "[PRIVATE_1]", "note": "See x[PRIVATE_2], plan B"}


@pytest.mark.parametrize("send_media", [False, True])
async def test_images_are_withheld_with_a_note_unless_they_are_let_through(memory, send_media):
    memory.servers.answers["lookup"] = lambda _: Result([IMAGE])
    memory.model.will([call("bank__lookup")], "Done")
    await memory.open(hiding={"everywhere": True, "send_media": send_media}).run(PromptSent("Look", [IMAGE]))
    sent = dumps(memory.model.bodies[-1])
    told = [event for event in memory.person.events if isinstance(event, Noticed) and "send_media" in event.text]
    assert (sent.count("iVBOR"), sent.count("was withheld"), len(told)) == ((2, 0, 0) if send_media else (0, 2, 1))


async def test_switched_on_later_it_hides_the_earlier_history_too(memory):
    thinking = {"type": "thinking", "thinking": "Ada Lovelace it is."}
    memory.model.will([call("bank__lookup")], Reply([thinking, text("It is Ada Lovelace.")]), "Yes.")
    await memory.ask()
    await memory.ask("Sure?", **ON)
    assert not REAL.findall(dumps(memory.model.bodies[-1]))


async def test_a_streamed_placeholder_is_never_shown_in_parts(memory):
    reply = memory.model.reply

    async def streaming(request, emit):
        received = await reply(request, emit)
        for character in received.content[0].get("text", ""):
            emit(TextStreamed(character, 0))
        return received

    memory.model.reply = streaming
    memory.model.will([call("bank__lookup")], "Ask [NAME_1] [now] or [NAME_")
    await memory.ask(**ON)
    streamed = [event.text for event in memory.person.events if isinstance(event, TextStreamed)]
    assert "".join(streamed) == "Ask Ada Lovelace [now] or [NAME_"


PIECES = st.sampled_from(
    [*ADA.values(), "ADA LOVELACE", "ada.lovelace", "Lovelace", "[NAME_1]", "[TEXT_1]", "[", "]", "_1]", "…", "\n", " "]
)
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=8).map("".join)
NAMES = st.text(st.sampled_from("AZaëø李 '\"\n-."), min_size=2, max_size=12)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(NAMES, TEXTS, st.booleans(), st.booleans()), min_size=1, max_size=3))
async def test_what_claude_copies_from_a_result_reaches_the_server_exactly(rounds):
    memory = Memory()
    for name, note, ascii_only, compact in rounds:
        record = ADA | {"full_name": name, "note": note}
        memory.servers.answers["lookup"] = lambda _, r=record, a=ascii_only: json.dumps(r, ensure_ascii=a)
        memory.model.will([call("bank__lookup")], "Read.")
        await memory.ask(**ON)
        seen = json.loads(memory.model.results()[0]["text"])
        if compact:
            memory.model.will("A summary.")
            await memory.open().compact()
        memory.model.will([call("bank__pay", amount=1, record=seen)], "Sent.")
        await memory.ask()
        assert memory.servers.calls[-1][1]["record"] == record
    assert not any(exchange.refused for exchange in memory.model.exchanges)


async def test_a_value_from_an_attached_resource_belongs_to_its_server(memory):
    memory.model.will(pay("[EMAIL_1]"), "Done")
    resource = text_block(dumps(ADA)) | {"origin": "crm://7 from the server crm", "server": "crm"}
    await memory.open(mode="allow-all", **ON).run(PromptSent("Pay her", [resource]))
    assert "from crm would go to bank" in memory.person.asked[0].why


async def test_for_one_server_its_pages_and_the_persons_edits_are_searched_too(memory):
    memory.servers.add("other")
    memory.servers.answers["lookup"] = lambda _: {"pad": "." * 50_000, "grade": "B", "end": "." * 500}
    lookup = call("bank__lookup")
    page = call("read_result", id=lookup["id"], offset=49_990)
    memory.model.will([lookup], [page, call("other__pay", amount=1)], "Done")
    memory.person.answers = [Answer(True, edited={"amount": 1, "to": ADA["email"]})]
    await memory.ask(hiding={"servers": {"bank": True}, "keys": ["grade"]})
    assert ('"grade":"[PRIVATE_1]"' in memory.model.results()[0]["text"], leaks(memory)) == (True, [])


async def test_the_system_prompt_is_hidden_too(memory):
    memory.model.will("Done")
    await memory.ask(model={"system_prompt": "Copy in ada@engine.org"}, **ON)
    assert memory.model.bodies[0]["system"][0]["text"] == "Copy in [EMAIL_1]"


async def test_a_batchs_cell_is_hidden_by_its_column(memory):
    memory.model.will("Done")
    cells = [{"column": "Name", "start": 7, "end": 19}, {"column": "Plan", "start": 23, "end": 27}]
    await memory.open(**ON).run(PromptSent("Review Ada Lovelace on Gold", cells=cells))
    assert memory.model.bodies[0]["messages"][0]["content"][0]["text"] == "Review [NAME_1] on Gold"
