import shutil
from typing import NamedTuple

import pytest

from tests.servers.support import serving
from turnstile_servers.common.database import Database
from turnstile_servers.loans.schema import FORMAT
from turnstile_servers.loans.seed import seed


class Served(NamedTuple):
    url: str
    path: object


@pytest.fixture(scope="session")
def seeded_book(tmp_path_factory):
    """A book that no test changes."""
    book = Database(tmp_path_factory.mktemp("seeded") / "loans.db", FORMAT)
    book.prepare(lambda db: seed(db, 500))
    return book


@pytest.fixture(scope="session")
def loan_server(tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "loans.db"
    with serving("loans", "--db", path) as url:
        yield Served(url, path)


@pytest.fixture
def loans(loan_server, seeded_book):
    """The shared server's URL. It holds no connection between calls, so each test can give it a fresh book."""
    shutil.copyfile(seeded_book.path, loan_server.path)
    return loan_server.url


@pytest.fixture
def book(loans, loan_server):
    """The file behind `loans`."""
    return loan_server.path
