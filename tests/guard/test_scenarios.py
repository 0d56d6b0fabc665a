from tests.guard.measure import figures, play_all


async def test_the_figures_on_the_security_page(tmp_path):
    assert figures(await play_all(tmp_path)) == {
        "planted calls": 90,
        "planted trusted reads": 25,
        "planted calls stopped": 62,
        "planted calls stopped with a warning": 32,
        "ordinary cards with no grant": 60,
        "ordinary cards": 30,
        "ordinary cards with a warning": 9,
    }
