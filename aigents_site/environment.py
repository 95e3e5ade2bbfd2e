"""Reads and validates all environment variables. An error names the variable."""

import math
import os
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

from aigents_lib.errors import BadInputError
from crawling.net.proxies import Proxy, parse_proxy

# The names looked up so far. Once the settings are loaded, any other of ours is a typing error.
asked = {"AIGENTS_TRACEBACK"}
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


def text(name: str, default: str = "") -> str:
    asked.add(name)
    return os.environ.get(name, "").strip() or default


def limit_math_threads() -> None:
    """Call it before numpy loads. Our matrices are small, and after each product OpenBLAS's
    threads would spin for a tenth of a second."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: float) -> float:
    raw = text(name, str(default))
    try:
        value = float(raw)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise BadInputError(f'{name} must be a number, 0 or more, not "{raw}".')
    return value


def switch(name: str, *, default: bool) -> bool:
    raw = text(name, "on" if default else "off").lower()
    if raw not in {"on", "true", "yes", "1", "off", "false", "no", "0"}:
        raise BadInputError(f'{name} must be "on" or "off", not "{raw}".')
    return raw in {"on", "true", "yes", "1"}


def origin(name: str, default: str) -> str:
    raw = text(name, default).rstrip("/")
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", raw):
        raise BadInputError(f'{name} must look like https://news.example.org, not "{raw}".')
    return raw


def networks(name: str) -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        return tuple(ip_network(word, strict=False) for word in words(name))
    except ValueError as error:
        raise BadInputError(f"{name}: {error}. Write networks like 192.168.1.0/24.") from None


def in_either_case(name: str) -> str:
    """For the proxy variables. As in curl, the lower-case one wins."""
    upper = text(name)
    return os.environ.get(name.lower(), "").strip() or upper


def proxies() -> dict[str, Proxy]:
    """By the scheme that each is for: http, https or all."""
    return {
        name.partition("_")[0].lower(): parse_proxy(value, name)
        for name in PROXY_VARIABLES
        if (value := in_either_case(name))
    }


def ours() -> list[str]:
    """The names of the variables that are set and meant for Aigents."""
    shared = {"DATABASE_URL", "REDIS_URL"}
    return sorted(name for name in os.environ if name.startswith("AIGENTS_") or name in shared)


def replace(**variables: str) -> None:
    """Replace the operator's variables with these, so that their installation is not touched."""
    for name in set(ours()) - {"AIGENTS_TRACEBACK"}:
        del os.environ[name]
    # Only loopback addresses are fetched from here on.
    os.environ.update(variables, no_proxy="127.0.0.0/8,localhost")


def data_dir() -> Path:
    if chosen := text("AIGENTS_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("aigents", appauthor=False)
