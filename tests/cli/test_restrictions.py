import json
from pathlib import Path

import pytest

from tests.cli.test_job import job
from tests.fakes.api import call
from tests.fakes.world import ask

pytestmark = pytest.mark.usefixtures("bank")
DENY_PAY = '[[rules]]\ntool = "bank.pay"\naction = "deny"\n'
RESTRICTED = [["--permission-mode", "read-only"], ["--deny", "bank.pay"], ["--config", "strict.toml"]]


@pytest.fixture(autouse=True)
def strict_file(home):
    Path("strict.toml").write_text(DENY_PAY)


def begin(api, cli, *flags):
    api.will("Fine")
    return job(cli, "-p", "Go", *flags)[1]["session_id"]


def pays(api, cli, home, *flags):
    """Whether a payment gets through, given an allow rule."""
    before = len(home.calls())
    api.will([call("bank__pay", amount=1)], "Fine")
    done = cli("-p", "Pay", "--allow", "bank.pay", *flags)
    assert done.status == 0, done.err
    return len(home.calls()) > before


@pytest.mark.parametrize("flags", RESTRICTED, ids=lambda flags: flags[0])
def test_restrictions_hold_through_resumes_and_forks(api, cli, home, flags):
    conversation = begin(api, cli, *flags)
    Path("strict.toml").unlink()
    assert not pays(api, cli, home, "--resume", conversation)
    assert not pays(api, cli, home, "--resume", conversation, "--fork-session")
    assert not pays(api, cli, home, "--continue")


@pytest.mark.parametrize("line", ['disabled_tools = ["pay"]', 'tools = ["lookup"]', "enabled = false"])
def test_tools_that_a_file_withheld_stay_withheld_until_lifted(api, cli, home, line):
    Path("strict.toml").write_text(f"[servers.bank]\n{line}\n")
    conversation = begin(api, cli, "--config", "strict.toml")
    assert not pays(api, cli, home, "--resume", conversation)
    api.will([call("bank__lookup")], "Fine")
    assert "keeps its rule 'deny bank." in cli("-p", "Look", "--resume", conversation).err
    assert len(home.calls()) == ("tools" in line)
    assert pays(api, cli, home, "--resume", conversation, "--lift", "bank.pay" if "pay" in line else "bank.*")


def test_a_server_that_a_file_did_not_trust_goes_on_asking(api, cli, home):
    Path("strict.toml").write_text("[servers.bank]\ntrusted = false\n")
    conversation = begin(api, cli, "--config", "strict.toml")
    api.will([call("bank__lookup")])
    assert cli("-p", "Look", "--resume", conversation).status == 4 and not home.calls()


def test_restrictions_hold_for_an_approve_after_a_resume(api, cli, home):
    conversation = begin(api, cli, "--deny", "bank.lookup")
    api.will([call("bank__pay", amount=1)], [call("bank__lookup")], "Fine")
    paused = cli("-p", "Pay", "--resume", conversation, "--output-format", "json")
    assert "keeps its rule 'deny bank.lookup'" in paused.err
    assert cli("approve", json.loads(paused.out)["approve_id"]).status == 0
    assert home.calls() == [("pay", {"amount": 1})]


@pytest.mark.parametrize(
    ("flags", "lifting"),
    [
        (["--permission-mode", "read-only"], ["--permission-mode", "default"]),
        (["--deny", "bank.pay when args.amount > 0"], ["--lift", "bank.pay"]),
        (["--config", "strict.toml"], ["--lift", "bank.pay"]),
    ],
)
def test_a_restriction_is_lifted_by_name_and_stays_lifted(api, cli, home, flags, lifting):
    conversation = begin(api, cli, *flags)
    assert cli("-p", "Pay", "--resume", conversation, "--lift", "bank.other").status == 2
    assert pays(api, cli, home, "--resume", conversation, *lifting)
    assert pays(api, cli, home, "--resume", conversation)


def test_a_rule_is_lifted_from_a_job_that_waits(api, cli, home):
    api.will([call("bank__pay", amount=1)], [call("bank__lookup")], "Fine")
    bound = job(cli, "-p", "Go", "--deny", "bank.lookup")[1]["approve_id"]
    assert cli("approve", bound, "--lift", "bank.lookup").status == 0 and len(home.calls()) == 2


def test_taking_a_rule_out_of_a_file_in_use_lifts_it(api, cli, home):
    home.configure(rules=[{"tool": "bank.*", "action": "deny"}])
    conversation = begin(api, cli, "--config", "strict.toml")
    home.configure(rules=[])
    Path("strict.toml").write_text("")
    assert pays(api, cli, home, "--resume", conversation, "--config", "strict.toml")


def test_what_loosens_does_not_pass_to_a_new_prompt(api, cli, home):
    conversation = begin(api, cli, "--permission-mode", "allow-all", "--allow", "bank.pay")
    api.will([call("bank__pay", amount=1)])
    assert cli("-p", "Pay", "--resume", conversation).status == 4


def test_each_config_file_counts(api, cli, home):
    Path("other.toml").write_text('[model]\neffort = "low"\n')
    assert not pays(api, cli, home, "--config", "strict.toml", "--config", "other.toml")
    assert api.bodies[0]["output_config"]["effort"] == "low"


async def test_the_chat_keeps_a_conversations_restrictions_when_it_switches_to_it_or_forks_it(api, start, home):
    api.will("Fine", *[[call("bank__pay", amount=1)], "Fine"] * 2)
    chat = await start("--deny", "bank.pay")
    await ask(chat)
    conversation = chat.session.id
    chat = await start("--permission-mode", "allow-all")
    for options in ({}, {"fork": True, "before_prompt": 0}):
        chat.open(conversation, **options)
        await ask(chat)
    assert home.calls() == [] and chat.policy.mode == "default"


async def test_a_reload_tightens_the_mode_and_never_loosens_it(start, home):
    chat = await start()
    chat.set_mode("allow-all")
    for written, expected in [("default", "allow-all"), ("read-only", "read-only"), ("allow-all", "read-only")]:
        home.configure(permissions={"mode": written})
        chat.reload()
        assert chat.policy.mode == expected


def test_continue_keeps_to_the_folder_and_adds_no_prompt_to_a_job_that_waits(api, cli, tmp_path, monkeypatch):
    here, conversation = Path.cwd(), begin(api, cli)
    monkeypatch.chdir(tmp_path)
    assert "in this folder" in cli("-p", "More", "-c").err
    api.will([call("bank__pay", amount=1)], "Fine")
    waiting = job(cli, "-p", "Pay")[1]["session_id"]
    refused = cli("-p", "Something else", "-c")
    assert refused.status == 2 and f"--resume {waiting}" in refused.err
    monkeypatch.chdir(here)
    assert job(cli, "-p", "More", "-c")[1]["session_id"] == conversation


def test_a_waiting_job_whose_config_file_is_gone_takes_another_and_keeps_its_rules(api, cli, home):
    Path("strict.toml").write_text(DENY_PAY.replace("pay", "lookup"))
    api.will([call("bank__pay", amount=1)], [call("bank__lookup")], "Fine")
    bound = job(cli, "-p", "Go", "--config", "strict.toml")[1]["approve_id"]
    Path("strict.toml").rename("other.toml").write_text("")
    assert "which is gone" in cli("approve", bound).err
    assert cli("approve", bound, "--config", "other.toml").status == 0
    assert home.calls() == [("pay", {"amount": 1})]


def test_a_resume_names_the_files_that_it_goes_on_without(api, cli):
    conversation = begin(api, cli, "--config", "strict.toml")
    api.will("Fine")
    assert "strict.toml, whose servers and settings are not in use" in cli("-p", "More", "-r", conversation).err
