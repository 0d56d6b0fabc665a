from pathlib import Path

from tests.cli.test_guidance import add_skill, system


async def test_a_skill_is_completed_and_run_with_what_is_mentioned(open_chat, api, home):
    add_skill(home.path / "skills")
    add_skill(home.path / "skills", "help")
    Path("queue.txt").write_text("Three tickets")
    api.will("Sorted.")
    async with open_chat() as user:
        await user.type("/tri")
        await user.sees("/triage [TASK]", "Sorts the triage queue.")
        await user.press("tab")
        await user.ask("@queue.txt please")
        await user.sees("Sorted.", "The skill triage")
        await user.send("/help")
        await user.sees("Keys")
    [body] = api.bodies
    skill, file, prompt = (block["text"] for block in body["messages"][0]["content"])
    assert "Oldest first" in skill and "Three tickets" in file and prompt == "/triage @queue.txt please"


async def test_a_projects_instructions_and_skills_are_shown_and_used_after_a_yes(open_chat, api):
    Path("AGENTS.md").write_text("Use [/tabs]\x1b[2J.")
    add_skill(".agents/skills")
    api.will("Fine.")
    async with open_chat() as user:
        await user.sees("This folder has AGENTS.md, .agents/skills")
        await user.send("/project")
        await user.sees("Use [/tabs]", "Sorts the triage queue.", "Oldest first", "y use them")
        assert "\x1b" not in user.screen
        await user.press("y")
        await user.idle()
        await user.ask("/triage now")
    assert "Use [/tabs]" in system(api) and "Oldest first" in str(api.bodies[0]["messages"])
