import os

import httpx2
import pytest

from tests.fakes.proxies import FakeProxy, serve_with_tls
from turnstile.base.network import ConnectFailed, Transport, proxy_for


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def proxy(api):
    with FakeProxy(api.server_port) as proxy:
        yield proxy


async def get(address):
    async with httpx2.AsyncClient(transport=Transport()) as client:
        return (await client.get(f"{address}/v1/models")).status_code


async def failure(address):
    with pytest.raises(ConnectFailed) as raised:
        await get(address)
    return raised.value


@pytest.mark.parametrize(
    ("url", "no_proxy", "direct"),
    [
        *((f"http://{host}:80", "", True) for host in ("localhost", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0")),
        ("https://a.corp.example", "[::1],corp.example", True),
        ("https://a.corp.example", "*.CORP.example", True),
        ("https://a.corp.example", "other, .corp.example:443", True),
        ("https://a.corp.example", "https://a.corp.example", True),
        ("https://a.corp.example", "other,*", True),
        ("https://192.0.2.7", "192.0.2.0/24", True),
        ("https://[2001:db8::1]:8443", "[2001:db8::1]:8443", True),
        ("https://[2001:db8::1]", "2001:db8::/32", True),
        ("https://a.corp.example", "orp.example,corp.example:8443,192.0.2.0/24,::1,[,:::,,<local>", False),
        ("https://localhost.example", "", False),
    ],
)
def test_this_machine_and_what_no_proxy_lists_are_reached_directly(monkeypatch, url, no_proxy, direct):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(httpx2.URL(url)) is None) == direct


@pytest.mark.parametrize("scheme", ["", "http://", "socks://", "socks5://", "socks5h://"])
async def test_a_private_certificate_behind_a_proxy_is_named_until_trusted(api, proxy, monkeypatch, tmp_path, scheme):
    serve_with_tls(api, "gateway.test", tmp_path / "company.pem")
    monkeypatch.setenv("ALL_PROXY", scheme + proxy.address)
    untrusted = await failure("https://gateway.test")
    assert untrusted.lasting and "certificate is not trusted" in str(untrusted) and "SSL_CERT_FILE" in str(untrusted)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    assert await get("https://gateway.test") == 200 and len(proxy.seen) == 2


@pytest.mark.parametrize(
    ("variable", "value"),
    [("SSL_CERT_FILE", "missing.pem"), ("SSL_CERT_FILE", __file__), ("all_proxy", "socks4://a"), ("all_proxy", ":x")],
)
async def test_a_bad_setting_is_named_and_fails_only_what_needs_it(api, proxy, monkeypatch, variable, value):
    monkeypatch.setenv("ALL_PROXY", proxy.address)
    monkeypatch.setenv(variable, value)
    assert await get(api.url) == 200
    error = await failure("https://gateway.test")
    assert error.lasting and variable.upper() in str(error).upper() and not proxy.seen


@pytest.mark.parametrize(
    ("scheme", "refusal", "words", "lasting"),
    [
        ("http", b"407 Proxy Authentication Required", "407", True),
        ("http", b"502 Bad Gateway", "502", False),
        ("socks5", b"400 Bad Request", "Check the proxy", True),
    ],
)
async def test_a_proxy_that_refuses_is_named_without_its_password(proxy, monkeypatch, scheme, refusal, words, lasting):
    proxy.refusal = refusal
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://ada:hunter2@{proxy.address}")
    error = await failure("https://gateway.test")
    assert words in str(error) and proxy.address in str(error) and "hunter2" not in str(error)
    assert error.lasting == lasting


async def test_https_to_a_plain_server_fails_at_once(proxy):
    proxy.refusal = b"400 Bad Request"
    error = await failure(f"https://{proxy.address}")
    assert error.lasting and "start with http://" in str(error)
