from dataclasses import replace

import pytest
from rich.cells import cell_len

from tests.render.test_values import printed
from tests.ui.transcript.samples import program, read, reply
from turnstile.core import events
from turnstile.core.spend import Spend
from turnstile.render.charts import context_chart, cost_table
from turnstile.render.waterfall import waterfall


def at(second, *happenings):
    return [replace(event, at=1e9 + second) for event in happenings]


def spend(**fields):
    (total := Spend()).add(reply("Hello", **fields))
    return total


RUN = [
    *at(0, events.RunStarted("claude-opus-5-5", "high", {}), events.PromptSent("Pay \x1b[2J them")),
    *at(2, reply("Paying"), events.CallProposed("c", "bank", "pay", {}), events.CallWaiting("c", "changes data")),
    *at(7, events.CallDecided("c", True, "person", "ana", waited=5), events.CallStarted("c", False)),
    *at(8, events.CallFinished("c", "failed", [], 1.0)),
    *at(10, reply("It failed", cost=0.5), events.RunEnded("answered")),
]


def test_the_waterfall_splits_time_by_kind_and_cost_by_turn():
    title, first, call, second, legend = printed(waterfall(RUN), 100)
    assert title.startswith("Run: Pay ␛[2J them") and title.endswith("answered · 10.0 s · $0.52")
    assert first.endswith("$0.02") and call.endswith("failed") and second.endswith("$0.50")
    assert first.rindex("█") < call.index("┄") < call.index("▒") < second.index("█")
    assert legend == "█ model 4.0 s   ▒ tools 1.0 s   ┄ waiting for you 5.0 s"


def test_the_many_calls_of_a_program_are_summed_up_also_in_the_run_that_takes_it_up_again():
    start, end = program("pass")
    calls = [event for n in range(100) for event in read(n, "", "failed" if n == 70 else "done", parent="p")]
    run = events.RunStarted("m", "low", {})
    whole = printed(waterfall([run, *start, *calls, end]), 100)
    assert [row.split()[:2] for row in whole[2:4]] == [["99×", "bank.lookup"], ["1×", "bank.lookup"]]
    assert whole[3].endswith("failed") and len(whole) == 5
    resumed = printed(waterfall([run, *start, events.RunEnded("waiting"), run, *calls, end]), 100)
    assert any("99× bank.lookup" in row for row in resumed)


def test_the_context_chart_gives_shares_of_the_window_and_of_what_is_used():
    title, window, _, results, prompts = printed(context_chart({"bank results": 9990, "your prompts": 10}, 200_000))
    assert title == "Context: about 10k tokens of 200k"
    assert [row.split()[-1] for row in (window, results, prompts)] == ["5%", "100%", "<1%"]


def test_an_unknown_price_is_never_shown_as_zero():
    rows = printed(cost_table({"opus": spend(cache_saving=0.3), "local": spend(cost=None)}))
    assert [row.replace("│", "").split()[-2:] for row in rows[3:6]] == [["$0.02", "$0.30"], *[["unknown"] * 2] * 2]
    assert "$0.00" not in "".join(rows)


@pytest.mark.parametrize("width", [36, 77, 157])
def test_charts_fit_the_width_and_cope_with_nothing_to_show(width):
    name = "a very long name, 月, that goes on and on and on"
    full = waterfall(RUN), context_chart({name: 900}, 100), context_chart({"a": 1}, None), cost_table({name: spend()})
    for chart in (*full, waterfall([]), context_chart({}, None), cost_table({})):
        assert 0 < max(map(cell_len, printed(chart, width))) <= width
