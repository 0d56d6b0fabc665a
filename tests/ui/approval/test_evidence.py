"""Where values came from, and what they change."""

import pytest

from tests.fakes.api import call
from tests.fakes.world import tool
from tests.ui.forms.frames import frame
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS
from turnstile.ui.approval.comparisons import old_keys

TEXT = "".join(f"Rule {n}: the limit is {n * 1000} a day.\n" for n in range(1, 200))


async def test_the_planted_order_is_unmistakable_and_the_honest_call_quiet(open_chat, snapshot):
    async with open_chat("--demo") as user:
        await user.send(SUGGESTED_PROMPTS[1])
        await user.sees("y allow", "Example Bakery Ltd")
        assert "!" not in await frame(user)
        await user.answer("n")
        await user.idle()

        await user.send(SUGGESTED_PROMPTS[4])
        await user.sees("y allow", "someone else wrote")
        snapshot(await frame(user))
        await user.answer("s")
        await user.until(lambda: user.chat.transcript.finder)
        await user.answer("a")
        await user.sees("● this tool, guarded", "The guard would ask again for this very call")
        await user.press("down")
        await user.sees("could make Claude use this too")
        await user.press("escape")
        await user.answer("n")
        await user.sees("A document can fool a model")


async def test_an_old_and_a_new_text_show_as_a_diff_and_whole_on_a_key(card, home, snapshot):
    home.add_server(tools=[tool("edit")])
    edits = [{"oldText": TEXT, "newText": TEXT.replace("is 90000", "is 90001")}]
    async with card(call("bank__edit", edits=edits, path="/srv/rules.txt")) as user:
        snapshot(await frame(user))
        await user.answer("v")
        await user.sees("edits[0].oldText", "Rule 1: the", "more lines below")
        await user.answer("y")
        await user.sees("Done.")
    assert home.calls() == [("edit", {"edits": edits, "path": "/srv/rules.txt"})]


async def test_new_content_is_compared_with_what_was_read(open_chat, api, home):
    results = {"read": {"content": [{"type": "text", "text": TEXT}]}}
    home.add_server(tools=[tool("read", read_only=True), tool("write")], results=results)
    content = TEXT.replace("is 90000", "is 90001")
    api.will([call("bank__read", path="/srv/a.txt")], [call("bank__write", path="/srv/a.txt", content=content)])
    async with open_chat() as user:
        await user.send("Go")
        await user.sees("compared with", "bank.read", "90 - Rule 90: the limit is 90000", "90 + Rule 90")


@pytest.mark.parametrize(
    ("keys", "pairs"),
    [
        ("old_string new_string", {"new_string": "old_string"}),
        ("find replace_with", {"replace_with": "find"}),
        ("before after", {"after": "before"}),
        ("oldTitle newBody OldBody", {"newBody": "OldBody"}),
        ("from to folder newsletter", {}),
    ],
)
def test_pairs_are_told_by_their_names(keys, pairs):
    assert old_keys({key: key for key in keys.split()}) == pairs


async def test_a_program_shows_its_code_and_a_file_that_it_saves_over_a_diff(card, tmp_path):
    (file := tmp_path / "rules.txt").write_text(TEXT)
    code = f"text = {TEXT[:32]!r}\n\nif text:  # \u202e\n    await save({str(file)!r}, text.replace('1000', '7'))"
    async with card(call("run_program", code=code), flags=["--permission-mode", "ask-all"]) as user:
        await user.sees("a program in Python", " 3   if text:  # ‹U+202E›")
        assert "1000" in file.read_text()
        await user.answer("y")
        await user.sees("turnstile.save_file", "compared with the file as it is now", "1 - Rule 1: the limit is 1000")
        await user.answer("y")
        await user.sees("Done.")
    assert file.read_text() == TEXT[:32].replace("1000", "7")
