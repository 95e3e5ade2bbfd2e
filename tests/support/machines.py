"""A large set-up whose every process has a data folder of its own, as on a machine of its own."""

import itertools
import json
from contextlib import suppress
from urllib.request import Request

import psutil

from tests.support.installation import Installation
from tests.support.servers import query
from tests.support.serving import Running, fetch


class Machines:
    def __init__(self, folder, database_url, redis_url, **env):
        self.folder, self.database_url, self.redis_url = folder, database_url, redis_url
        self.env, self.running, self._numbers = env, [], itertools.count()

    def new(self):
        folder = self.folder / f"machine{next(self._numbers)}"
        machine = Installation.large(folder, self.database_url, self.redis_url)
        machine.env |= self.env
        return machine

    def start(self, *args, **env):
        machine = self.new()
        self.running.append(Running(machine, args, machine.folder.with_suffix(".log"), **env))
        return self.running[-1]

    def query(self, sql, params=None):
        return query(self.database_url, sql, params)

    def kill(self, running):
        """As when the machine loses its power."""
        running.process.suspend()
        for process in [*running.process.children(recursive=True), running.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        running.process.wait()

    def close(self):
        for running in self.running:
            if running.process.poll() is None:
                self.kill(running)

    @property
    def output(self):
        return "".join(running.output for running in self.running)


class Api:
    def __init__(self, url, token):
        self.url = f"{url}/api/v1"
        self.headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}

    def __call__(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with fetch(Request(f"{self.url}/{path}", data, self.headers)) as answer:
            return json.load(answer)
