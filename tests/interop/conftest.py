import pytest

from tests.fakes.api import call
from tests.fakes.world import ask


@pytest.fixture
def connect(start, home):
    """Starts the host with one real server, named `s`, whose definitions all go to the API in full."""

    async def connect(**server):
        home.configure(servers={"s": server}, context={"tool_tokens": 100_000})
        host = await start()
        await host.servers.settle()
        info = info_of(host)
        assert (info.state, info.error, info.malformed) == ("ready", "", {}), info.error
        return host

    return connect


@pytest.fixture
def use(api):
    """Has Claude call a tool of `s`, and returns the result as the API got it."""

    async def use(host, tool, /, **arguments):
        api.will([call(f"s__{tool}", **arguments)], "Done")
        assert (await ask(host)).status == "answered"
        [result] = api.results()
        return result

    return use


def info_of(host):
    return next(info for info in host.servers.infos() if info.name == "s")
