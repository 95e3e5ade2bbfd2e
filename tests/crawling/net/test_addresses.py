"""The rule as a pure function: nothing here opens a socket."""

from ipaddress import ip_network

import pytest

from crawling.net.addresses import refusal

REFUSED = [
    "0.0.0.0",
    "10.1.2.3",
    "100.64.0.1",
    "127.0.0.1",
    "169.254.1.1",
    "172.31.0.1",
    "192.0.0.192",
    "192.0.2.1",
    "192.168.1.1",
    "198.18.0.1",
    "224.0.0.1",
    "233.1.1.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1%eth0",
    "fec0::1",
    "fd00::1",
    "ff0e::1",
    "2001:db8::1",
    "2001::1",
    "64:ff9b:1::1",
    "::ffff:10.0.0.1",
    "::ffff:224.0.0.1",
    "::10.0.0.1",
    "::ffff:0:10.0.0.1",
    "64:ff9b::10.0.0.1",
    "2002:a00:1::",
    "127.1",
    "0x7f.0.0.1",
    "0177.0.0.1",
    "2130706433",
    "0x7F000001",
    "0",
]


@pytest.mark.parametrize("address", REFUSED)
def test_a_refusal_names_a_setting_that_lifts_it(address):
    value = refusal(address, []).partition("AIGENTS_ALLOW_NETWORKS=")[2]
    assert refusal(address, [ip_network(value)]) == ""


@pytest.mark.parametrize(
    "address", ["11.2.3.4", "172.32.0.1", "2a00::1", "::ffff:11.2.3.4", "64:ff9b::11.2.3.4"]
)
def test_global_addresses_pass(address):
    assert refusal(address, []) == ""


def test_the_value_to_set_keeps_what_is_already_allowed():
    assert refusal("::ffff:127.0.0.2", [ip_network("10.0.0.0/8")]) == (
        "127.0.0.2 is a loopback address. "
        "To allow it, set AIGENTS_ALLOW_NETWORKS=10.0.0.0/8,127.0.0.2/32"
    )


@pytest.mark.parametrize("text", ["", "localhost", "1.2.3.4.5", "256.1.1.1", "08.1.1.1", "::g"])
def test_what_is_no_address_is_refused(text):
    assert "not an IP address" in refusal(text, [ip_network("0.0.0.0/0")])
