import io
import os
from argparse import Namespace
from collections import namedtuple

import pytest
from hypothesis import HealthCheck, settings

from tests.fakes.api import FakeAPI
from tests.fakes.world import Home, Person
from turnstile.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

Done = namedtuple("Done", "status out err")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps each test from the machine's keys, keyring, skills, config and state."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_SKIP_", "OTEL_")) or name == "NO_COLOR":
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TURNSTILE_HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "xdg"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setattr("turnstile.config.guidance.SHARED_SKILLS", str(folder / "shared skills"))
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    return Home(folder)


@pytest.fixture
def api(monkeypatch):
    fake = FakeAPI()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-dummy-00000000000000000000")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", fake.url)
    yield fake
    fake.close()
    assert fake.take_refusals() == []


@pytest.fixture
def person():
    return Person()


@pytest.fixture
async def start(api, person):
    """Starts the whole host, less its interface, with the given flags. Starting another closes the one before."""
    from turnstile.cli.chat import start_backend
    from turnstile.cli.parser import parse

    backends = []

    async def start(*argv):
        if backends:
            await backends.pop().host.close()
        parse(argv, args := Namespace())
        backend, _ = await start_backend(args, approve=person.approve, elicit=person.elicit, listen=person.listen)
        backends.append(backend)
        return backend

    yield start
    for backend in backends:
        await backend.host.close()


@pytest.fixture
def bank(home):
    """A trusted scripted server with a read, `lookup`, and a write, `pay`."""
    home.add_server()
    return home


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr("turnstile.claude.model.FIRST_DELAY", 0.001)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process, which has the SDKs loaded already."""

    def cli(*argv, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        return Done(run(list(map(str, argv))), *capsys.readouterr())

    return cli
