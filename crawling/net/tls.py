"""The certificates that we trust, loaded once and only when a request needs them."""

import os
import ssl
from functools import cache
from importlib import import_module


@cache
def client_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def import_aiohttp_quickly() -> None:
    """Its import loads all certificates twice, for contexts that we never use.

    That is a tenth of a short crawl. Call this before any thread starts.
    """
    chosen = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import_module("aiohttp")
    finally:
        if chosen is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = chosen
