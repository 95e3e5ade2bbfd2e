"""Installations on either set-up, each with a migrated store of its own."""

import shutil
import socket

import pytest

from tests.support.installation import Installation
from tests.support.servers import LARGE, shared_postgres, shared_redis


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only(why): left out of `make test-large`")
    config.addinivalue_line("markers", "postgres_only(why): left out of `make test`")
    config.addinivalue_line("markers", "once: chooses its own set-up, so only `make test` runs it")


def pytest_collection_modifyitems(config, items):
    marks = ("sqlite_only", "once") if LARGE else ("postgres_only",)
    left_out = {item for item in items if any(map(item.get_closest_marker, marks))}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish():
    """xdist may kill a process before its exit handlers have run."""
    for shared in (shared_postgres, shared_redis):
        if shared.cache_info().currsize:
            shared().close()


def migrated(installation):
    result = installation("migrate", "--skip-checks")
    assert result.returncode == 0, result.stderr
    return installation


@pytest.fixture(scope="session")
def postgres():
    """Shared by all tests of a process. One that restarts a server makes its own `Postgres()`."""
    return shared_postgres()


@pytest.fixture(autouse=LARGE)
def empty_redis():
    """The product in the tests' own process leaves messages and counters there."""
    with socket.create_connection(("127.0.0.1", shared_redis().port)) as client:
        client.sendall(b"FLUSHDB\r\n")
        client.recv(16)


@pytest.fixture
def redis_url():
    return shared_redis().new_url()


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory):
    return migrated(Installation(tmp_path_factory.mktemp("migrated"))).folder


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory, postgres):
    url = postgres.new_url()
    migrated(Installation.large(tmp_path_factory.mktemp("migrating"), url))
    return url


@pytest.fixture
def database_url(postgres, migrated_database):
    """A migrated PostgreSQL database that holds nothing else."""
    url = postgres.new_url(like=migrated_database)
    yield url
    postgres.drop(url)


@pytest.fixture
def small_aigents(migrated_folder, tmp_path):
    return Installation(shutil.copytree(migrated_folder, tmp_path / "data"))


@pytest.fixture
def large_aigents(database_url, redis_url, tmp_path):
    return Installation.large(tmp_path / "large-data", database_url, redis_url)


@pytest.fixture
def aigents(request):
    """On SQLite, or under `make test-large` on PostgreSQL with Redis."""
    return request.getfixturevalue("large_aigents" if LARGE else "small_aigents")
