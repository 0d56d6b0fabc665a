"""Scrolling, folding, searching, selecting and copying."""

import itertools
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.rule import Rule
from textual.color import Color
from textual.events import Click, MouseDown
from textual.selection import SELECT_ALL

from tests.ui.transcript.samples import call, exchanges, image, read, reading, reply
from turnstile.core import events
from turnstile.ui.transcript.model import TranscriptModel
from turnstile.ui.transcript.viewer import Viewer
from turnstile.ui.transcript.viewport import Place, Viewport

LOG = "".join(f"entry {n}\n" for n in range(50_000))


async def drag(pilot, start, end):
    await pilot.mouse_down(offset=start)
    await pilot.hover(offset=end)
    await pilot.mouse_up(offset=end)


async def test_it_follows_the_end_only_while_the_reader_is_there():
    async with reading(exchanges(20)) as (app, _):
        app.transcript.page_up()
        before = app.text()
        app.transcript.show(events.TextStreamed("More", 0))
        assert app.text() == before and app.transcript.render_line(23).text.endswith("▼")
        app.transcript.page_down()
        app.transcript.page_down()
        app.transcript.show(events.TextStreamed("\n\nand more", 0))
        assert app.text().endswith("and more")


async def test_streamed_text_reaches_the_screen_by_itself():
    async with reading() as (app, pilot):
        for word in ("one ", "two ", "three"):
            app.transcript.show(events.TextStreamed(word, 0))
        while "one two three" not in app.transcript.render_line(0).text:
            await pilot.pause()


@settings(max_examples=40)
@given(st.lists(st.integers(-40, 40), max_size=12), st.integers(1, 30))
def test_scrolling_moves_a_window_over_the_whole_text(moves, height):
    model = TranscriptModel(lambda _: None)
    for event in [*exchanges(3), *call("a", "bank.a", {}), *call("b", "bank.b", {}, "no", "failed"), *exchanges(2)]:
        model.apply(event)
    view = Viewport(model)
    view.height, every = height, list(view.down(Place(0)))
    top = last = len(every) - height
    for move in moves:
        view.scroll(move)
        view.update()
        top = max(0, min(last, top + move))
        assert view.rows == every[top : top + height]


async def test_the_scrollbar_drags_from_end_to_end():
    async with reading(exchanges(500)) as (app, pilot):
        await drag(pilot, (79, 23), (79, 0))
        assert "Question 0?" in app.text()
        await pilot.click(offset=(79, 12))
        assert "Finding 26" in app.text()
        await drag(pilot, (79, 12), (79, 23))
        assert app.text().endswith("x = 499")


async def test_keys_move_unfold_and_copy_and_the_others_bubble():
    history = [*call("a", "bank.a", {"key": 1}, {"net": 5}), reply("The **end**")]
    async with reading(history) as (app, pilot):
        app.transcript.focus()
        await pilot.press("c")
        assert app.clipboard == "The **end**"
        await pilot.press("up", "enter", "c")
        assert "net  5" in app.text() and app.clipboard == '{"net": 5}'
        await pilot.press("enter", "x", "o", "n")
        assert "net" not in app.text() and app.typed[-3:] == ["x", "o", "n"]


async def test_an_empty_transcript_takes_every_key():
    async with reading() as (app, pilot):
        app.transcript.focus()
        await pilot.press("up", "down", "enter", "c", "home", "end", "pageup", "pagedown")
        await pilot.click(offset=(79, 3))
        assert not await app.transcript.search("word") and app.text() == ""


async def test_a_click_unfolds_a_stored_result_to_its_last_line_and_leaves_the_focus():
    async with reading(call("c", "bank.log", {}, "preview", stored=True), {"c": LOG}) as (app, pilot):
        await pilot.click(offset=(8, 0))
        assert "bank.log" in app.rows()[0] and "entry 0" in app.text() and app.focused is None
        app.transcript.follow()
        assert "entry 49999" in app.text()
        await pilot.click(offset=(8, 3), button=3)
        assert app.clipboard == LOG


async def test_search_goes_both_ways_and_around_the_ends():
    async with reading(exchanges(300)) as (app, _):
        found = []
        for backwards in (True, True, False, False, False):
            assert await app.transcript.search("CASH flow of", backwards)
            found.append(app.transcript.cursor.source.split()[2])
            assert f"case {found[-1]} " in app.text()
        assert found == ["299", "298", "299", "0", "1"]
        before = app.text()
        assert (
            not await app.transcript.search("nowhere") and not await app.transcript.search("") and app.text() == before
        )


async def test_search_opens_only_the_fold_that_holds_the_match():
    history = [*call("a", "bank.a", {}, {"name": "Café"}), *call("b", "bank.b", {}, "preview", stored=True)]
    async with reading(history, {"b": LOG}) as (app, _):
        assert await app.transcript.search("bank.a") and "Result" not in app.text()
        assert await app.transcript.search("entry 31234") and "entry 31234" in app.text()
        assert not app.transcript.view.model.blocks[0].unfolded
        assert await app.transcript.search("café") and "Café" in app.text()


async def test_what_a_search_unfolded_folds_again_when_it_moves_on():
    history = [event for name in ("maple", "marble", "match") for event in call(name, "bank.a", {}, f"{name} inside")]
    async with reading(history) as (app, pilot):
        await pilot.click(offset=(8, 0))
        for typed, inside in (("ma", {"maple"}), ("mar", {"maple", "marble"}), ("mat", {"maple", "match"})):
            assert await app.transcript.search(typed)
            assert {row.split()[1] for row in app.rows() if "inside" in row} == inside
        await app.transcript.search("")
        assert "match inside" in app.text()


async def test_search_sees_through_markup_and_finds_it_too():
    async with reading([reply("The **cash** flow of `__init__`, x.\n\n```\n" + "_" * 200 + "\n```")]) as (app, _):
        assert all([await app.transcript.search(text) for text in ["the cash flow", "of __init__,", "____"]])
        assert not any([await app.transcript.search(text) for text in ["**cash", "________x"]])


async def test_selected_code_keeps_its_indentation():
    async with reading([reply("```\nif a:\n    b\nc\n```")]) as (app, pilot):
        await drag(pilot, (0, 0), (30, 2))
        assert app.screen.get_selected_text() == "if a:\n    b\nc"


async def test_a_match_is_marked_across_the_end_of_a_line():
    async with reading([reply("word " * 14 + "first second")]) as (app, _):
        assert await app.transcript.search("first second") and app.marked() == ["first", "second"]
        await app.transcript.search("")
        assert app.marked() == []


async def test_selection_spans_blocks_and_leaves_out_the_margins():
    async with reading([events.PromptSent("What is 月 for?"), reply("It is a month.")]) as (app, pilot):
        await drag(pilot, (8, 0), (7, 2))
        assert app.screen.get_selected_text() == "is 月 for?\n\nIt is"
        await pilot.double_click(app.transcript, offset=(12, 2))
        assert app.screen.get_selected_text() == "month."


async def test_an_image_opens_by_mouse_and_by_key(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    async with reading(call("c", "web.shot", {}, [image()])) as (app, pilot):
        opened = []
        app.open_url = opened.append
        await pilot.click(offset=(8, 2))
        assert isinstance(app.screen, Viewer)
        await pilot.press("escape")
        app.transcript.focus()
        await pilot.press("o", "right", "o")
        (file,) = tmp_path.iterdir()
        assert opened == [file.as_uri()] and file.suffix == ".png" and file.read_bytes().startswith(b"\x89PNG")


async def test_a_resize_lays_views_out_again_and_keeps_the_place():
    async with reading(exchanges(30)) as (app, pilot):
        app.transcript.add(Rule())
        assert app.rows()[-1].count("─") == 75
        await pilot.resize_terminal(50, 20)
        assert app.rows()[-1].count("─") == 45
        await app.transcript.search("Question 3?")
        top = app.rows()[:5]
        for size in ((4, 2), (160, 50)):
            await pilot.resize_terminal(*size)
        assert [row.split() for row in app.rows()[:5]] == [row.split() for row in top]


async def test_colours_follow_every_theme():
    async with reading([*exchanges(1), *call("c", "bank.a", {})]) as (app, pilot):
        for theme in ("textual-light", "nord", "ansi-dark", "textual-dark"):
            app.theme = theme
            await pilot.pause()
            tick = next(span for span in app.transcript.render_line(app.row_of("✓")) if span.text == "✓")
            green = Color.parse(app.theme_variables["text-success"]).rich_color
            assert tick.style.color.get_truecolor() == green.get_truecolor()


async def test_no_color_is_honoured(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with reading([*exchanges(1), *call("c", "bank.a", {}, [image()])]) as (app, _):
        assert {"▏", "░", "▓"} <= set(app.text())
        for strip in app.transcript.render_lines(app.transcript.size.region):
            assert all(len(set(span.style.color.get_truecolor())) == 1 for span in strip)


def happenings(random):
    """Events without end, of every kind that adds, moves or removes a block."""
    for n in itertools.count():
        own, nested = call(f"c{n}", "bank.a", {"key": n}, "word\n" * 40), call(f"d{n}", "bank.b", {}, parent=f"c{n}")
        streamed = [events.TextStreamed("a word", 0, thinking=True), *[events.TextStreamed("word\n\n" * 9, 1)] * 2]
        yield from random.choice(
            [
                [events.PromptSent("word\n" * random.choice([1, 30]))],
                [*own[:3], *call(f"e{n}", "bank.c", {}), *nested, own[3]],
                [*streamed, random.choice([reply(), reply("short"), reply("word", use="discarded")])],
                [event for key in range(4) for event in read(f"{n}.{key}", "word", random.choice(["done", "failed"]))],
                [events.RequestRetried("Overloaded", 2, 6, 1)] * 2,
            ]
        )


@pytest.mark.parametrize("seed", range(3))
async def test_the_reader_may_do_anything_between_any_two_events(seed):
    random = Random(seed)
    async with reading(size=(60, 12)) as (app, _):
        transcript, coming = app.transcript, happenings(random)
        actions = ["move(1)", "move(-1)", "fold", "copy", "first", "last", "lines(-7)", "page_down", "again(True)"]
        for step in range(1500):
            if step % 60 == 0:
                transcript.load([])
            for event in itertools.islice(coming, random.choice([0, 1, 3])):
                transcript.show(event)
            match random.randrange(5):
                case 0:
                    await transcript.search(random.choice(["word", "bank", "short", "none", ""]), random.random() < 0.5)
                case 1:
                    transcript.get_selection(SELECT_ALL)
                case 2:
                    x, y = random.choice([8, 59]), random.randrange(12)
                    for kind in (MouseDown, Click):
                        event = kind(transcript, x, y, 0, 0, 1, False, False, False)
                        getattr(transcript, event.handler_name)(event)
                    transcript.on_mouse_up()
                case _:
                    await transcript.run_action(random.choice(actions))
            if random.random() < 0.5:
                assert bool(app.text()) == bool(transcript.view.model.blocks)
