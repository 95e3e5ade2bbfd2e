import pytest

from tests.support.hosts import Frame, fill


@pytest.fixture
def new_frame(user, website, client, settings):
    """Registered, and neither crawled nor updated."""
    settings.RATE_LIMITS = False
    fill(website)
    return Frame(user, website, client)


@pytest.fixture
def frame(new_frame):
    assert new_frame.update().error == ""
    return new_frame
