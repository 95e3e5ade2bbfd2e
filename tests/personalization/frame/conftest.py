import pytest

from aigents_lib.jobs import JOBS, Job
from personalization.frame import tasks
from tests.support.hosts import Frame, fill
from tests.support.website import Reply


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


@pytest.fixture
def tagged(new_frame, live_server, settings):
    """Its pages carry the tag, under a policy that allows nothing else."""
    settings.PUBLIC_URL = ours = live_server.url
    fill(new_frame.website, head=new_frame.host.tag)
    policy = (
        f"default-src 'none'; script-src {ours}; connect-src {ours}; img-src {ours}; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
    for path, body in new_frame.website.pages.items():
        new_frame.website[path] = Reply(body, headers={"Content-Security-Policy": policy})
    return new_frame


@pytest.fixture
def work_off(monkeypatch):
    """Runs the scheduler once, then every job of the frame that follows from it."""
    queue = []
    monkeypatch.setattr(Job, "enqueue", lambda job, *args: queue.append((job.name, args)))

    def work_off():
        tasks.enqueue_due()
        while queue:
            name, args = queue.pop(0)
            if name.startswith(tasks.__name__):
                JOBS[name](*args)

    return work_off
