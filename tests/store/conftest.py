from contextlib import closing

import pytest

from turnstile.store.conversations import Store


@pytest.fixture
def store(home):
    with closing(Store(home.path)) as store:
        yield store
