import pytest

from tests.fakes.api import Reply, call
from tests.fakes.world import ask
from turnstile.claude import prices
from turnstile.claude.features import Features
from turnstile.config.settings import Price

USAGE = {
    "input_tokens": 1000,
    "cache_read_input_tokens": 10_000,
    "cache_creation_input_tokens": 2000,
    "output_tokens": 100,
}


@pytest.mark.parametrize(
    ("name", "adaptive", "deferral"),
    [
        ("claude-opus-5-6", True, True),
        ("anthropic/claude-sonnet-5-5", True, True),
        ("claude-haiku-5-5", True, True),
        ("claude-opus-4-8", True, True),
        ("claude-haiku-4-5-20251001", False, True),
        ("claude-sonnet-4-20250514", False, False),
        ("qwen3", False, False),
    ],
)
def test_without_a_models_api_the_name_decides(name, adaptive, deferral):
    on = Features.of(name, {}).on
    assert ("thinking" in on, "effort" in on, "deferral" in on) == (adaptive, adaptive, deferral)


def test_an_effort_that_the_model_lacks_becomes_the_next_lower():
    levels = {"supported": True, "xhigh": None} | {n: {"supported": True} for n in ("low", "medium", "high", "max")}
    features = Features.of("claude-opus-4-6", {"capabilities": {"effort": levels}})
    assert (features.effort("xhigh"), features.effort("max")) == ("high", "max")


async def test_switching_model_and_effort_suits_each_request_and_outlasts_a_resume(api, start, bank):
    api.will([call("bank__lookup")], "One", "Two", "Three")
    await ask(host := await start())
    assert await host.model_names() == api.models
    host.session.switch(name="claude-haiku-4-5", effort="low")
    await ask(host)
    await ask(await start("--continue"))
    assert [(body["model"], "thinking" in body) for body in api.bodies[1:]] == [
        ("claude-opus-5-5", True),
        *[("claude-haiku-4-5", False)] * 2,
    ]


@pytest.mark.parametrize(
    ("error", "field"),
    [
        ("thinking.type: adaptive is not supported", '"adaptive"'),
        ("output_config: Extra inputs are not permitted", "output_config"),
        ("system.0.cache_control: Extra inputs are not permitted", "cache_control"),
        ("Schema is too complex for compilation", '"strict"'),
        ("Grammar compilation timed out.", '"strict"'),
        ("max_tokens: 32000 > 8192, which is the maximum", "32000"),
    ],
)
async def test_what_an_endpoint_refuses_is_left_out(api, start, person, error, field):
    api.will(Reply(status=400, error=error), "Done")
    assert (await ask(await start())).text == "Done"
    assert [field in str(body).replace("'", '"') for body in api.bodies] == [True, False]
    assert "left out" in person.notices


async def test_a_local_model_needs_no_key_and_its_cost_is_unknown(api, start, person, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    api.models = []
    api.will("Done")
    end = await ask(await start("--model", "local"))
    assert (end.text, end.cost) == ("Done", None) and "dollar limit cannot hold" in person.notices
    assert not api.bodies[0].keys() & {"thinking", "output_config"}


def test_prices_cover_the_cache_its_lifetime_and_searches():
    assert prices.cost("claude-opus-5-5", USAGE, {}) == pytest.approx(0.004 + 0.002 + 0.010 + 0.002)
    extras = {"cache_creation": {"ephemeral_1h_input_tokens": 2000}, "server_tool_use": {"web_search_requests": 1}}
    assert prices.cost("claude-opus-5-5", USAGE | extras, {}) == pytest.approx(0.004 + 0.002 + 0.016 + 0.002 + 0.01)


def test_a_price_in_the_config_wins():
    overrides = {"claude-opus-5-5": Price(input=1, output=10, cache_read=0)}
    assert prices.cost("claude-opus-5-5", USAGE, overrides) == pytest.approx(0.001 + 0.002 + 0.001)
