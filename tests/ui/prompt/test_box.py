import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from turnstile.base.wire import text_of
from turnstile.ui.prompt import editor
from turnstile.ui.prompt.draft import Pastes
from turnstile.ui.prompt.history import History

LONG = "".join(f"line {n}\twith a tab\n" for n in range(400))


def sent(api):
    return text_of(api.bodies[-1]["messages"][-1]["content"])


async def test_keys_of_one_burst_keep_their_order(open_chat, api):
    api.will("Yes.")
    async with open_chat() as user:
        for key in ("a", "x", "backspace", "c", "left", "b", "end", "ctrl+j", "d", "shift+enter", "e", "enter", "f"):
            user.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await user.sees("Yes.")
        assert (sent(api), user.prompt.text) == ("abc\nd\ne", "f")


async def test_a_long_burst_arrives_whole_as_from_a_terminal_that_does_not_mark_pastes(open_chat, api):
    api.will("Read.")
    words = " ".join(map(str, range(1000, 1500)))
    async with open_chat() as user:
        await user.ask(words)
    assert sent(api) == words


async def test_a_short_paste_keeps_its_lines_and_is_not_sent(open_chat):
    async with open_chat() as user:
        await user.paste("one\r\ntwo\rthree\n")
        assert (user.prompt.text, user.chat.runner.busy) == ("one\ntwo\nthree\n", False)


async def test_a_long_paste_is_folded_and_sent_whole(open_chat, api):
    api.will("Read.")
    async with open_chat() as user:
        await user.type("See ")
        await user.paste(LONG)
        await user.paste(LONG + "more")
        await user.press("backspace")
        assert user.prompt.text == "See [paste 1: 400 lines]"
        await user.ask("!")
    assert sent(api) == f"See {LONG}!"


async def test_hidden_characters_in_a_paste_are_drawn_as_symbols(open_chat):
    async with open_chat() as user:
        await user.paste("a\x1b[2Jb\u202ec [/nope] 日本語")
        await user.sees("> a␛[2Jb�c [/nope] 日本語")


async def test_earlier_prompts_come_back_by_arrow_and_by_search(open_chat, api):
    api.will("One.", "Two.")
    async with open_chat() as user:
        await user.ask("About the bakery")
        await user.ask("About the garage")
    async with open_chat() as user:
        await user.type("unsent")
        await user.press("up", "up")
        assert user.prompt.text == "About the bakery"
        await user.press("down", "down")
        assert user.prompt.text == "unsent"
        await user.press("ctrl+u", "ctrl+r")
        await user.sees("About the garage")
        await user.send("BAK")
        assert (user.prompt.text, user.chat.runner.busy) == ("About the bakery", False)


async def test_ctrl_c_clears_the_draft_undoably_and_then_quits(open_chat):
    async with open_chat() as user:
        await user.type("a thought")
        await user.press("ctrl+c")
        assert user.prompt.text == ""
        await user.press("ctrl+z")
        assert user.prompt.text == "a thought"
        await user.press("ctrl+c", "ctrl+c")
        await user.sees("Ctrl+C again")
        user.app.post_message(events.Key("ctrl+c", None))
        await user.until(lambda: user.app.return_code == 0)


async def test_an_editor_that_cannot_open_keeps_the_draft(open_chat, monkeypatch):
    monkeypatch.setenv("VISUAL", sys.executable)
    async with open_chat() as user:
        await user.type("a thought")
        await user.press("ctrl+g")
        await user.sees("An editor cannot be opened", "> a thought")


@pytest.mark.parametrize(
    ("windows", "setting", "words"),
    [
        (True, r'"C:\Program Files\Ed\ed.exe" --wait', [r"C:\Program Files\Ed\ed.exe", "--wait"]),
        (True, r"'C:\Program Files\Ed\ed.exe' -n", [r"C:\Program Files\Ed\ed.exe", "-n"]),
        (True, r"C:\Tools\ed.exe", [r"C:\Tools\ed.exe"]),
        (False, r'"/My Apps/ed" -c set\ wrap#', ["/My Apps/ed", "-c", "set wrap#"]),
    ],
)
def test_an_editor_is_named_as_in_a_shell(monkeypatch, windows, setting, words):
    monkeypatch.setattr(editor, "WINDOWS", windows)
    assert editor.command_words(setting) == words


def test_an_editor_whose_path_has_spaces_needs_no_quotes(tmp_path):
    (program := tmp_path / "my editor.exe").touch(0o700)
    assert editor.command_words(str(program)) == [str(program)]


@given(st.lists(st.text(min_size=1), max_size=4))
def test_pastes_unfold_unchanged_even_if_they_hold_labels(texts):
    pastes, texts = Pastes(), [*texts, "[paste 1: 2 lines]\n\\1"]
    assert pastes.unfold(" ".join(map(pastes.fold, texts))) == " ".join(texts)


@given(st.lists(st.text(min_size=1), max_size=5), st.lists(st.sampled_from([1, -1]), max_size=12))
def test_any_walk_through_the_history_leads_back_to_the_draft(entries, steps):
    history, shown = History(), "draft"
    history.add_older(entries)
    for step in [*steps, *[-1] * len(entries)]:
        shown = shown if (found := history.step(step, shown)) is None else found
    assert shown == "draft"
