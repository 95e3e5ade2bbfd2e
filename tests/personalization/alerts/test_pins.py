"""Why `requests` and Apprise are pinned to minor versions.

Apprise's plug-ins call `requests.post` themselves and take no session, adapter or hook, so there
is no public way to limit what they do. `alerts/http.py` and `alerts/services.py` rely on the
internals below. Before raising a pin, run these tests, test_http.py and test_services.py.
"""

import inspect
import tomllib
from importlib.metadata import version

import pytest
import requests
from apprise import Apprise
from apprise.plugins import NotifyBase


@pytest.mark.parametrize("package", ["requests", "apprise"])
def test_pin_admits_no_minor_version_newer_than_the_tested_one(package, pytestconfig):
    project = tomllib.loads(pytestconfig.inipath.read_text())["project"]
    [pin] = [each for each in project["dependencies"] if each.startswith(f"{package}>")]
    major, minor = version(package).split(".")[:2]
    assert pin.endswith(f",<{major}.{int(minor) + 1}")


def test_requests_reads_netrc_through_the_function_that_is_replaced():
    for method in (requests.Session.prepare_request, requests.Session.rebuild_auth):
        assert "get_netrc_auth" in method.__code__.co_names


def test_requests_keeps_a_body_in_the_attributes_that_are_set():
    assert {"_content", "_content_consumed"} <= vars(requests.Response()).keys()


def test_apprise_waits_in_the_method_that_is_overridden():
    assert list(inspect.signature(NotifyBase.throttle).parameters) == ["self", "last_io", "wait"]


def test_apprise_keeps_addresses_and_targets_in_the_attributes_that_are_set():
    assert {"fullpath", "params", "payload_extras"} <= vars(
        Apprise.instantiate("json://example.org/hook")
    ).keys()
    assert sorted(vars(Apprise.instantiate("ntfy://example.org/a/b"))["topics"]) == ["a", "b"]
