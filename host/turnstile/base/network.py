"""The way out to the network, for the API, remote servers and sign-ins alike: proxies, certificates, and what a
failed connection means."""

import ipaddress
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx2

from turnstile.base import background

PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
DEFAULT_PORTS = {"http": 80, "https": 443}
NO_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=100)


class ConnectFailed(httpx2.ConnectError):
    """Nothing was sent. The message gives the cause and the way out."""

    def __init__(self, message: str, *, lasting: bool) -> None:
        super().__init__(message)
        self.lasting = lasting
        """Another try would fail in the same way."""


@dataclass(frozen=True)
class Proxy:
    """A proxy, and the setting that names it."""

    url: httpx2.URL
    source: str

    def __str__(self) -> str:
        return f"the proxy {origin(self.url)} (from {self.source})"


class Transport(httpx2.AsyncBaseTransport):
    """Sends each request directly or through its proxy. A setting that a request does not need cannot fail it."""

    def __init__(self, limits: httpx2.Limits = NO_LIMITS) -> None:
        self._limits = limits
        self._routes: dict[str, tuple[Proxy | None, httpx2.AsyncHTTPTransport]] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        address = origin(request.url)
        if address not in self._routes:
            # Loading the certificates would hold up a keystroke.
            route = await background.in_thread(lambda: self._route_to(request.url))
            self._routes.setdefault(address, route)
        proxy, transport = self._routes[address]
        try:
            return await transport.handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _explained(error, address, proxy) from error

    async def aclose(self) -> None:
        for _, transport in self._routes.values():
            await transport.aclose()

    def _route_to(self, url: httpx2.URL) -> tuple[Proxy | None, httpx2.AsyncHTTPTransport]:
        proxy, way = proxy_for(url), None
        if proxy:
            way = httpx2.Proxy(proxy.url, ssl_context=certificates() if proxy.url.scheme == "https" else None)
        trusted = certificates() if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return proxy, httpx2.AsyncHTTPTransport(verify=trusted, proxy=way, limits=self._limits)


def origin(url: httpx2.URL) -> str:
    """Without any password, path or query, which may hold a secret."""
    return f"{url.scheme}://{url.netloc.decode()}"


def proxy_for(url: httpx2.URL) -> Proxy | None:
    """As the environment says or, on macOS and Windows, the system's settings."""
    settings = getproxies()
    kind = next(filter(settings.get, (url.scheme, "all")), None)
    if not kind or _is_this_machine(url.host) or proxy_bypass(url.host):
        return None
    if any(_covers(entry, url) for entry in settings.get("no", "").lower().replace(",", " ").split()):
        return None
    variables = (f"{kind}_proxy", f"{kind.upper()}_PROXY")
    source = next(filter(os.environ.get, variables), "the system's settings")
    written = settings[kind].strip().replace("socks://", "socks5://")  # As GNOME spells it.
    with suppress(httpx2.InvalidURL):
        address = httpx2.URL(written if "://" in written else f"http://{written}")
        if address.scheme in PROXY_SCHEMES and address.host:
            return Proxy(address, source)
    advice = f"Write it like http://proxy:3128 or socks5://proxy:1080, or add {url.host} to NO_PROXY."
    raise ConnectFailed(f"The proxy in {source} cannot be used. {advice}", lasting=True)


def certificates() -> ssl.SSLContext:
    """Trusts what the system does, and what SSL_CERT_FILE and SSL_CERT_DIR add."""
    return _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _certificates(file: str | None, folder: str | None) -> ssl.SSLContext:
    context = httpx2.create_ssl_context(trust_env=False)
    if folder:
        context.load_verify_locations(capath=folder)
    try:
        if file:
            context.load_verify_locations(cafile=file)
    except OSError as error:
        cause = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise ConnectFailed(f"SSL_CERT_FILE names {file}, which {cause}. Correct or unset it.", lasting=True) from None
    return context


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def _covers(entry: str, url: httpx2.URL) -> bool:
    """Whether an entry of NO_PROXY does: `*`, a network, an address or a domain, the last two perhaps with a port."""
    with suppress(ValueError):
        network = ipaddress.ip_network(entry, strict=False)
        return ipaddress.ip_address(url.host) in network
    with suppress(httpx2.InvalidURL):
        listed = httpx2.URL("//" + entry.rpartition("://")[2].lstrip("*."))
        in_domain = f".{url.host}".endswith(f".{listed.host}")
        return entry == "*" or (in_domain and listed.port in (None, url.port or DEFAULT_PORTS.get(url.scheme)))
    return False


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and what led to it, the root last."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _explained(error: httpx2.TransportError, address: str, proxy: Proxy | None) -> ConnectFailed:
    said = str(error).rstrip(".") or "no answer in time"
    advice = "Check the proxy, or add the host to NO_PROXY." if proxy else "Check the address and the network."
    # A proxy's 5xx is about the way on from there. Any other refusal is its policy, or a wrong password.
    lasting = isinstance(error, httpx2.ProxyError) and not said.startswith("5")
    for cause in causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            said, lasting = f"its certificate is not trusted ({getattr(cause, 'verify_message', '') or cause})", True
            advice = "If your company signs it, add its root certificate to the system's, or name it in SSL_CERT_FILE."
        elif isinstance(cause, ssl.SSLError) and (reason := getattr(cause, "reason", None)) and "EOF" not in reason:
            said, lasting = f"no secure connection could be agreed on ({reason})", True
            advice = "Check whether the address should start with http://."
        elif isinstance(cause, socket.gaierror):
            said = "the proxy's name is unknown" if proxy else "its name is unknown"
        elif isinstance(cause, ConnectionRefusedError):
            said = "it was refused"
    way = f" through {proxy}" if proxy else ""
    return ConnectFailed(f"The connection to {address}{way} failed: {said}. {advice}", lasting=lasting)
