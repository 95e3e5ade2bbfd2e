"""A running `aigents serve`, or one of its parts, and a client of the API."""

import re
import subprocess
import time
from contextlib import suppress
from functools import partial
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

fetch = partial(build_opener(ProxyHandler({})).open, timeout=90)


def eventually(check, seconds=90):
    """The first true result of `check()`, for what another process brings about."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Running:
    """A command that runs until it is stopped. `output` is all that it has printed."""

    def __init__(self, installation, args, log, cwd=None, **env):
        self.log = log
        with log.open("w") as file:
            self.process = psutil.Popen(
                [*installation.command, *map(str, args)],
                env={**installation.env, **env},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def wait_for(self, pattern):
        eventually(lambda: re.search(pattern, self.output) or self.process.poll() is not None)
        found = re.search(pattern, self.output)
        assert found, self.output
        return found

    @property
    def url(self):
        return self.wait_for(r"serving at (\S+)\s")[1]

    @property
    def link(self):
        """The owner's one-time link, or None."""
        self.wait_for("Ctrl-C")
        found = re.search(r"\S+/set-password/\S+", self.output)
        return found and found[0]

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
        return self.process.wait(60)


@pytest.fixture
def start(aigents, tmp_path):
    """`start("worker", cwd=..., VARIABLE="value")` runs a command on the `aigents` folder."""
    started = []

    def start(*args, **options):
        started.append(Running(aigents, args, tmp_path / f"{len(started)}.log", **options))
        return started[-1]

    yield start
    for running in started:
        running.stop()
        print(running.output)


@pytest.fixture
def served(start):
    server = start("serve", "--port", "0")
    with fetch(f"{server.url}/health") as answer:
        assert answer.status == 200
    return server


@pytest.fixture
def api_as(db):
    from rest_framework.test import APIClient

    from aigents_site.accounts.tokens import new_token

    return lambda user: APIClient(HTTP_AUTHORIZATION=f"Token {new_token(user, 'Tests')}")


@pytest.fixture
def api(api_as, user):
    return api_as(user)
