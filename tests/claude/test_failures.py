import asyncio
import socket

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.clouds import TokenHandler
from tests.fakes.proxies import serve_with_tls
from tests.fakes.world import ask
from turnstile.core.events import RequestRetried

pytestmark = pytest.mark.usefixtures("no_backoff")
PAYMENT = [text("Paying."), call("bank__pay", amount=12345)]


@pytest.mark.parametrize(
    "failure",
    [
        *(Reply(status=status) for status in (408, 429, 500, 529)),
        *(Reply(PAYMENT, "tool_use", cut=cut) for cut in ("eof", "drop", "overloaded")),
    ],
)
async def test_a_passing_failure_is_retried_visibly_and_runs_no_call(api, start, bank, person, failure):
    api.will(failure, "Done")
    end = await ask(await start("--permission-mode", "allow-all"))
    assert (end.text, end.turns, bank.calls()) == ("Done", 1, [])
    assert len(person.saw(RequestRetried)) == 1 and api.bodies[0] == api.bodies[1]


async def test_retries_are_bounded_and_the_prompt_can_be_taken_up_again(api, start, person):
    api.will(*[Reply(status=529)] * 6, "Done")
    end = await ask(host := await start())
    delays = [retry.delay for retry in person.saw(RequestRetried)]
    assert end.status == "failed" and "overloaded" in end.text and delays == sorted(delays) and len(delays) == 5
    assert (await host.session.run()).text == "Done"


async def test_the_wait_that_the_api_asks_for_is_obeyed_and_can_be_interrupted(api, start, person):
    api.will(Reply(status=429, headers={"retry-after": "50"}))
    run = asyncio.create_task(ask(host := await start()))
    await person.until(RequestRetried)
    host.session.interrupt()
    assert (await run).status == "interrupted" and person.saw(RequestRetried)[0].delay == 50


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Reply(status=401), "key was not accepted"),
        (Reply(status=404, error="model: claude-opus-5-5"), "model: claude-opus-5-5. Check the model's name"),
        (Reply(status=404, raw="<html><style>a{}</style><h1>No route</h1>"), "/v1/messages with 404: No route."),
        (Reply(status=500, error="No GPU", headers={"x-should-retry": "false"}), "(status 500): No GPU"),
        (Reply(status=400, error="anthropic-workspace-id is required"), "Set model.workspace_id"),
        (Reply(status=403, raw='[{"error": {"message": "Not in this project"}}]'), ": Not in this project."),
        (Reply(status=403, raw='{"error": "Forbidden", "message": "Ask IT"}'), ": Ask IT."),
        (Reply(status=422, raw='{"detail": [{"msg": "Too odd"}]}'), "Too odd"),
        (Reply(status=400, raw='{"error": {"message": "Upstream", "metadata": {"raw": "Why"}}}'), "Upstream: Why"),
        (Reply(raw='data: {"error": {"code": 403, "message": "Moderated"}}\n\n'), "(status 403): Moderated"),
        (Reply(status=429, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "asks for a wait of"),
        (Reply(status=429, error_code="enforced_spend_limit_reached"), "spend limit"),
        (Reply(status=400, error="Your credit balance is too low"), "no credit left"),
        (Reply(status=429, headers={"retry-after": "86400"}), "86,400 seconds"),
        (Reply(status=403, error="No: sk-ant-dummy-00000000000000000000"), "No: [secret]"),
    ],
)
async def test_a_lasting_failure_is_one_plain_line_and_no_retry(api, start, failure, words):
    api.will(failure)
    end = await ask(await start())
    assert end.status == "failed" and words in end.text and "\n" not in end.text and len(api.bodies) == 1


async def test_an_endpoint_that_is_down_is_named(start, home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        home.configure(model={"base_url": (url := f"http://127.0.0.1:{unused.getsockname()[1]}")})
        assert f"The connection to {url} failed" in (await ask(await start())).text


@pytest.mark.parametrize("status", [429, 500])
async def test_the_endpoints_own_words_reach_the_person_and_the_log(api, start, person, caplog, status):
    api.will(*[Reply(status=status, error="Pool 7 is drained")] * 6)
    end = await ask(await start())
    assert all("Pool 7 is drained" in told for told in (end.text, person.saw(RequestRetried)[0].reason, caplog.text))


async def test_an_untrusted_certificate_gets_one_try(api, start, person, monkeypatch, tmp_path):
    serve_with_tls(api, "localhost", tmp_path / "company.pem")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url.replace("http:", "https:"))
    assert "certificate is not trusted" in (await ask(await start())).text
    assert not person.saw(RequestRetried)


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/messages"])
async def test_an_address_may_end_in_the_apis_own_path(api, start, home, path):
    home.configure(model={"base_url": f"{api.url}/gateway{path}"})
    api.will("Done")
    await ask(await start())
    assert api.exchanges[0].path == "/gateway/v1/messages"


async def test_a_workspace_comes_from_the_setting_or_else_the_variable(api, start, home, monkeypatch):
    api.will("Done", "Done")
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    await ask(await start())
    home.configure(model={"workspace_id": "wrkspc_2"})
    await ask(await start())
    assert [exchange.headers["anthropic-workspace-id"] for exchange in api.exchanges] == ["wrkspc_1", "wrkspc_2"]


@pytest.mark.parametrize(("refusals", "status"), [(1, "answered"), (2, "failed")])
async def test_a_refused_federation_token_is_renewed_once(api, start, monkeypatch, refusals, status):
    api.RequestHandlerClass = TokenHandler
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in ("IDENTITY_TOKEN", "FEDERATION_RULE_ID", "ORGANIZATION_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "dummy")
    api.will(*[Reply(status=401)] * refusals, "Done")
    assert (await ask(await start())).status == status
    assert len({exchange.headers["authorization"] for exchange in api.exchanges}) == len(api.exchanges) == 2
