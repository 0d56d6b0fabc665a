import asyncio
import json
import webbrowser
from pathlib import Path

import httpx2
import pytest

from tests.fakes import keyrings
from tests.mcp_client.rig import Rig, browse, said
from turnstile.base.errors import TurnstileError
from turnstile.config import project
from turnstile.config.settings import OAuthClient


@pytest.fixture(autouse=True)
def keyring(monkeypatch):
    keyrings.use(monkeypatch, keyrings.FileKeyring)


@pytest.fixture
async def server(rig):
    """One that has been signed in to."""
    await rig.connect(server := rig.web("oauth"))
    await rig.pool.login("s", browse)
    return server


@pytest.fixture
async def elsewhere(rig, server):
    """A second host, which shares only files with the first."""
    other = Rig(rig.folder)
    await other.connect(server)
    yield other
    await other.close()


async def test_a_server_waits_for_the_person_to_sign_in_and_out(rig):
    info = await rig.connect(rig.web("oauth"))
    assert info.state == "needs_login" and "turnstile mcp login s" in info.error
    await rig.pool.login("s", browse)
    assert (await rig.call("echo")).outcome == "done"
    await rig.pool.logout("s")
    await rig.state("needs_login")
    assert rig.received("revoke")


async def test_tokens_are_in_no_file_and_no_result(rig, server, home):
    state = rig.set_web()
    [access], [refresh] = state["access"], state["refresh"]
    kept = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert access[:40].encode() not in kept and refresh.encode() not in kept
    assert json.loads(said(await rig.call("echo", token=access))) == {"token": "[secret]"}


async def test_calls_from_two_hosts_share_one_refresh(rig, elsewhere):
    rig.set_web(access={})
    results = await asyncio.gather(*(host.call("echo") for host in (rig, elsewhere) for _ in range(3)))
    assert {result.outcome for result in results} == {"done"}
    assert len(rig.received("refresh_token")) == 1 and len(rig.received("tools/call")) == 6


async def test_tokens_survive_an_outage_of_the_authorization_server(rig, server):
    rig.set_web(access={}, outage=True)
    assert (await rig.call("echo")).outcome == "not_started"
    rig.set_web(outage=False)
    async with asyncio.timeout(30):
        while (await rig.call("echo")).outcome != "done":  # The SDK backs off first.
            await asyncio.sleep(0.1)
    assert len(rig.received("authorization_code")) == 1


async def test_a_lapsed_sign_in_is_reported_and_a_new_one_is_picked_up_from_elsewhere(rig, elsewhere):
    rig.set_web(access={}, refresh={})
    result = await rig.call("echo")
    assert result.outcome == "not_started" and "turnstile mcp login s" in said(result)
    await rig.state("needs_login")
    await elsewhere.pool.login("s", browse)
    assert (await rig.call("echo")).outcome == "done"


async def test_the_next_sign_in_asks_for_the_scope_that_a_call_lacked(rig, elsewhere):
    rig.set_web(needs="write")
    assert "further permissions" in said(await rig.call("echo"))
    assert rig.info().state == "ready"
    await elsewhere.pool.login("s", browse)
    assert (await rig.call("echo")).outcome == "done"


async def test_a_registered_client_stays_with_its_first_issuer(rig):
    await rig.connect(rig.web("oauth", "no-registration"))
    with pytest.raises(TurnstileError, match="client_id"):
        await rig.pool.login("s", browse)
    rig.kill_web()
    await rig.connect(rig.web("oauth", "no-registration", oauth=OAuthClient("ours", "our-client-secret")))
    await rig.pool.login("s", browse)
    rig.set_web(access={})
    assert (await rig.call("echo")).outcome == "done"
    rig.set_web(issuer="/other")
    with pytest.raises(TurnstileError, match="failed"):
        await rig.pool.login("s", browse)
    assert len(rig.received("authorization_code")) == 1


async def test_a_denied_sign_in_says_so(rig):
    await rig.connect(rig.web("oauth", "denies"))
    with pytest.raises(TurnstileError, match="denied"):
        await rig.pool.login("s", browse)


async def test_a_locked_keyring_stops_only_what_needs_it(rig, monkeypatch):
    keyrings.use(monkeypatch, keyrings.LockedKeyring)
    assert (await rig.connect(rig.web())).state == "ready"
    with pytest.raises(TurnstileError, match="locked"):
        await rig.pool.login("s", browse)
    assert not rig.received("authorization_code")


@pytest.fixture
def url(tmp_path, monkeypatch):
    """Of a server that wants a sign-in, to which the browser agrees."""
    monkeypatch.setattr(webbrowser, "open", lambda url: httpx2.get(url, follow_redirects=True, trust_env=False))
    rig = Rig(tmp_path)
    yield rig.web("oauth").url
    rig.kill_web()


def test_the_commands_sign_in_and_out(url, home, cli):
    home.configure(servers={"s": {"url": url}})
    assert cli("mcp", "login", "s").status == cli("call", "s.echo").status == cli("mcp", "logout", "s").status == 0
    refused = cli("call", "s.echo")
    assert refused.status != 0 and "turnstile mcp login s" in refused.err
    assert cli("mcp", "login", "loans").status == cli("mcp", "logout", "missing").status == 2


def test_a_projects_server_can_be_signed_in_to_only_after_consent(url, cli):
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"s": {"url": url}}}))
    assert cli("mcp", "login", "s").status == 2
    project.consent(project.find(Path.cwd()))
    assert cli("mcp", "login", "s").status == 0
