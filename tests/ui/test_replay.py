from tests.fakes.api import call
from tests.ui.transcript import samples
from turnstile.cli.main import run
from turnstile.core.events import PromptSent
from turnstile.ui.transcript.replay import ReplayApp


def screen(app):
    return "\n".join(strip.text for strip in app.transcript.render_lines(app.transcript.size.region))


async def test_a_saved_run_is_stepped_through(start, api, home):
    home.add_server()
    api.will([call("bank__pay", amount=5)], "Paid.", "You are welcome.")
    host = await start()
    for prompt in ("Pay them", "Thanks"):
        await host.session.run(PromptSent(prompt))
    app = ReplayApp(host.session.id, host.store.events(host.session.id), host.session.journal.result, "nord")
    async with app.run_test() as pilot:
        for keys, there, not_yet in (
            (["left"], "Pay them", "Thinking"),
            (["right", "right"], "waiting for approval", "allowed by"),
            (["right"], "allowed by", "Paid."),
            (["]"], "Thanks", "welcome"),
            (["a", "right", "t"], "waiting for you", "outcome unknown"),
            (["[", "left"], "Paid.", "Thanks"),
        ):
            await pilot.press(*keys)
            assert there in screen(app) and not_yet not in screen(app)
    assert len(api.exchanges) == 3 and len(home.calls()) == 1


async def test_a_call_is_running_midway_and_unknown_where_the_record_ends():
    history = [*samples.call("a", "bank.a", {})[:3], *samples.call("b", "bank.b", {}), samples.reply("Later")]
    app = ReplayApp("id", history, lambda _: None, "no such theme")
    async with app.run_test() as pilot:
        assert "running" in screen(app)
        await pilot.press("a")
        assert "outcome unknown" in screen(app)


async def test_an_unknown_id_and_a_pipe_get_a_plain_sentence(start, api, capsys):
    api.will("Hello.")
    host = await start()
    await host.session.run(PromptSent("Hi"))
    assert run(["sessions", "replay", "nothing"]) == run(["sessions", "replay", host.session.id]) == 2
    errors = capsys.readouterr().err
    assert "no conversation 'nothing'" in errors and "needs a terminal" in errors


async def test_a_programs_calls_are_one_step():
    start, end = samples.program("pass")
    calls = [event for n in range(200) for event in samples.read(n, parent="p")]
    app = ReplayApp("id", [PromptSent("Go"), *start, *calls, end, samples.reply("Done.")], {}.get, "nord")
    async with app.run_test() as pilot:
        await pilot.press("right")
        assert "200 reads" in screen(app) and "Done." not in screen(app)
        await pilot.press("right", "right")
        assert "Done." in screen(app)
