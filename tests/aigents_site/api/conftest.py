import pytest

from tests.support.belongings import cut_off


@pytest.fixture
def no_network(monkeypatch, settings):
    settings.RATE_LIMITS = False
    attempts = cut_off(monkeypatch)
    yield
    assert attempts == []
