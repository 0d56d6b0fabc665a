import pytest

from tests.core.test_repairs import image_count, serve_an_image
from tests.fakes.api import Reply, call, text
from tests.fakes.world import ask
from turnstile.base.wire import prompt_tokens
from turnstile.claude import prices
from turnstile.claude.features import Feature, Features
from turnstile.config.settings import Price
from turnstile.core.events import ReplyReceived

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
    assert (Feature.THINKING in on, Feature.EFFORT in on, Feature.DEFERRAL in on) == (adaptive, adaptive, deferral)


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
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", "32000"),
        ("'max_tokens' is too large: 32000. This model's maximum context length is 16384 tokens", "32000"),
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
    assert prices.cost("claude-opus-5-5", USAGE) == pytest.approx(0.004 + 0.002 + 0.010 + 0.002)
    extras = {"cache_creation": {"ephemeral_1h_input_tokens": 2000}, "server_tool_use": {"web_search_requests": 1}}
    assert prices.cost("claude-opus-5-5", USAGE | extras) == pytest.approx(0.004 + 0.002 + 0.016 + 0.002 + 0.01)


def test_a_price_in_the_config_wins():
    price = Price(input=1, output=10, cache_read=0)
    assert prices.cost("claude-opus-5-5", USAGE, price) == pytest.approx(0.001 + 0.002 + 0.001)


@pytest.mark.parametrize(
    ("model_id", "rate"),
    [
        ("global.anthropic.claude-opus-5-5", 4),
        ("us.anthropic.claude-opus-5-5", 4.4),
        ("us-gov.anthropic.claude-opus-5-5", 4),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0", 1.1),
        ("claude-haiku-4-5@20251001", 1),
    ],
)
def test_a_clouds_model_id_has_its_price(model_id, rate):
    assert prices.cost(model_id, {"input_tokens": 1000}) == pytest.approx(rate / 1000)


async def test_strict_is_given_up_at_the_compilation_limit(api, start):
    api.will(Reply(status=429, error_code="schema_compilation_rate_limit_exceeded"), "Done")
    assert (await ask(await start())).text == "Done"
    assert ["'strict'" in str(body) for body in api.bodies] == [True, False]


async def test_a_reply_has_to_fit_into_a_small_window_beside_its_prompt(api, start, home, person):
    home.configure(model={"context_window": 16384})
    api.will("Done", "Done")
    await ask(host := await start("--model", "local"))
    await ask(host, "word " * 1500)
    for body, reply in zip(api.bodies, person.saw(ReplyReceived), strict=True):
        assert 4096 <= body["max_tokens"] <= 16384 - prompt_tokens(reply.usage)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(status=404, error="No endpoints found that support image input"),
        Reply(status=404, error="Not found"),
        Reply(status=500, error="image input is not supported"),
        Reply(status=400, error="local is not a multimodal model"),
    ],
)
async def test_a_text_only_model_gets_a_note_in_place_of_an_image(api, start, home, refusal):
    serve_an_image(home)
    api.script = lambda body: refusal if image_count(body) else api.next_reply(body)
    api.will([call("bank__lookup")], "Done")
    assert (await ask(await start("--model", "local"))).text == "Done"
    assert len(api.bodies) == 3


async def test_a_foreign_call_id_stays_for_its_model_and_is_made_valid_for_claude(api, start, bank):
    api.strict, api.models = False, []
    api.will([call("bank__lookup") | {"id": "functions.lookup:0"}], "One", "Two")
    await ask(await start("--model", "kimi"))
    assert api.results()[0]["tool_use_id"] == "functions.lookup:0" and api.take_refusals()
    assert (await ask(await start("--continue", "--model", "claude-opus-5-5"))).text == "Two"


async def test_the_container_lasts_across_prompts_and_processes_until_it_expires(api, start, home, person):
    home.configure(model={"server_tools": ["code_execution"]})
    expired = Reply(status=400, error="Container container_1 has expired")
    api.will(Reply([text("Saved")], container="container_1"), "Chat", expired, "Gone")
    await ask(host := await start())
    await ask(host)
    assert (await ask(await start("--continue"))).text == "Gone"
    assert [body.get("container") for body in api.bodies] == [None, "container_1", "container_1", None]
    assert "container has expired" in person.notices
