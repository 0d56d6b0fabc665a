"""Programs, in the real interpreter, with the other ports in memory."""

import asyncio
import json
import random
from pathlib import Path

import pytest

from tests.fakes.api import call
from turnstile.base.wire import text_tokens
from turnstile.core.events import CallFinished, CallStarted, CallWaiting, PromptSent
from turnstile.core.ports import Answer
from turnstile.core.tools.run_program import RUN_PROGRAM
from turnstile.core.tools.tool import Result

PAY_EACH = """
import asyncio
async def settle(key):
    row = await call("bank__lookup", {"key": key})
    try:
        return await call("bank__pay", {"amount": row["owed"]})
    except Exception as error:
        return str(error)[:26]
print(await asyncio.gather(*[settle(key) for key in range(3)]))
"""


@pytest.fixture(autouse=True)
def accounts(memory):
    memory.servers.answers["lookup"] = lambda arguments: {"owed": 10 * arguments.get("key", 0)}
    memory.servers.answers["pay"] = lambda arguments: f"paid {arguments['amount']}"


async def run(memory, code, **options):
    """What Claude is told of the program."""
    memory.model.will([call("run_program", code=code)], "Done")
    assert (await memory.ask(**options)).text == "Done"
    return told(memory)


def told(memory):
    return memory.model.results()[0]["text"]


def payments(memory):
    return [arguments["amount"] for name, arguments in memory.servers.calls if name == "pay"]


def test_the_definition_is_short():
    assert text_tokens(RUN_PROGRAM.tool.description + json.dumps(RUN_PROGRAM.tool.schema)) < 280


async def test_only_what_is_printed_reaches_claude(memory):
    code = """import asyncio
rows = await asyncio.gather(*[call("bank__lookup", {"key": key}) for key in range(200)])
print(sum(row["owed"] for row in rows))"""
    assert await run(memory, code) == "199000"
    assert len(memory.servers.calls) == 200 and '"owed":' not in str(memory.model.bodies)


@pytest.mark.parametrize(
    ("result", "printed"),
    [
        (Result([{"type": "text", "text": "Two rows"}], structured={"rows": 2}), "{'rows': 2}"),
        (Result.of("[1, 2]"), "[1, 2]"),
        (Result.of('["\\ud83d"]'), "['\ufffd']"),
        (Result.of("plain"), "'plain'"),
        (Result.of("\ufeff[1]"), "[1]"),
        (Result([{"type": "text", "text": "[No content.]"}], plain=""), "''"),
        (Result.of("x" * 300_000), "'" + "x" * 19),
    ],
)
async def test_a_result_is_structured_else_json_else_text_from_call_and_from_stored(memory, result, printed):
    memory.servers.answers["lookup"] = lambda _: result
    memory.model.will([earlier := call("bank__lookup")])
    code = f"a, b = await call('bank__lookup'), await stored({earlier['id']!r})\nprint(repr(a)[:20], a == b, len(a))"
    assert (await run(memory, code)).startswith(f"{printed} True")
    assert printed[1] != "x" or told(memory).endswith("300000")


async def test_reads_run_together_within_a_bound(memory):
    running, peak = set(), []

    async def slowly(arguments):
        running.add(arguments["key"])
        await asyncio.sleep(0)
        peak.append(len(running))
        running.remove(arguments["key"])
        return "ok"

    memory.servers.answers["lookup"] = slowly
    await run(memory, "import asyncio\nawait asyncio.gather(*[call('bank__lookup', {'key': k}) for k in range(99)])")
    assert max(peak) == 32


async def test_gathered_writes_are_asked_together_and_claude_hears_of_denials_and_edits(memory):
    async def when_all_wait(_):
        await memory.person.until(CallWaiting, 3)
        return Answer(True)

    memory.person.answers = [when_all_wait, Answer(False, "Not this one"), Answer(True, edited={"amount": 2})]
    text = await run(memory, PAY_EACH)
    assert payments(memory) == [0, 2] and memory.person.asked[0].proposer == "program"
    assert text.endswith("['paid 0', 'bank__pay: The user denied', 'paid 2']")
    assert "Not this one" in text and 'edited it to {"amount":2}' in text


@pytest.mark.parametrize("options", [{"mode": "read-only"}, {"mode": "allow-all", "deny": ["bank.pay"]}])
async def test_a_program_has_no_authority_of_its_own(memory, options):
    assert "3 denied" in await run(memory, PAY_EACH, **options)
    assert payments(memory) == []


@pytest.mark.parametrize("name", ["delegate", "run_program", "turnstile.save_file"])
async def test_a_program_cannot_call_the_hosts_tools(memory, name):
    code = f"name = {name!r}\nawait call(name, {{'task': 'x', 'code': '1', 'path': 'a', 'text': 'b'}})"
    assert "The program failed" in await run(memory, code, mode="allow-all")
    assert len(memory.person.saw(CallStarted)) == 1


async def test_a_paused_program_goes_on_without_sending_anything_again(memory):
    code = "import random, datetime\n" + PAY_EACH.replace('row["owed"]', 'row["owed"], "to": TO')
    code = code.replace("import asyncio", "import asyncio\nTO = f'{random.random()} {datetime.datetime.now()}'")
    memory.model.will([call("run_program", code=code)], "Done")
    memory.person.answers = [Answer(True), None, None, Answer(True), None]
    assert (await memory.ask()).status == "waiting"
    assert (await memory.open().run()).status == "waiting"
    assert (await memory.open().run()).text == "Done"
    assert len(memory.servers.calls) == 6 and told(memory) == "['paid 0', 'paid 10', 'paid 20']"


async def crash(memory, work, starts):
    task = asyncio.create_task(work)
    waiter = asyncio.create_task(memory.person.until(CallStarted, starts))
    await asyncio.wait([task, waiter], return_when=asyncio.FIRST_COMPLETED)
    waiter.cancel()
    task.cancel()
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()


@pytest.mark.parametrize("seed", range(5))
async def test_a_program_that_is_killed_again_and_again_makes_no_write_twice(memory, seed):
    chance = random.Random(seed)
    memory.model.will([call("run_program", code=PAY_EACH.replace("range(3)", "range(8)"))], "Done")
    prompt, end = PromptSent("Go"), None
    while not end:
        starts = len(memory.person.saw(CallStarted)) + chance.randint(2, 11)
        end = await crash(memory, memory.open(allow=["bank.pay"]).run(prompt), starts)
        prompt = None
    assert end.text == "Done" and len(set(payments(memory))) == len(payments(memory))
    assert told(memory).count("'paid") + told(memory).count("'bank__pay: Outcome unknown") == 8


async def test_a_program_cannot_retry_a_write_whose_outcome_is_unknown(memory):
    memory.servers.answers["pay"] = lambda _: Result.of("Outcome unknown: the line dropped.", "unknown")
    code = "for _ in range(3):\n  try:\n    await call('bank__pay', {'amount': 1})\n  except Exception:\n    pass"
    assert "Outcome unknown" in await run(memory, code, allow=["bank.pay"])
    assert payments(memory) == [1]


async def test_interrupting_says_which_writes_went_out(memory):
    code = "await call('bank__pay', {'amount': 1})\nawait call('bank__pay', {'amount': 2, 'hang': True})"
    memory.model.will([call("run_program", code=code)], "Done")
    task = asyncio.create_task((session := memory.open(allow=["bank.pay"])).run(PromptSent("Go")))
    await memory.person.until(CallStarted, 3)
    session.interrupt()
    assert (await task).status == "interrupted"
    await memory.ask("What happened?")
    assert '{"amount":1}: done' in told(memory) and '"hang":true}: outcome unknown' in told(memory)


async def test_the_jobs_time_limit_stops_a_program_that_spins(memory):
    memory.model.will([call("run_program", code="while True: pass")])
    assert (await memory.ask(limits={"seconds": 0.3})).limit == "seconds"


async def test_a_fault_names_its_line_its_cause_and_the_writes_before_it(memory):
    text = await run(memory, "await call('bank__pay', {'amount': 1})\nprint('so far')\n{}['owed']", mode="allow-all")
    for part in ["Line 3: {}['owed']", "KeyError", "learn its shape", "so far", 'bank__pay {"amount":1}: done']:
        assert part in text


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("import pandas", "Only these modules"),
        ("from collections import OrderedDict", "plain dicts"),
        ("call('bank__lookup')", "await"),
        ("print(call('bank__lookup')['owed'])", "await"),
        ("print(totl)", "totl"),
        ("await call('bank__lookpu')", "Did you mean bank__lookup"),
        ("import asyncio; await asyncio.gather(return_exceptions=True)", "try and except"),
        ("import asyncio; asyncio.Semaphore(2)", "bounds how many"),
        ("d = {1: 2}; del d[1]", ".pop()"),
        ("print(", "SyntaxError"),
    ],
)
async def test_what_can_be_caught_is_caught_before_the_first_call(memory, line, advice):
    text = await run(memory, f"await call('bank__lookup')\n{line}")
    assert "Line 2" in text and advice in text and memory.servers.calls == []


@pytest.mark.parametrize(
    ("code", "limits", "cause"),
    [
        ("while True: pass", {"seconds": 0.05}, "programs.seconds"),
        ("rows = []\nwhile True: rows.append('x' * 100000 + str(len(rows)))", {"memory_mb": 20}, "programs.memory_mb"),
        ("while True: print('x' * 10000)", {}, "printed over"),
        ("while True:\n try: await call('bank__lookup')\n except BaseException: pass", {"calls": 5}, "programs.calls"),
        ("open('/etc/hostname').read()", {}, "no files"),
        ("import os\nprint(os.environ['HOME'])", {}, "no files"),
        ("[call('bank__lookup') for _ in range(2)]", {}, "without awaiting 2"),
        ("await call('bank__lookup', {'key': {1}})", {}, "must be JSON"),
    ],
)
async def test_a_program_is_confined(memory, code, limits, cause):
    assert cause in await run(memory, code, programs=limits)
    assert len(memory.servers.calls) == limits.get("calls", 0) and len(told(memory)) < 3000


async def test_everyday_python_runs(memory):
    code = """import csv, heapq, io
from operator import itemgetter
table = io.StringIO()
csv.writer(table).writerows(sorted([["b", 2], ["a,\\nb", 1]], key=itemgetter(1)))
rows = list(csv.reader(io.StringIO(table.getvalue())))
print(rows, next(n for n in map(int, "123") if n > 1), heapq.nlargest(1, [1, 3]))"""
    assert await run(memory, code) == "[['a,\\nb', '1'], ['b', '2']] 2 [3]"


async def test_saving_asks_and_leaves_no_formula_in_a_table(memory):
    text = await run(memory, "print(await save('out/a.csv', 'name,net\\n=1+1,-5\\n'))")
    assert memory.person.asked[0].arguments["path"] == str(Path("out/a.csv").resolve())
    assert Path("out/a.csv").read_text() == "name,net\n'=1+1,-5\n" and "formulas" in text
    assert "save_file" not in str(memory.model.bodies[0]["tools"])


async def test_no_mode_replaces_a_file_unasked(memory):
    await run(memory, "await save('a.txt', 'one')\nawait save('a.txt', 'two')", mode="allow-all")
    assert [request.why for request in memory.person.asked] == ["replaces a file"]
    assert Path("a.txt").read_text() == "two"


async def test_a_file_that_appears_while_the_call_waits_is_not_covered_by_the_answer(memory):
    async def after_another_wrote(_):
        Path("a.txt").write_text("theirs")
        return Answer(True)

    memory.person.answers = [after_another_wrote]
    await run(memory, "await save('a.txt', 'ours')")
    assert Path("a.txt").read_text() == "theirs" and memory.person.saw(CallFinished)[0].outcome == "failed"


async def test_a_variable_may_have_the_name_of_a_built_in(memory):
    code = "print([id for id in [1]], [type for _, type in [(1, 2)]], [dir for dir in [3]], type(1).__name__)"
    assert await run(memory, code) == "[1] [2] [3] int"


@pytest.mark.parametrize(
    "code",
    [
        "rows = (n for n in range(5))\nprint(next(rows), list(itertools.islice(rows, 2)), list(rows), list(rows))",
        "seen = []\nprint(any(seen.append(n) or n for n in [0, 1, 2]), seen)",
        "seen = []\nfor n in (n for n in [1, 1, 2] if n not in seen):\n    seen.append(n)\nprint(seen)",
        "for rows in zip('ab', 'cd'), enumerate('ab', 1), reversed('ab'):\n    print(next(rows), list(rows))",
        "def depth(tree):\n    return 1 + max((depth(part) for part in tree), default=0)\nprint(depth([[], [[]]]))",
        r"print(re.sub(r'(\d+)(x)?', r'\1_old\2\n\g<1>\\', 'a 12 3', count=1), re.sub('a', '$1', 'a'))",
        r"print(re.findall(r'\d+$', '1\n2\n'), re.findall(r'[$]\$$', '$$'), re.findall('(?m).$', 'a\nb'))",
        "from re import compile as pattern\nprint(pattern('A', re.I).sub(lambda match: match[0] * 2, 'bab'))",
        "file = io.StringIO('a,b\\n1,2\\n')\nprint(next(csv.reader(file)), list(csv.reader(file)), [file.read()])",
        "file = io.StringIO('abc')\nfile.write('X')\nfile.seek(0)\nprint(file.readline())",
        "try:\n    print(datetime.datetime.strptime('01/02/24', '%d/%m/%Y'))\nexcept ValueError:\n    print('no')",
        "print(sorted('bAa', key=str.lower), round(2.675, 2), round(2.5), -7 // 2, f'{1234.565:,.2f}')",
    ],
)
async def test_everyday_python_gives_what_python_gives(memory, capsys, code):
    code = f"import csv, datetime, io, itertools, re\n{code}"
    exec(code, {})
    expected = capsys.readouterr().out
    assert await run(memory, code) == expected.rstrip("\n")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print(hasattr({}, 'items'))", "Use isinstance"),
        ("class Rows:\n    def __len__(self): return 0", "always true"),
        ("import re; print(re.findall('a', 'a', re.ASCII))", "Spell the characters out"),
    ],
)
async def test_what_would_be_wrong_in_silence_is_refused_before_the_first_call(memory, code, cause):
    assert cause in await run(memory, f"await call('bank__lookup')\n{code}")
    assert not memory.servers.calls


async def test_a_fault_in_a_mended_statement_names_the_line_as_written(memory):
    code = "# Shares\n\nprint(\n    'any:',\n    any(\n        1 / n\n        for n in [0]\n    ),\n)"
    assert "Line 6: 1 / n\nZeroDivisionError" in await run(memory, code)
