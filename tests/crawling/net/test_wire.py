"""Servers that misbehave."""

import asyncio
import gzip
import socket
import ssl
import threading
import time
import tracemalloc
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crawling.net import watchdog
from crawling.net.fetcher import Fetcher, fetch_now
from crawling.net.messages import Request
from tests.support.fetching import failure_of
from tests.support.website import Reply

OK = b"HTTP/1.1 200 OK\r\n"


def raw(start, repeated=b"", pause=0):
    def page(_, handler):
        handler.wfile.write(start)
        while repeated:
            handler.wfile.write(repeated)
            time.sleep(pause)

    return page


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in [("TICK", 0.0625), ("ANSWER_SECONDS", 1), ("TRICKLE_SECONDS", 0.5)]:
        monkeypatch.setattr(watchdog, name, seconds)


@pytest.mark.parametrize(
    ("page", "kind", "cause"),
    [
        (raw(OK + b"\r\n", b"x" * 65536), "too-large", "larger than 32 MB"),
        (raw(OK + b"Content-Length: 99999999999\r\n\r\n"), "too-large", "larger than 32 MB"),
        (raw(OK + b"Content-Length: 99\r\n\r\nhalf"), "protocol", "broke off"),
        (raw(OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"), "protocol", "broke off"),
        (raw(OK + b"X: ", b"x" * 4096), "protocol", "headers are too long"),
        (raw(OK, b"X: y\r\n" * 100), "protocol", "headers are too long"),
        (raw(b"220 mail ready\r\n\r\n"), "protocol", "not valid HTTP"),
        (Reply("plain text", headers={"Content-Encoding": "gzip"}), "protocol", "compression"),
    ],
)
def test_a_broken_answer_has_a_named_cause(website, page, kind, cause):
    website["/"] = page
    error = failure_of(website.url())
    assert error.kind == kind
    assert cause in str(error)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (raw(OK + b"X: ", b"x", 0.05), "no answer within 1 s"),
        (raw(OK + b"\r\n", b"x", 0.05), "too slowly"),
        (raw(OK + b"\r\n", b"x" * 8192, 0.02), "not complete after 1.5 s"),
    ],
)
def test_a_slow_answer_is_given_up(website, impatient, page, cause):
    website["/"] = page
    error = failure_of(website.url(), max_seconds=1.5)
    assert error.kind == "timeout"
    assert cause in str(error)


def test_time_with_the_loop_stopped_is_not_the_servers_fault(website, impatient):
    asked, resumed = threading.Event(), threading.Event()
    website["/"] = lambda *_: asked.set() or (resumed.wait() and "late")

    async def fetch():
        async with Fetcher() as fetcher:
            task = asyncio.create_task(fetcher.fetch(Request(website.url())))
            await asyncio.to_thread(asked.wait)
            time.sleep(watchdog.ANSWER_SECONDS * 1.2)
            resumed.set()
            return await task

    assert asyncio.run(fetch()).body == b"late"


def test_a_compression_bomb_is_never_unpacked_whole(website):
    website["/"] = Reply(gzip.compress(bytes(2**26)), headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        error = failure_of(website.url(), max_bytes=2**20)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()
    assert "larger than 1 MB when unpacked" in str(error)


def test_a_body_at_the_cap_and_a_long_header_are_accepted(website):
    website["/"] = Reply("x" * 100, headers={"Content-Security-Policy": "a " * 10_000})
    assert len(fetch_now(Request(website.url(), max_bytes=100)).body) == 100
    assert failure_of(website.url(), max_bytes=99).kind == "too-large"


def test_a_dead_host_is_the_cause_and_not_robots_txt():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{closed.getsockname()[1]}"
        error = failure_of(f"{origin}/page")
    assert error.kind == "connect"
    assert str(error).startswith(f"Cannot reach {origin}: connection refused")


def test_a_bad_certificate_is_named(website, tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    start, end = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, start, end)
    pem = serialization.Encoding.PEM
    (tmp_path / "pem").write_bytes(
        certificate.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pem")
    website._server.socket = context.wrap_socket(website._server.socket, server_side=True)
    error = failure_of(website.url().replace("http", "https"))
    assert error.kind == "tls"
    assert "certificate is not valid (self" in str(error)
