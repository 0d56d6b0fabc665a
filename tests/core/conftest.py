import pytest

from tests.fakes.memory import Memory


@pytest.fixture
def memory():
    yield (memory := Memory())
    assert [exchange.refused for exchange in memory.model.exchanges if exchange.refused] == []
