"""PostgreSQL and Redis servers of our own on loopback, for tests and benchmarks."""

import atexit
import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from tests.support.programs import require

# `make test-large` sets it: every test then runs on PostgreSQL with Redis.
LARGE = bool(os.environ.get("TEST_LARGE"))


def free_port():
    """Below the range that the system hands to clients, so that it is free after a restart too."""
    while True:
        port = random.SystemRandom().randrange(15_000, 30_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Server:
    """Starts when it is made. `stop()` and `start()` keep its port; `close()` removes it."""

    stop_signal = signal.SIGKILL

    def __init__(self, *options):
        self.options = options
        self.folder = Path(tempfile.mkdtemp(prefix="aigents-server-"))
        self.port, self.process, self.run_as = free_port(), None, {}
        self._maker = os.getpid()
        atexit.register(self.close)
        self.prepare()
        self.start()

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("a") as file:
            self.process = subprocess.Popen(
                [*self.command(), *self.options],
                cwd=self.folder,
                stdout=file,
                stderr=file,
                **self.run_as,
            )
        while not self.answers():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.02)

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.stop_signal)
            self.process.wait()

    def close(self):
        if os.getpid() == self._maker:
            self.stop()
            shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Redis(Server):
    """It saves nothing, so it is empty after a restart."""

    DATABASES = 1024

    def prepare(self):
        self._numbers = itertools.cycle(range(1, self.DATABASES))

    def command(self):
        options = ["--port", self.port, "--bind", "127.0.0.1", "--databases", self.DATABASES]
        return [require("redis-server", "redis-server"), *map(str, options), "--save", ""]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as client:
            client.sendall(b"PING\r\n")
            return client.recv(16) == b"+PONG\r\n"
        return False

    def url(self, number=0):
        return f"redis://127.0.0.1:{self.port}/{number}"

    def new_url(self):
        return self.url(next(self._numbers))


class Postgres(Server):
    """It stops as in a crash: connections are cut, and the next start recovers from the log."""

    stop_signal = signal.SIGQUIT
    SETTINGS = (
        "listen_addresses=127.0.0.1",
        "unix_socket_directories=",
        "fsync=off",
        "full_page_writes=off",
        "max_connections=300",
    )

    def prepare(self):
        self._names = (f"store{number}" for number in itertools.count())
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.run_as = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        initdb = [postgres_program("initdb"), "-U", "aigents", "-A", "trust", "-E", "UTF8", "-N"]
        # Text sorts by the rules of a language, as on most servers, and not by code point.
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        for options in (locale, ["--no-locale"]):
            made = subprocess.run(
                [*initdb, *options, "data"],
                cwd=self.folder,
                capture_output=True,
                text=True,
                check=False,
                **self.run_as,
            )
            if made.returncode == 0:
                return
        raise AssertionError(made.stderr)

    def command(self):
        settings = [f"--{setting}" for setting in (*self.SETTINGS, f"port={self.port}")]
        return [postgres_program("postgres"), "-D", "data", *settings]

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            return bool(query(self.url(), "SELECT 1"))
        return False

    def url(self, name="postgres"):
        return f"postgres://aigents@127.0.0.1:{self.port}/{name}"

    def new_url(self, like=None):
        """A new database: empty, or a copy of the one at the URL `like`."""
        name, template = next(self._names), like.rpartition("/")[2] if like else "template1"
        query(self.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop(self, url):
        query(self.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def postgres_program(name):
    """On the PATH, as conda has it, or where Debian keeps the newest version."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda p: float(p.parent.name))
    folders = [*os.get_exec_path(), *map(str, reversed(debian))]
    server = require("postgres", "postgresql", path=os.pathsep.join(folders))
    return str(Path(server).resolve().with_name(name))


def query(url, sql, params=None):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, params)
        return cursor.fetchall() if cursor.description else []


shared_postgres = cache(Postgres)
shared_redis = cache(Redis)
