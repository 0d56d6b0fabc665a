import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import turnstile
from tests.fakes.api import Reply, call, text
from tests.fakes.world import Person, tool
from turnstile import Answer, Flags, Host, Response, Rule, TurnstileError, events

FAKES = Path(__file__).parents[1] / "fakes"
PAGE = Path(__file__).parents[2] / "docs" / "library.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


def one_call(api, choose):
    """Makes the call that `choose` gives for the prompt, and then answers with its result."""

    def script(body):
        last = body["messages"][-1]["content"][0]
        if last["type"] == "tool_result":
            return Reply([text(last["content"][0]["text"])])
        return Reply([choose(last["text"])], "tool_use")

    api.script = script


@pytest.mark.parametrize(
    ("example", "printed"),
    list(zip(EXAMPLES, ["answered Noted", "[loans.add_note {}]", "turnstile approve ", "read-only mode"], strict=True)),
    ids=range(len(EXAMPLES)),
)
def test_the_manuals_examples_run(example, printed, api, home, capsys):
    noted = {"add_note": {"content": [text("Noted")]}}
    home.add_server("loans", [tool("add_note"), tool("record_decision")], noted)
    one_call(api, lambda _: call("loans__add_note"))
    exec(example, {})
    assert printed in capsys.readouterr().out


def test_the_library_leaves_the_process_alone(api, bank):
    api.will([call("bank__lookup")], "Fine")
    script = """
import asyncio, gc, logging, os, signal, sys, threading, turnstile
assert not any(name.startswith("turnstile.") for name in sys.modules)
def state():
    signals = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    collector = gc.isenabled(), gc.get_freeze_count(), gc.get_threshold(), sys.getswitchinterval()
    return signals, collector, logging.root.handlers[:], threading.excepthook, dict(os.environ), os.getcwd()
async def main():
    before = state()
    async with turnstile.Host() as host:
        assert (await host.open().run("Go")).text == "Fine"
        assert state() == before
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_every_exported_name_loads():
    assert all(getattr(turnstile, name) for name in turnstile.__all__) and not hasattr(turnstile, "Nothing")


async def test_jobs_run_at_once_each_with_its_own_policy_and_listener(api, bank):
    one_call(api, lambda prompt: call("bank__pay", amount=int(prompt), meet=2))
    people = [Person() for _ in range(4)]
    options = [{"mode": "allow-all"}, {"rules": [Rule("bank.pay", "allow")]}, {"mode": "read-only"}, {}]
    async with Host() as host:
        jobs = [host.open(listen=person.listen, **own) for person, own in zip(people, options, strict=True)]
        ends = await asyncio.gather(*(job.run(str(number)) for number, job in enumerate(jobs)))
    assert [end.status for end in ends] == ["answered", "answered", "answered", "waiting"]
    assert sorted(arguments["amount"] for _, arguments in bank.calls()) == [0, 1]
    assert [[event.text for event in person.saw(events.PromptSent)] for person in people] == [[n] for n in "0123"]


async def test_one_jobs_wait_for_a_person_does_not_stop_anothers_clock(api, bank):
    one_call(api, lambda prompt: call("bank__pay", amount=1) if prompt == "Pay" else call("bank__lookup", hang=True))
    asked, timed_out = asyncio.Event(), asyncio.Event()

    async def approve(_):
        asked.set()
        await timed_out.wait()
        return Answer(True)

    async with Host() as host:
        paying = asyncio.create_task(host.open(approve=approve).run("Pay"))
        await asked.wait()
        host.reconfigure(Flags(timeout=0.2).settings())
        assert (await host.open().run("Look")).limit == "seconds"
        timed_out.set()
        assert (await paying).status == "answered"


def answering(name, ready=None):
    async def elicit(_):
        if ready:
            await ready.wait()
        return Response("accept", {"name": name})

    return elicit


async def test_a_modern_servers_questions_reach_the_jobs_that_raised_them(api, home):
    home.configure(servers={"s": {"command": sys.executable, "args": [str(FAKES / "modern_server.py")]}})
    one_call(api, lambda _: call("s__greet"))
    all_asked = asyncio.Barrier(3)
    async with Host() as host:
        jobs = [host.open(mode="allow-all", elicit=answering(name, all_asked)) for name in "ABC"]
        ends = await asyncio.gather(*(job.run("Go") for job in jobs))
    assert [re.search(r"Hello \w", end.text)[0] for end in ends] == ["Hello A", "Hello B", "Hello C"]


async def test_an_old_servers_question_waits_until_only_one_job_can_be_meant(monkeypatch):
    from turnstile.app import questions
    from turnstile.base.clock import WorkClock

    router = questions.QuestionRouter(otherwise=answering("nobody"))
    question = turnstile.Question("s", "Who?")

    async def calling(name, until):
        with router.calling("s", answering(name), WorkClock()):
            await until.wait()

    ends = {name: asyncio.Event() for name in "AB"}
    calls = [asyncio.create_task(calling(name, end)) for name, end in ends.items()]
    await asyncio.sleep(0)
    with monkeypatch.context() as patch:
        patch.setattr(questions, "PATIENCE_SECONDS", 0)
        assert await router(question) == Response("cancel")
    asking = asyncio.create_task(router(question))
    await asyncio.sleep(0)
    ends["A"].set()
    assert (await asking).content == {"name": "B"}
    ends["B"].set()
    await asyncio.gather(*calls)
    assert (await router(question)).content == {"name": "nobody"}


def test_a_job_left_waiting_goes_on_from_the_command_with_its_files_and_rules(api, cli, home, monkeypatch, tmp_path):
    home.add_server()
    (home.path / "config.toml").rename("bank.toml")
    api.will([call("bank__pay", amount=1)], [call("bank__lookup")], "Paid")

    async def leave():
        async with Host(Flags(config=["bank.toml"]).settings()) as host:
            job = host.open(rules=[Rule("bank.lookup", "deny")])
            await job.run("Pay")
            with pytest.raises(TurnstileError, match="open in another"):
                host.open(job.id)
            return job.approve_id

    bound = asyncio.run(leave())
    monkeypatch.chdir(tmp_path)
    result = json.loads(cli("approve", bound, "--output-format", "json").out)
    assert (result["result"], len(result["permission_denials"]), len(home.calls())) == ("Paid", 1, 1)


async def test_the_inbox_carries_jobs_on_under_their_own_flags(api, bank, start, person):
    one_call(api, lambda prompt: call("bank__pay", amount=int(prompt)))
    async with Host(Flags(deny=["bank.pay when args.amount > 10"]).settings()) as host:
        for amount in "123":
            await host.open().run(amount)
    inbox = (await start()).inbox
    answers = {1: Answer(True), 2: Answer(True, edited={"amount": 20}), 3: None}

    async def approve(request):
        return answers[request.arguments["amount"]]

    waiting = inbox.waiting()
    ends = await asyncio.gather(*(inbox.carry_on(call.conversation, approve=approve) for call in waiting))
    assert [end.status for end in ends] == ["answered", "answered", "waiting"]
    assert bank.calls() == [("pay", {"amount": 1})] and [call.approve_id for call in inbox.waiting()] == [
        waiting[2].approve_id
    ]
    with pytest.raises(TurnstileError, match="answered already"):
        await inbox.carry_on(waiting[0].conversation, approve=approve)


async def test_a_restriction_that_would_not_hold_as_written_is_refused():
    with pytest.raises(TurnstileError, match="list of strings"):
        Flags(deny="bank.pay")
    async with Host() as host:
        with pytest.raises(TurnstileError, match="no mode 'readonly'"):
            host.open(mode="readonly")
