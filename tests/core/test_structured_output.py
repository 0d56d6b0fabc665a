import json

import pytest

from tests.fakes.api import call
from turnstile.core.events import PromptSent

SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"enum": ["approve", "decline"]}, "amount": {"type": "number", "minimum": 0}},
    "required": ["verdict"],
}
GOOD = '{"verdict":"approve","amount":5}'
PROMPT = PromptSent("Review it", schema=SCHEMA)


@pytest.mark.parametrize(
    "answer", [GOOD, f"\n{GOOD}\n", f"```json\n{GOOD}\n```", f"Here it is:\n```\n{GOOD}\n```\nBye"]
)
async def test_an_answer_that_fits_is_given_as_data(memory, answer):
    memory.model.will([call("bank__lookup")], answer)
    end = await memory.open().run(PROMPT)
    assert (end.status, end.text, end.structured_output) == ("answered", GOOD, json.loads(GOOD))
    assert '"minimum":0' in memory.model.bodies[0]["messages"][0]["content"][-1]["text"]


@pytest.mark.parametrize(("schema", "answer"), [({"type": "array"}, "[]"), ({"type": "null"}, "null"), ({}, "false")])
async def test_the_value_need_not_be_an_object(memory, schema, answer):
    memory.model.will(answer)
    end = await memory.open().run(PromptSent("Go", schema=schema))
    assert (end.status, end.structured_output) == ("answered", json.loads(answer))


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        ("I would approve.", "not JSON"),
        ('{"verdict":"approve","amount":-1}', "amount: -1 is less"),
        ('{"verdict":"approve","amount":NaN}', "not JSON"),
        (f"```\n{GOOD}\n```\nor\n```\n{{}}\n```", "not JSON"),
    ],
)
async def test_claude_is_told_what_is_wrong_and_answers_again(memory, wrong, problem):
    memory.model.will(wrong, GOOD)
    assert (await memory.open().run(PROMPT)).structured_output == json.loads(GOOD)
    assert problem in memory.model.bodies[1]["messages"][-1]["content"][0]["text"]


async def test_the_third_wrong_answer_ends_the_run_and_the_next_prompt_is_free(memory):
    memory.model.will("{}", "{}", "{}", "In words")
    end = await memory.open().run(PROMPT)
    assert (end.status, end.structured_output, end.turns) == ("invalid_output", None, 3) and "verdict" in end.text
    assert (await memory.ask()).text == "In words"


async def test_the_schema_outlasts_a_pause_a_compaction_and_a_limit(memory):
    memory.person.answers = [None]
    memory.model.will([call("bank__lookup")], [call("bank__pay", amount=1)], "No JSON", "A summary", GOOD)
    assert (await memory.open().run(PROMPT)).status == "waiting"
    assert (await memory.open(limits={"turns": 1}).run()).status == "limit"
    await memory.open().compact()
    assert (await memory.open().run()).structured_output == json.loads(GOOD)
    assert '"minimum":0' in memory.model.bodies[-1]["messages"][0]["content"][0]["text"]
