import json
import re
from pathlib import Path

import pytest

from tests.fakes.api import Reply, call, text
from turnstile.base.wire import text_of
from turnstile.config.load import load_settings
from turnstile.ui.commands.help import KEYS
from turnstile.ui.commands.server_prompts import ServerPrompt

MANUAL = Path(__file__).parents[3] / "docs" / "interface.md"


async def test_a_mistyped_command_keeps_the_draft(open_chat, api):
    api.will("A file.")
    async with open_chat() as user:
        await user.ask("/compcat the loans")
        await user.sees("There is no command /compcat. Did you mean /compact?", "> /compcat the loans")
        await user.press("ctrl+u")
        await user.ask("/etc/hosts is what?")
        await user.sees("A file.")


async def test_a_command_is_completed_and_run_by_enter(open_chat):
    async with open_chat() as user:
        await user.type("/he")
        await user.sees("List the keys and commands")
        await user.press("enter")
        await user.sees("Shift+Enter")


async def test_the_question_mark_opens_the_help_only_in_an_empty_prompt(open_chat):
    async with open_chat(size=(100, 90)) as user:
        await user.press("?")
        await user.sees(*(command.usage for command in user.chat.dispatcher.commands()))
        await user.press("escape", "a", "?")
        assert user.prompt.text == "a?"


async def test_the_palette_runs_a_command_and_leaves_the_draft(open_chat):
    async with open_chat() as user:
        await user.type("a draft")
        await user.press("ctrl+p")
        await user.send("effort")
        await user.sees("high (now)")
        await user.press("up", "enter")
        await user.sees("claude-opus-5-5 · medium", "> a draft")


@pytest.mark.parametrize("name", ["compact", "context", "cost", "fork", "continue", "trace", "export", "copy"])
async def test_a_command_with_nothing_to_work_on_says_so(open_chat, name):
    async with open_chat() as user:
        await user.ask(f"/{name}")
        assert re.search(r"! (There is no|Nothing)", user.screen)


async def test_model_and_effort_switch_in_the_conversation(open_chat, api):
    api.will("One.", "Two.")
    async with open_chat() as user:
        await user.ask("Hello")
        await user.send("/model")
        await user.sees("claude-haiku-4-5")
        await user.ask("sonnet")
        await user.ask("/effort low")
        await user.ask("Again")
        await user.sees("claude-sonnet-5-6 · low")
        await user.ask("/effort huge")
        await user.sees("There is no effort 'huge'")
    assert (api.bodies[1]["model"], api.bodies[1]["output_config"]["effort"]) == ("claude-sonnet-5-6", "low")


async def test_a_model_can_be_named_where_there_is_no_list(open_chat, api):
    api.models = []
    api.will("Hi.")
    async with open_chat() as user:
        await user.ask("/model")
        await user.sees("Name one: /model NAME")
        await user.ask(" My-Local")
        await user.ask("Hello")
        await user.sees("My-Local · high", "cost unknown")


async def test_clear_starts_afresh_and_resume_finds_a_word_of_an_answer(open_chat, api):
    api.will("It sells sourdough.", "It mends cars.", "Yes.")
    async with open_chat() as user:
        await user.ask("The bakery?")
        await user.ask("/clear")
        await user.sees_no("sourdough")
        await user.ask("The garage?")
        await user.send("/resume")
        await user.sees("(open) The garage?", "The bakery?")
        await user.ask("sourdough")
        await user.sees("It sells sourdough.")
        await user.ask("Sure?")
    assert [text_of(m["content"]) for m in api.bodies[2]["messages"]] == ["The bakery?", "It sells sourdough.", "Sure?"]


@pytest.mark.parametrize("flags", [["-r"], ["-r", "--fork-session"]])
async def test_resume_without_an_id_opens_the_picker(open_chat, api, flags):
    api.will("It sells sourdough.")
    async with open_chat() as user:
        await user.ask("The bakery?")
        original = user.host.session.id
    async with open_chat(*flags) as user:
        await user.sees("The bakery?")
        await user.press("enter")
        await user.sees("It sells sourdough.")
        assert (user.host.session.id == original) == (flags == ["-r"])


async def test_fork_goes_back_before_a_prompt_and_puts_it_into_the_draft(open_chat, api):
    api.will("One.", "Two.", "Other.")
    async with open_chat() as user:
        await user.ask("First")
        await user.ask("Second")
        original = user.host.session.id
        await user.send("/fork")
        await user.sees("Before prompt 2")
        await user.press("down", "enter")
        await user.sees("> Second", f"/resume {original}")
        await user.ask(" thoughts")
        assert user.host.session.conversation.prompts == ["First", "Second thoughts"]
        await user.ask(f"/resume {original}")
        await user.sees("Two.")


async def test_the_conversation_is_not_switched_under_a_run(open_chat, api):
    api.will(Reply([text("Thinking it over")], cut="hang"))
    async with open_chat("Hello") as user:
        await user.sees("Writing")
        await user.send("/clear")
        await user.sees("wait until this run is over", "> /clear", "Writing")


async def test_reports_are_drawn_into_the_transcript(open_chat, api, home):
    home.add_server()
    api.will([call("bank__lookup", key=1)], "The **answer**.")
    async with open_chat(size=(100, 60)) as user:
        await user.ask("Look")
        for command in ("/context", "/cost", "/trace", "/copy"):
            await user.ask(command)
        await user.sees("bank tools", "bank results")
        assert user.screen.count("claude-opus-5-5") >= 2
        assert user.screen.count("bank.lookup") == 2
        assert user.app.clipboard == "The **answer**."


async def test_compact_passes_its_focus_on(open_chat, api):
    api.will("One. " * 500, "Two. " * 500, "A summary.")
    async with open_chat() as user:
        await user.ask("First")
        await user.ask("Second")
        await user.ask("/compact the amounts")
        assert "A summary." in str(user.host.session.conversation.messages[1])
    assert "the amounts" in str(api.bodies[2]["messages"][-1])


async def test_export_never_overwrites_unasked(open_chat, api):
    api.will("It sells sourdough.")
    file = Path("my notes.md")
    file.write_text("mine")
    async with open_chat() as user:
        await user.ask("The bakery?")
        await user.send("/export my notes.md")
        await user.sees("Replace the file?")
        await user.ask("")
        assert (file.read_text(), user.prompt.text) == ("mine", "/export my notes.md")
        await user.press("enter")
        await user.sees("Replace the file?")
        await user.press("down")
        await user.ask("")
        assert "It sells sourdough." in file.read_text()
        await user.ask("/export")
        await user.ask("/export all.json")
        assert Path(f"turnstile-{user.host.session.id}.md").read_text() == file.read_text()
        assert json.loads(Path("all.json").read_text())["events"]
        await user.ask("/export nowhere/a.md")
        await user.sees("Cannot write")


async def test_a_theme_is_previewed_and_remembered_only_if_chosen(open_chat):
    async with open_chat() as user:
        await user.send("/theme")
        await user.sees("textual-dark (now)")
        await user.type("nord")
        await user.until(lambda: user.app.theme == "nord")
        await user.press("escape")
        await user.idle()
        assert user.app.theme == load_settings().interface.theme == "textual-dark"
        await user.ask("/theme textual-light")
    async with open_chat() as user:
        assert user.app.theme == "textual-light"


@pytest.mark.parametrize(("name", "screen"), [("mcp", "Servers"), ("tools", "Servers"), ("permissions", "Permissions")])
async def test_panels_open_and_close(open_chat, home, name, screen):
    home.add_server()
    async with open_chat() as user:
        await user.send(f"/{name}")
        await user.until(lambda: type(user.app.screen).__name__ == f"{screen}Screen")
        await user.press("escape")
        await user.until(lambda: user.app.focused is user.prompt)


async def test_quit_ends_the_app(open_chat):
    async with open_chat() as user:
        await user.send("/quit")
        await user.until(lambda: user.app.return_code == 0)


async def test_a_server_prompt_is_a_command_with_completion(open_chat, api, home):
    home.add_loans()
    api.will("Reviewed.")
    async with open_chat() as user:
        await user.ask("/loans:review_application")
        await user.sees("needs application_id (Such as APP-000123)")
        await user.press("ctrl+u")
        await user.type("/rev")
        await user.press("tab")
        await user.type("APP-00012")
        await user.sees("APP-000124")
        await user.press("down", "down", "down", "tab")
        await user.ask("")
        await user.sees("/loans:review_application APP-000123", "Reviewed.")
    assert "Review APP-000123 (Example Bakery Ltd)" in text_of(api.bodies[0]["messages"][0]["content"])


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("Paris", {"city": "Paris"}),
        ('"New York" it\'s for  a trip', {"city": "New York", "why": "it's for  a trip"}),
        ("why=fun Oslo", {"city": "Oslo", "why": "fun"}),
        ('city="Le Mans" a=b', {"city": "Le Mans", "why": "a=b"}),
    ],
)
def test_a_server_prompt_takes_arguments_by_place_or_by_name(typed, values):
    prompt = ServerPrompt("trips", {"name": "plan", "arguments": [{"name": "city"}, {"name": "why"}]})
    assert {name: value for name, (_, value) in prompt.read(typed).items()} == values


async def test_the_manual_has_every_command_and_key(open_chat):
    async with open_chat() as user:
        commands = [command for command in user.chat.dispatcher.commands() if ":" not in command.name]
    manual = MANUAL.read_text(encoding="utf-8").replace("\\|", "|")
    assert [command.name for command in commands if f"`{command.usage}`" not in manual] == []
    assert [keys for keys in KEYS if f"| {keys} |" not in manual] == []
