"""Each cloud's own client, with dummy credentials and a loopback address."""

import json
import os
import sys
from pathlib import Path

import pytest
from azure.core.credentials import AccessToken
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes.api import FakeAPI, Reply, call, text
from tests.fakes.clouds import BedrockHandler, VertexHandler
from tests.fakes.world import ask


@pytest.fixture
def cloud(api, monkeypatch, tmp_path):
    """A second endpoint, beside the one that stands for Anthropic's and must hear nothing."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_", "AZURE_")):
            monkeypatch.delenv(name)
    # These keep the libraries from looking for real credentials.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"):
        monkeypatch.setenv(name, str(tmp_path / name))
    fake = FakeAPI()
    for name in ("BEDROCK", "BEDROCK_MANTLE", "VERTEX", "FOUNDRY"):
        monkeypatch.setenv(f"ANTHROPIC_{name}_BASE_URL", fake.url)
    yield fake
    fake.close()
    assert fake.take_refusals() == [] and api.exchanges == []
    assert not any(os.environ["ANTHROPIC_API_KEY"] in str(exchange.headers) for exchange in fake.exchanges)


@pytest.fixture
def use(monkeypatch):
    def use(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return use


@pytest.fixture
def mantle(cloud, use):
    use(CLAUDE_CODE_USE_MANTLE="1", AWS_REGION="eu-west-1", AWS_BEARER_TOKEN_BEDROCK="dummy-token")


@pytest.fixture
def bedrock(cloud, use):
    cloud.RequestHandlerClass = BedrockHandler
    use(CLAUDE_CODE_USE_BEDROCK="1", AWS_REGION="eu-west-1", AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy")


@pytest.fixture
def vertex(cloud, use):
    cloud.RequestHandlerClass = VertexHandler
    use(CLAUDE_CODE_USE_VERTEX="true", CLOUD_ML_REGION="eu")
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "acme", "client_email": "job@acme.test"}
    account |= {"private_key": key.decode(), "token_uri": f"{cloud.url}/token"}
    Path(os.environ["GOOGLE_APPLICATION_CREDENTIALS"]).write_text(json.dumps(account))


@pytest.fixture
def foundry(cloud, use, home):
    home.configure(model={"provider": "foundry"})
    use(ANTHROPIC_FOUNDRY_API_KEY="dummy-token")


@pytest.mark.parametrize(
    ("provider", "path", "model", "credentials"),
    [
        ("bedrock", "/model/", "eu.anthropic.claude-opus-5-5", "AWS4-HMAC-SHA256 Credential=dummy/"),
        ("mantle", "/v1/messages", "anthropic.claude-opus-5-5", "Bearer dummy-token"),
        ("vertex", "/projects/acme/locations/eu/publishers/anthropic/", "claude-opus-5-5", "Bearer dummy-"),
        ("foundry", "/v1/messages", "claude-opus-5-5", "'api-key': 'dummy-token'"),
    ],
)
def test_a_job_runs_and_is_priced(cli, cloud, bank, request, no_backoff, provider, path, model, credentials):
    request.getfixturevalue(provider)
    cloud.will([call("bank__lookup", key=1)], Reply([text("Cut")], cut="overloaded"), "Done")
    result = json.loads(cli("-p", "Go", "--output-format", "json").out)
    assert result["result"] == "Done" and result["total_cost_usd"] > 0 and len(bank.calls()) == 1
    last = cloud.exchanges[-1]
    assert last.path.startswith(path) and last.body["model"] == model and credentials in str(last.headers)
    doctor = cli("doctor")
    assert doctor.status == 0 and provider.replace("mantle", "bedrock") in doctor.out


async def test_foundry_signs_in_with_azure_when_it_has_no_key(cloud, foundry, start, monkeypatch):
    class Credential:
        def get_token(self, *scopes, **_):
            return AccessToken(f"for {scopes[0]}", 2**40)

    monkeypatch.delenv("ANTHROPIC_FOUNDRY_API_KEY")
    monkeypatch.setattr("azure.identity.DefaultAzureCredential", Credential)
    cloud.will("Done")
    await ask(await start())
    assert cloud.exchanges[0].headers["authorization"] == "Bearer for https://ai.azure.com/.default"


@pytest.mark.parametrize(("provider", "kept"), [("bedrock", []), ("vertex", ["web_search_20250305"])])
def test_what_a_cloud_lacks_is_left_out_with_a_notice(cli, cloud, home, request, provider, kept):
    request.getfixturevalue(provider)
    home.configure(model={"server_tools": ["web_search", "web_fetch", "code_execution"]})
    cloud.will("Done")
    assert f"{provider.title()} has no web_fetch" in cli("-p", "Go").err
    assert [tool["type"] for tool in cloud.bodies[0]["tools"] if "type" in tool][1:] == kept


def test_a_conversation_on_a_cloud_does_not_move_to_anthropic_with_the_shell(cli, cloud, bedrock, bank, monkeypatch):
    cloud.will([call("bank__pay", amount=5)], "Paid")
    job = json.loads(cli("-p", "Go", "--output-format", "json").out)
    monkeypatch.delenv("CLAUDE_CODE_USE_BEDROCK")
    for words in (["approve", job["approve_id"]], ["-p", "--resume", job["session_id"], "--fork-session", "More"]):
        done = cli(*words)
        assert done.status == 2 and "CLAUDE_CODE_USE_BEDROCK=1" in done.err and not bank.calls()
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert cli("approve", job["approve_id"]).out == "Paid\n"


def test_a_gateway_can_sign_in_for_a_cloud(cli, cloud, bedrock, use):
    use(CLAUDE_CODE_SKIP_BEDROCK_AUTH="1", ANTHROPIC_AUTH_TOKEN="dummy-token")
    cloud.will("Done")
    assert cli("-p", "Go").out == "Done\n" and cloud.exchanges[0].headers["authorization"] == "Bearer dummy-token"


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, "Set AWS_REGION"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "us-east-1"}, "aws sso login"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "mistyped"}, "mistyped"),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, "Set CLOUD_ML_REGION"),
        ({"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "eu"}, "gcloud auth"),
        ({"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_BASE_URL": ""}, "ANTHROPIC_FOUNDRY_RESOURCE"),
        ({"CLAUDE_CODE_USE_VERTEX": "1", "CLAUDE_CODE_USE_BEDROCK": "1"}, "different providers"),
        ({"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1"}, "nothing was sent"),
    ],
)
def test_a_cloud_that_is_not_set_up_says_what_is_missing(cli, cloud, use, variables, words):
    use(**variables)
    job, doctor = cli("-p", "Go"), cli("doctor")
    assert (job.status, doctor.status) == (2, 1) and words in job.err and words in doctor.out


def test_a_missing_extra_is_named(cli, cloud, bedrock, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.delitem(sys.modules, "turnstile.claude.providers.bedrock", raising=False)
    assert "'.[bedrock]'" in cli("-p", "Go").err


async def test_signing_in_takes_effect_without_a_restart(cloud, bedrock, start, monkeypatch):
    monkeypatch.delenv("AWS_REGION")
    cloud.will("Done")
    host = await start()
    assert "AWS_REGION" in (await ask(host)).text
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    assert (await ask(host)).text == "Done"


def test_a_key_is_not_taken_for_a_cloud(cli, bedrock):
    assert "its own sign-in" in cli("auth", "login", stdin=b"a-key").err
